// Package awake keeps the machine from going to sleep.
package awake

import (
	"os"
	"os/exec"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// Keep holds the machine awake, where it offers a way, until release is called or this process dies.
// RKFLOW_KEEP_AWAKE=0 turns that off.
func Keep(why string) (release func()) {
	if os.Getenv("RKFLOW_KEEP_AWAKE") == "0" {
		return func() {}
	}
	// Each holds for as long as its command runs, and cat ends when its pipe is closed.
	for _, argv := range [][]string{
		{"caffeinate", "-i", "cat"},
		{"systemd-inhibit", "--what=sleep", "--who=rkflow", "--why=" + why, "cat"},
	} {
		cmd := exec.Command(argv[0], argv[1:]...)
		proc.Detach(cmd) // with no terminal, it cannot ask for a password
		if pipe, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
			go func() { _ = cmd.Wait() }() // it fails where there is no such service
			return func() { _ = pipe.Close() }
		}
	}
	return func() {}
}
