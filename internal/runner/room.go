package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/state"
)

// makeRoom is for a run that is to end, which takes some writes. If its disk is full, it stops the run's commands and cuts their output short.
func makeRoom(run *state.Run) error {
	if proc.CheckRoom(run.Path()) == nil {
		return nil
	}
	entries, _ := os.ReadDir(run.Path("commands"))
	var err error
	for _, entry := range entries {
		j := job.Job(run.Path("commands", entry.Name()))
		if j.Running() {
			err = errors.Join(err, j.Stop())
		}
		err = errors.Join(err, j.Shorten())
	}
	return err
}

// Freed gives how many runs `rm --older-than` would remove, and the bytes in their folders.
func Freed(home state.Home, age time.Duration) (runs int, bytes int64, err error) {
	rows, err := EndedBefore(home, time.Now().Add(-age))
	for _, row := range rows {
		_ = filepath.WalkDir(home.Path("runs", row.Run), func(_ string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
			if err == nil {
				if info, err := entry.Info(); err == nil {
					bytes += info.Size()
				}
			}
			return nil
		})
	}
	return len(rows), bytes, err
}
