package runner

import (
	"bytes"
	"errors"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Whole gives an entry of the log with the texts of its result uncut. They are
// in the journal; if that cannot be read, the entry stays as it is.
func Whole(run *state.Run, e state.Entry) state.Entry {
	if bytes.Contains(e.Result, []byte(`…"`)) {
		_ = run.View(func(tx *state.Tx) error {
			result, err := engine.Result(journalIn{tx}, engine.Event{Path: e.Step, Attempt: e.Attempt})
			if result != nil {
				e.Result = result
			}
			return err
		})
	}
	return e
}

// journalIn looks up single records of a journal.
type journalIn struct{ tx *state.Tx }

func (j journalIn) Get(key string) ([]byte, bool)           { return state.JournalRecord(j.tx, key) }
func (journalIn) Keys() []string                            { return nil }
func (journalIn) Put([]engine.Record, []engine.Event) error { return errors.ErrUnsupported }
