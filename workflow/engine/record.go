package engine

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// The journal holds a record for each of these keys. Nothing else about a run
// is stored: scopes are rebuilt by walking the flow again.
const (
	runKey    = "run"
	envKey    = "env"
	stepKey   = "step "   // + path@attempt
	skipKey   = "skip "   // + path
	roundKey  = "round "  // + path
	itemKey   = "item "   // + path
	bodyKey   = "body "   // + a flow's prefix: its steps, without its finally
	effectKey = "effect " // + address
	agentKey  = "agent "  // + an instance's name
	rowKey    = "row "    // + an item's path: what was last reported of it
	againKey  = "again "  // + a step's key: as a cause, it says that the step is to run again, however it ended
	textKey   = "text "   // + a hash; not a record, but a long string that records share
)

// record is what is known about one attempt, effect, round or item.
type record struct {
	Started time.Time `json:"started,omitzero"`
	End     *ending   `json:"end,omitempty"`

	Written    string            `json:"written,omitempty"`    // a hash of an effect step's options as written
	Deadline   time.Time         `json:"deadline,omitzero"`    // while its clock runs
	Left       time.Duration     `json:"left,omitempty"`       // while its clock is held
	Stop       *failure          `json:"stop,omitempty"`       // why its context ended
	Halt       *failure          `json:"halt,omitempty"`       // why its branches stopped, or no more items start
	Generation int               `json:"generation,omitempty"` // how often it was reopened
	Slot       bool              `json:"slot,omitempty"`       // the item counts against the concurrency
	Owner      string            `json:"owner,omitempty"`      // the attempt that is using the agent
	Row        string            `json:"row,omitempty"`
	Env        map[string][]byte `json:"env,omitempty"` // nil for a variable that is not set
}

func (r record) exists() bool { return !r.Started.IsZero() }

// ending is how something ended.
type ending struct {
	Time    time.Time       `json:"time"`
	Result  json.RawMessage `json:"result,omitempty"`
	Failure *failure        `json:"failure,omitempty"`
	Jump    string          `json:"jump,omitempty"`
	Causes  []string        `json:"causes,omitempty"` // the keys of the failures that led to this one

	// Reopen carries on inside what has failed, unless it is Whole: then it
	// marks it Void, and a new attempt follows.
	Whole bool `json:"whole,omitempty"`
	Void  bool `json:"void,omitempty"`

	Rewound bool `json:"rewound,omitempty"` // it is void, and the next attempt starts afresh
}

// failure is an error that survives the journal. It is also the cause of each
// context that the engine ends.
type failure struct {
	Message   string `json:"message"`
	Kind      string `json:"kind,omitempty"` // a key of kinds
	Step      string `json:"step,omitempty"`
	Exhausted bool   `json:"exhausted,omitempty"`

	// Stopped marks a failure that came from outside the step. Neither its retry
	// nor its check applies, and Caught says whether the run goes on after it.
	Stopped bool `json:"stopped,omitempty"`
	Caught  bool `json:"caught,omitempty"`

	Brief bool `json:"brief,omitempty"` // the run is stopped only to be rewound, so no finally runs
}

const (
	kindTimeout   = "timeout"
	kindCancelled = "cancelled"
	kindStopped   = "stopped"
)

func kinds() map[string]error {
	return map[string]error{kindTimeout: ErrTimeout, kindCancelled: ErrCancelled, kindStopped: ErrStopped}
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() error { return kinds()[f.Kind] }

// failureOf describes err, and tells why ctx ended where err only says that it did.
func failureOf(ctx context.Context, err error) *failure {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	f := &failure{Message: err.Error()}
	if inner, ok := errors.AsType[*failure](err); ok {
		f.Exhausted = inner.Exhausted
	}
	for kind, target := range kinds() {
		if errors.Is(err, target) {
			f.Kind = kind
		}
	}
	return f
}

// outcome is what a step or a list of steps hands to the one that encloses it.
type outcome struct {
	failure *failure
	causes  []string
	jump    string // break or continue, on its way to a loop or an each
	found   finding
	attempt string // the key of the step's last attempt, if it has had one
	waits   bool   // the failure waits for the end of the step's list
}

func (o outcome) stopped() bool { return o.failure != nil && o.failure.Stopped }

func failed(path string, err error) outcome {
	return outcome{failure: &failure{Message: err.Error(), Step: path}}
}

// stopped is the outcome of something that a done ctx has cut short.
func stopped(ctx context.Context) outcome {
	f := failure{Message: context.Cause(ctx).Error()}
	if cause, ok := errors.AsType[*failure](context.Cause(ctx)); ok {
		f = *cause
	}
	f.Stopped = true
	return outcome{failure: &f}
}

// combine gives the outcome of steps that ran side by side: the first failure
// of their own, or else the first that was stopped.
func combine(outcomes []outcome) outcome {
	var all outcome
	for _, o := range outcomes {
		if o.failure != nil && (all.failure == nil || all.stopped() && !o.stopped()) {
			all.failure = o.failure
		}
		all.causes = append(all.causes, o.causes...)
		all.found = all.found.then(o.found)
	}
	return all
}

func attemptName(path string, attempt int) string { return path + "@" + strconv.Itoa(attempt) }

// numbered marks the second and later goes at a path, whose steps need paths of their own.
func numbered(path string, n int) string {
	if n == 1 {
		return path
	}
	return path + "~" + strconv.Itoa(n)
}

// now drops the monotonic reading, which the journal would not keep.
func now() time.Time { return time.Now().Round(0) }
