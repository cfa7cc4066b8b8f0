package engine

import (
	"context"

	"github.com/rkflow/rkflow/workflow"
)

// Host is what the control steps need from the world. A method with an address
// may be called with it again after a crash, and must then carry on, not start
// over. If ctx is done it gives up what it has started. An error fails the
// step, unless it is an [Abort].
type Host interface {
	// Ask puts a question to a person and waits for the answer. It calls
	// q.Hold once it knows that it has to wait.
	Ask(ctx context.Context, address string, q Question) (Answer, error)
	// OpenWorktree makes a worktree and runs its setup.
	OpenWorktree(ctx context.Context, address string, req WorktreeRequest) (Worktree, error)
	// CloseWorktree removes a worktree if it is clean, and keeps its branch.
	CloseWorktree(ctx context.Context, address string, tree Worktree) error
	// EndAgents ends agent instances. Some may never have started, or have ended already.
	EndAgents(ctx context.Context, names []string) error
	// Checkpoint is called before each new step, and blocks while the run is paused.
	Checkpoint(ctx context.Context) error
}

// Question is what the engine asks a person.
type Question struct {
	Kind    string // exhausted
	Path    string // the step that asks
	Text    string // several lines: the question, then what each round found
	Choices []string

	// Hold is the asking step's [Call.HoldForPerson].
	Hold func() (release func()) `json:"-"`
}

// Answer is a person's answer. For "more 3", the number follows the choice, or is the whole note.
type Answer struct {
	Choice string `json:"choice"`
	Note   string `json:"note,omitempty"`
	By     string `json:"by,omitempty"`
}

// WorktreeRequest describes the worktree of a call.
type WorktreeRequest struct {
	Path      string         // the call's path; the same when a failed setup is tried again under a new address
	Dir       string         // the caller's directory
	Branch    string         // empty: choose one
	Name      string         // the branch to choose, with a number after it if it is taken; empty: make one up
	Words     string         // without Name, words to make that of
	Temporary bool           // its branch goes with it, if another has its commits
	Base      string         // empty: HEAD
	Setup     workflow.Shell // zero: none
	Waiter    Waiter         `json:"-"` // may be nil
}

// Waiter is told when a step waits for a person, as a [Call] is.
type Waiter interface {
	HoldForPerson() (release func())
}

// Worktree is an open worktree.
type Worktree struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch"`

	// A path under Origin, the top of the caller's checkout, has its match under Root.
	// Without them, the agents that a call is lent stay where they are.
	Origin string `json:"origin,omitempty"`
	Root   string `json:"root,omitempty"`
}

// StandIn is a Host that can take the place of a whole call, as in a flow's test.
type StandIn interface {
	// StandIn gives the call's result, or nil if the called flow is to run. An error beside a result fails the call.
	StandIn(path string, inputs workflow.Inputs, worktree *WorktreeRequest) (*CallResult, error)
}

// CallResult is what a call gives.
type CallResult struct {
	Worktree
	Outputs map[string]any
}
