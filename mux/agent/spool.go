package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
)

// unspooled names the spool's files that are in the store. A file is removed
// only by a later transaction, which can see that the first one was committed.
const unspooled state.Table[bool] = "unspooled"

// spool keeps an event that the store could not take.
func spool(run *state.Run, n report) error {
	defer fault.Write("the spool")()
	data, err := json.Marshal(n)
	path := run.Path("spool", fmt.Sprintf("%020d-%s", time.Now().UnixNano(), mux.Token()))
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		_ = os.Remove(path)
		return err
	}
	return os.Rename(path, path+".json")
}

// spoolOnceThereIsRoom is for an event that no transcript would bring back. The agent waits for it.
func spoolOnceThereIsRoom(run *state.Run, n report) error {
	for {
		err := spool(run, n)
		if _, removed := os.Stat(run.Path()); removed != nil || !proc.DiskFull(err) {
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
}

func spooled(run *state.Run) (paths []string) {
	entries, _ := os.ReadDir(run.Path("spool"))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, run.Path("spool", entry.Name()))
		}
	}
	return paths
}

// unspool records the spooled events, oldest first.
func unspool(tx *state.Tx, run *state.Run) {
	for _, path := range spooled(run) {
		if _, done := unspooled.Get(tx, filepath.Base(path)); done {
			_ = os.Remove(path)
			continue
		}
		var n report
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &n)
		}
		if err == nil {
			n.record(tx)
		} else {
			state.Log(tx, state.Entry{Kind: state.Said, Text: fmt.Sprintf("warning: an agent's report is lost, as %s cannot be read: %v", path, err)})
		}
		unspooled.Put(tx, filepath.Base(path), true)
	}
}
