//go:build unix

package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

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

// OwnGroup gives a command a process group of its own.
func OwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Yield lets other processes go before this one.
func Yield(pid int) { _ = syscall.Setpriority(syscall.PRIO_PROCESS, pid, 10) }

func sessionOf(pid int) int {
	sid, _ := unix.Getsid(pid)
	return sid
}

func groupOf(pid int) int {
	pgid, _ := syscall.Getpgid(pid)
	return pgid
}

// Canonical reports whether a terminal is in line mode, where the kernel and not
// the program echoes and edits input.
func Canonical(tty string) bool {
	modes := termios(tty)
	return modes != nil && modes.Lflag&unix.ICANON != 0
}

// ByLines reports whether a terminal's program takes each line for an input of
// its own: it is in line mode, or in the mode that only readline sets.
func ByLines(tty string) bool {
	m := termios(tty)
	return m != nil && (m.Lflag&unix.ICANON != 0 || m.Lflag&unix.ISIG != 0 && (m.Cc[unix.VLNEXT] == 0 || m.Cc[unix.VLNEXT] == 0xff))
}

func termios(tty string) *unix.Termios {
	file, err := os.OpenFile(tty, os.O_RDONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	modes, err := unix.IoctlGetTermios(int(file.Fd()), getTermios)
	if err != nil {
		return nil
	}
	return modes
}

// Readable waits until a read of one of the files would not block, and says of
// each whether it would not. A nil file never is ready.
func Readable(files ...*os.File) []bool {
	polls := make([]unix.PollFd, len(files))
	for i, file := range files {
		if polls[i].Fd = -1; file != nil {
			polls[i] = unix.PollFd{Fd: int32(file.Fd()), Events: unix.POLLIN}
		}
	}
	_, _ = unix.Poll(polls, -1) // after a signal none is ready
	ready := make([]bool, len(files))
	for i, poll := range polls {
		ready[i] = poll.Revents != 0
	}
	return ready
}

// Inheritable locks a file. A child that inherits it holds the lock until it ends, even if this process dies first.
func Inheritable(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	for err == nil {
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return file, nil
		} else if errors.Is(err, unix.EWOULDBLOCK) {
			time.Sleep(20 * time.Millisecond)
			err = context.Cause(ctx)
		}
	}
	_ = file.Close()
	return nil, err
}
