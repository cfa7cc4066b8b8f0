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

// Answer is a person's answer. For "more 3", the number may be in either field.
type Answer struct {
	Choice string `json:"choice"`
	Note   string `json:"note,omitempty"`
}

// WorktreeRequest describes the worktree of a call.
type WorktreeRequest struct {
	Path   string         // the call's path; the same when a failed setup is tried again under a new address
	Dir    string         // the caller's directory
	Branch string         // empty: choose one
	Base   string         // empty: HEAD
	Setup  workflow.Shell // zero: none
}

// Worktree is an open worktree.
type Worktree struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
}
