package engine

import (
	"encoding/json"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

// Journal is a run's durable memory. The engine never calls it from two
// goroutines at once.
type Journal interface {
	// Get returns the value last put for key.
	Get(key string) ([]byte, bool)
	// Keys returns every key, in any order.
	Keys() []string
	// Put stores the records, in order, and appends the events to the run's
	// log: all of it durably, or none of it. Either list may be empty.
	Put(records []Record, events []Event) error
}

// Record is an entry of a journal. It replaces an earlier one with its key.
// Value is opaque and never empty.
type Record struct {
	Key   string
	Value []byte
}

// EventKind says what an event reports.
type EventKind string

// The kinds of event. Rounds and items have a Path of their own, such as
// rounds[2], which is the Parent of their steps.
const (
	StepStarted  EventKind = "step_started"
	StepEnded    EventKind = "step_ended"
	StepSkipped  EventKind = "step_skipped"
	RoundStarted EventKind = "round_started"
	ItemStarted  EventKind = "item_started"
	ItemChanged  EventKind = "item_changed" // only in an each with a title; see Event.State
	RunReopened  EventKind = "run_reopened"
)

// Event is a line of a run's log. Each is emitted once, however often the run is resumed.
type Event struct {
	Kind    EventKind    `json:"kind"`
	Time    time.Time    `json:"time"`
	Path    string       `json:"path,omitempty"`   // such as rounds[2].review
	Parent  string       `json:"parent,omitempty"` // the Path of the enclosing step, round or item
	Verb    string       `json:"verb,omitempty"`
	Title   string       `json:"title,omitempty"`
	Pos     workflow.Pos `json:"pos,omitzero"`
	Site    string       `json:"site,omitempty"` // with Pos.File, names the workflow.Step
	Attempt int          `json:"attempt,omitempty"`

	// Of an ItemChanged: where the item stands, and its outcome or why it has none.
	State   string `json:"state,omitempty"`
	Outcome string `json:"outcome,omitempty"`

	// The rest is set when a step ends.
	OK      bool          `json:"ok,omitempty"`
	Error   string        `json:"error,omitempty"`
	Elapsed time.Duration `json:"elapsed,omitempty"`
	// Result is an effect step's result with its long texts cut short. [Result] has all of it.
	Result json.RawMessage `json:"result,omitempty"`
}
