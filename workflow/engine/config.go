// Package engine walks a checked flow against a journal. What the journal
// already holds is replayed and the rest is carried out, so starting a run and
// resuming one are the same call.
//
// The engine owns the control steps. Every other step is handed to it as a [Step].
package engine

import (
	"encoding/json"

	"github.com/rkflow/rkflow/workflow"
)

// Config is all that a walk needs.
type Config struct {
	Flow    *workflow.Flow
	Inputs  workflow.Inputs
	Steps   []Step
	Journal Journal
	Host    Host
	RunID   string
	Dir     string // absolute

	// Env is the environment, as os.Environ gives it. The variables that the
	// flow's expressions read are journalled, and keep their values on resume.
	Env []string

	// Worktree, if set, is opened first, and the whole flow runs in it. The caller closes it.
	Worktree *WorktreeRequest

	// SkipDelays starts a retry at once, whatever its delay.
	SkipDelays bool

	// OnBlocked, if set, is called each time that nothing can advance without a
	// person. All that happened so far is in the journal by then.
	OnBlocked func()
}

// Status is how a run ended.
type Status string

// The ways a run ends.
const (
	Done      Status = "done"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Outcome is the end of a run.
type Outcome struct {
	Status    Status          `json:"status"`
	Outputs   json.RawMessage `json:"outputs"` // an object in source order; on failure, null for what cannot be worked out
	Error     string          `json:"error,omitempty"`
	Step      string          `json:"step,omitempty"`      // the path of the step that failed
	Exhausted bool            `json:"exhausted,omitempty"` // that step is a loop that used up its rounds
}

// AgentRef is an instance of an agent.
type AgentRef struct {
	// Name is unique within the run and the same on every resume: builder at the
	// top level, and such as tasks[2].build.builder inside items and calls.
	Name string
	// Role is its name in the flow that declares it.
	Role string
	// Config has an absolute Dir, and in Approve the policy in effect.
	Config workflow.Agent
}
