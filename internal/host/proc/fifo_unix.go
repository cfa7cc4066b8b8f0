//go:build unix

package proc

import "syscall"

// MakeFIFO makes a named pipe.
func MakeFIFO(path string) error { return syscall.Mkfifo(path, 0o600) }
