//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// Detach gives a command a session of its own, so that neither Ctrl-C nor a
// closed terminal reaches it.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// Alive reports whether a process exists.
func Alive(pid int) bool {
	err := syscall.Kill(pid, 0)
	return pid > 0 && (err == nil || errors.Is(err, syscall.EPERM))
}

// Exec replaces this process.
func Exec(path string, argv, env []string) error { return syscall.Exec(path, argv, env) }

func signalGroup(pgid int, signal syscall.Signal) error { return syscall.Kill(-pgid, signal) }

func groupOf(pid int) int {
	pgid, _ := syscall.Getpgid(pid)
	return pgid
}

// Canonical reports whether a terminal is in line mode, where the kernel and not
// the program echoes and edits input.
func Canonical(tty string) bool {
	file, err := os.OpenFile(tty, os.O_RDONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	modes, err := unix.IoctlGetTermios(int(file.Fd()), getTermios)
	return err == nil && modes.Lflag&unix.ICANON != 0
}
