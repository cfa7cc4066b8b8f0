package proc

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Self gives the path of this program as it was at first asking. The file may be
// replaced by an upgrade later; the path then starts the new one.
var Self = sync.OnceValues(os.Executable)

// RealPath follows the symbolic links in an absolute path, as far as it exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if trimmed := strings.TrimRight(path, "/"); trimmed != "" { // or its last part would count twice
		path = trimmed
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	dir = RealPath(dir)
	if target, err := os.Readlink(path); err == nil { // it dangles, and a write would make its target
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return target
	}
	return filepath.Join(dir, filepath.Base(path))
}

// DiskFull reports whether a write has failed for want of room.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// CheckRoom fails if a folder's disk is full, or nearly so.
func CheckRoom(dir string) error {
	probe, err := os.CreateTemp(dir, ".rkflow-room-*")
	if err == nil {
		_ = os.Remove(probe.Name()) // first, so that a kill does not leave it
		_, err = probe.Write(make([]byte, 256<<10))
		err = errors.Join(err, probe.Close())
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok && DiskFull(failed) {
		return &os.PathError{Op: "write in", Path: dir, Err: failed.Err}
	}
	return nil
}
