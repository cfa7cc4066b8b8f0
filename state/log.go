package state

import (
	"encoding/json"
	"time"
)

// EntryKind says what an entry of the log is about.
type EntryKind string

// The kinds of entry.
const (
	RunChanged   EntryKind = "run" // Text is started, resumed, paused, or the status that it ended in
	StepStarted  EntryKind = "step-started"
	StepEnded    EntryKind = "step-ended"
	StepSkipped  EntryKind = "step-skipped"
	RoundStarted EntryKind = "round"
	ItemStarted  EntryKind = "item"
	ItemChanged  EntryKind = "item-ended" // Verb is how, Text its title, and Detail its outcome
	AgentChanged EntryKind = "agent"
	Prompted     EntryKind = "prompt"
	Decided      EntryKind = "approval" // the policy judged the request in Text; Detail is the decision and its rule
	Asked        EntryKind = "question"
	Replied      EntryKind = "answer"
	Withdrawn    EntryKind = "withdrawn"
	Delayed      EntryKind = "wait"
	Proceeded    EntryKind = "wait-ended"
	Said         EntryKind = "log"
	Notified     EntryKind = "notify"
)

// Entry is a line of a run's log. The log is for people: resume never reads it.
type Entry struct {
	Seq      uint64          `json:"seq"`
	Time     time.Time       `json:"time"`
	Kind     EntryKind       `json:"event"`
	Step     string          `json:"step,omitempty"`
	Parent   string          `json:"parent,omitempty"`
	Attempt  int             `json:"attempt,omitempty"` // of the step, from 1
	Verb     string          `json:"verb,omitempty"`
	Agent    string          `json:"agent,omitempty"`
	Text     string          `json:"text,omitempty"`
	Detail   string          `json:"detail,omitempty"`
	Error    string          `json:"error,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Seconds  float64         `json:"seconds,omitempty"`  // how long the step took
	Choices  string          `json:"choices,omitempty"`  // of a question, one a line
	Incident Incident        `json:"incident,omitempty"` // the run's summary lists it too
}

const entries Table[Entry] = "log"

// Log adds entries to a run's log.
func Log(tx *Tx, list ...Entry) {
	for _, e := range list {
		e.Seq, e.Time = entries.Next(tx), time.Now()
		if entries.Put(tx, Numbered(e.Seq), e); e.Incident != "" {
			incidents.Put(tx, Numbered(e.Seq), e)
		}
	}
}

// Log adds entries to the log in a transaction of their own.
func (r *Run) Log(list ...Entry) error {
	defer r.Ring(Logged)
	return r.Update(func(tx *Tx) error {
		Log(tx, list...)
		return nil
	})
}

// LogEnd gives the number of the last entry.
func (r *Run) LogEnd() (seq uint64, err error) {
	err = r.View(func(tx *Tx) error {
		seq = entries.Last(tx)
		return nil
	})
	return seq, err
}

// ReadLog calls each for the entries after the one numbered seq, and returns the
// last one's number. No lock is held during a call, so a slow reader holds nobody up.
func (r *Run) ReadLog(seq uint64, each func(Entry)) (uint64, error) {
	const batchSize = 200
	for {
		var batch []Entry
		err := r.View(func(tx *Tx) error {
			for _, e := range entries.After(tx, seq) {
				if batch = append(batch, e); len(batch) == batchSize {
					break
				}
			}
			return nil
		})
		for _, e := range batch {
			each(e)
			seq = e.Seq
		}
		if err != nil || len(batch) < batchSize {
			return seq, err
		}
	}
}
