package undo

import (
	"syscall"
	"time"
)

// born gives when a file was made. Neither an edit nor a move changes that.
func born(path string) time.Time {
	var info syscall.Stat_t
	if syscall.Lstat(path, &info) != nil {
		return time.Time{}
	}
	return time.Unix(info.Birthtimespec.Unix())
}
