package runner

import (
	"maps"
	"slices"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// journal keeps the engine's journal in a run's file, and its events in the run's log.
type journal struct {
	run     *state.Run
	records map[string][]byte
	written func()
	along   func(*state.Tx) // if set, it is done in the next Put's transaction
}

func openJournal(run *state.Run, written func()) (*journal, error) {
	records, err := run.ReadJournal()
	return &journal{run: run, records: records, written: written}, err
}

func (j *journal) Get(key string) ([]byte, bool) {
	value, ok := j.records[key]
	return value, ok
}

func (j *journal) Keys() []string { return slices.Collect(maps.Keys(j.records)) }

func (j *journal) Put(records []engine.Record, events []engine.Event) error {
	err := j.run.Update(func(tx *state.Tx) error {
		for _, r := range records {
			state.Journal(tx, r.Key, r.Value)
		}
		for _, e := range events {
			note(tx, e)
		}
		if j.along != nil {
			j.along(tx)
		}
		return nil
	})
	if j.along = nil; err != nil {
		return err
	}
	for _, r := range records {
		j.records[r.Key] = r.Value
	}
	if len(events) > 0 {
		j.written()
	}
	return nil
}

// note logs an event, and keeps the list of steps under way.
func note(tx *state.Tx, e engine.Event) {
	entry := state.Entry{Step: e.Path, Parent: e.Parent, Attempt: e.Attempt, Verb: e.Verb, Text: e.Title, Error: e.Error, Result: e.Result, Seconds: e.Elapsed.Seconds()}
	switch e.Kind {
	case engine.StepStarted:
		entry.Kind = state.StepStarted
		state.Activities.Put(tx, e.Path, state.Activity{Step: e.Path, Parent: e.Parent, Verb: e.Verb, Title: e.Title, Since: e.Time})
	case engine.StepEnded:
		entry.Kind = state.StepEnded
		state.Activities.Delete(tx, e.Path)
	case engine.StepSkipped:
		entry.Kind = state.StepSkipped
	case engine.RoundStarted:
		entry.Kind = state.RoundStarted
	case engine.ItemStarted:
		entry.Kind = state.ItemStarted
	case engine.ItemChanged:
		state.PutTask(tx, state.Task{Path: e.Path, Title: e.Title, State: e.State, Outcome: e.Outcome})
		if entry.Kind, entry.Verb, entry.Detail = state.ItemChanged, e.State, e.Outcome; e.State == "waiting" || e.State == "running" {
			return
		}
	default:
		return
	}
	state.Log(tx, entry)
}
