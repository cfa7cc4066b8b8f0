package undo

import (
	"time"

	"golang.org/x/sys/unix"
)

// born gives when a file was made, or zero if its file system does not say. Neither an edit nor a move changes that.
func born(path string) time.Time {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec))
}
