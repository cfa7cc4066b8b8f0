//go:build unix

package state

import (
	"os"
	"syscall"
)

const nonblocking = syscall.O_NONBLOCK

func unlock(file *os.File) { _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) }

func makeFIFO(path string) error { return syscall.Mkfifo(path, 0o600) }
