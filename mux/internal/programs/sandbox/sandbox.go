// Package sandbox checks what the programs' own sandboxes need of a machine and of a launch.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
)

// Machine says why no sandbox can run here. On Linux that takes a bubblewrap that works, and a program's other helpers.
func Machine(l programs.Launch, helpers ...string) error {
	if runtime.GOOS == "darwin" { // Seatbelt is part of the system
		return nil
	}
	bwrap := find(l, "bwrap")
	if bwrap == "" {
		return errors.New("bwrap is not on its PATH: install bubblewrap")
	}
	for _, name := range helpers {
		if find(l, name) == "" {
			return fmt.Errorf("%s is not on its PATH: install it", name)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	out, err := exec.CommandContext(ctx, bwrap, "--unshare-user", "--unshare-pid", "--unshare-net",
		"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":").CombinedOutput()
	if err != nil {
		return fmt.Errorf("bubblewrap cannot run on this machine (%w): %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

func find(l programs.Launch, name string) string {
	for _, dir := range filepath.SplitList(launch.Env(l.Getenv, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// Without refuses a launch that has any of the flags.
func Without(l programs.Launch, flags ...string) error {
	for _, flag := range flags {
		if launch.Sets(l, flag) {
			return fmt.Errorf("%s in its args would change the sandbox: remove one of the two", flag)
		}
	}
	return nil
}
