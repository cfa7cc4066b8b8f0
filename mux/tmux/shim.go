package tmux

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/host/sh"
)

// ShimFolder is the name of a folder that holds a Shim, as tmux, and nothing else.
const ShimFolder = "tmux-guard"

// Shim gives a script that stands in for tmux, and passes each call to `rkflow mux guard`.
func Shim(rkflow string) string {
	return "#!/bin/sh\nexec " + sh.Quote(rkflow) + " mux guard \"$@\"\n"
}

// isShim reports whether a file is a script that calls rkflow's guard, or HexoKit's.
func isShim(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 8192)
	n, _ := io.ReadFull(file, head)
	head = head[:n]
	return bytes.HasPrefix(head, []byte("#!")) && (bytes.Contains(head, []byte(" mux guard ")) || bytes.Contains(head, []byte(" tmux-guard ")))
}

// lookPastShims is exec.LookPath, but in place of a shim it gives the first tmux on PATH that is none.
func lookPastShims(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil || !isShim(path) {
		return path, err
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "tmux")); filepath.IsAbs(dir) && err == nil && !isShim(path) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: "tmux", Err: exec.ErrNotFound}
}

// Become replaces this process with tmux. Shims' folders leave its PATH, since
// a tmux that is a wrapper would find one again, without end.
func Become(args []string) error {
	binary, err := Binary()
	if err != nil {
		return err
	}
	if path, ok := os.LookupEnv("PATH"); ok {
		dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool { return filepath.Base(dir) == ShimFolder })
		if err := os.Setenv("PATH", strings.Join(dirs, string(filepath.ListSeparator))); err != nil {
			return err
		}
	}
	return proc.Exec(binary, append([]string{binary}, args...), os.Environ())
}

// KillsUnnamedServer reports whether tmux's arguments hold a kill-server, and no -L or -S.
func KillsUnnamedServer(args []string) bool {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		flags := args[0]
		if args = args[1:]; flags == "--" {
			break
		}
		// The first flag that takes a value has the rest of the word, or else the next word.
		switch i := strings.IndexAny(flags, "cfLST"); {
		case i < 0:
		case flags[i] == 'L', flags[i] == 'S':
			return false
		case i == len(flags)-1 && len(args) > 0:
			args = args[1:]
		}
	}
	first := true
	for _, arg := range args {
		word, ends := strings.CutSuffix(arg, ";")
		if first && strings.HasPrefix(word, "kill-ser") && strings.HasPrefix("kill-server", word) {
			return true
		}
		first = ends && !strings.HasSuffix(word, `\`)
	}
	return false
}
