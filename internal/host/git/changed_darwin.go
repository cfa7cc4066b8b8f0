package git

import (
	"io/fs"
	"syscall"
	"time"
)

// changedAt gives when a file was last written or moved. Unlike its time of modification, no program can set that.
func changedAt(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
