//go:build faults

package fault

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// fillers are files on small disks, which $RKFLOW_FULL_FILES lists.
func fillers() []string { return filepath.SplitList(os.Getenv("RKFLOW_FULL_FILES")) }

// Write marks the start of a write. The writes of all processes are listed in the file $RKFLOW_FULL_LOG, and before the
// Nth, N being $RKFLOW_FULL_AT, the disks are filled. They stay full, or if $RKFLOW_FULL_BRIEFLY is true only until done.
func Write(name string) (done func()) {
	done = func() {}
	log := os.Getenv("RKFLOW_FULL_LOG")
	if log == "" {
		return done
	}
	lock := flock.New(log)
	_ = lock.Lock()
	defer func() { _ = lock.Unlock() }()
	earlier, _ := os.ReadFile(log)
	if strconv.Itoa(strings.Count(string(earlier), "\n")+1) == os.Getenv("RKFLOW_FULL_AT") {
		for _, filler := range fillers() {
			_ = os.WriteFile(filler, make([]byte, 4<<20), 0o600) // it fails, with the disk full
		}
		if os.Getenv("RKFLOW_FULL_BRIEFLY") == "true" {
			done = free
		}
	}
	if file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = fmt.Fprintf(file, "%s: %s\n", os.Args[1], name)
		_ = file.Close()
	}
	return done
}

func free() {
	for _, filler := range fillers() {
		_ = os.Remove(filler)
	}
}

// Full fails while the disks are filled. It is for a write in place, which only some file systems would refuse.
func Full() error {
	for _, filler := range fillers() {
		if _, err := os.Stat(filler); err == nil {
			return syscall.ENOSPC
		}
	}
	return nil
}
