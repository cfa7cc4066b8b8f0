package steps

import (
	"io/fs"
	"syscall"
	"testing"
)

func TestAFullDiskOrQuotaIsNoFailureOfTheStep(t *testing.T) {
	for cause, want := range map[error]bool{syscall.ENOSPC: true, syscall.EDQUOT: true, syscall.EACCES: false} {
		if isFault(&fs.PathError{Op: "write", Path: "f", Err: cause}) != want {
			t.Errorf("%v: want a fault: %v", cause, want)
		}
	}
}
