package programs

import (
	"time"

	"github.com/rkflow/rkflow/internal/usage"
)

// A program says what else it can do by implementing these interfaces.

// Packaged is a program that npm installs.
type Packaged interface {
	// Package is the name of its npm package.
	Package() string
}

// Configurable is a program whose own settings can make it report to rkflow.
type Configurable interface {
	// Setup says what the user's settings need, for the rkflow at a path.
	Setup(rkflow string, getenv func(string) string) Setup
}

// CompactionShower is a program whose screen may tell of a compaction when its events do not.
type CompactionShower interface {
	ShownCompaction(rows []string) Event
}

// CompactionJudge is a program whose screen overrules what its events tell of a compaction.
type CompactionJudge interface {
	// JudgeCompaction leaves the outcome to the events if decided is false.
	JudgeCompaction(rows []string, told Event) (verdict Event, decided bool)
}

// Profiler is a program whose files hold a conversation's name and goal.
type Profiler interface {
	Profile(Conversation, Memory) (Profile, error)
}

// GoalRecorder is a program whose transcript records each goal that is set.
type GoalRecorder interface {
	// GoalSet reports whether a goal was set after an offset, even if it has since been met.
	GoalSet(transcript string, offset int64) (bool, error)
}

// WorkRecorder is a program whose transcript records its tool calls.
type WorkRecorder interface {
	// Worked reports whether there is, from an offset on, a tool call that is
	// not for messaging another agent.
	Worked(transcript string, offset int64) bool
}

// Metered is a program whose files record its model calls.
type Metered interface {
	// Calls reads a transcript, or a file that Calls has named, from an offset on.
	Calls(file string, offset int64) (Calls, error)
}

// CostLog is the file in Launch.Scratch where a program may be made to note its cost and its quota. Metered reads it too.
const CostLog = "cost.jsonl"

// Calls is what a stretch of a file says of model calls.
type Calls struct {
	List  []Call
	Size  int64          // the next offset
	More  []Files        // subagents' files, which may not be there yet
	Quota []usage.Window // the last word on the subscription
}

// Call is one model call. A later one with its ID replaces it.
type Call struct {
	ID, Model string
	Time      time.Time
	usage.Tokens
	Cost      *float64 // if the program says
	InCostLog bool     // its cost is part of one that the CostLog has, if there is such a file
}

// Files are those in a folder that match a pattern.
type Files struct{ Dir, Pattern string }

// Sandboxed is a program that can have a sandbox of its own.
type Sandboxed interface {
	// CheckSandbox says why that would not hold on this machine, or with a launch's arguments.
	CheckSandbox(Launch) error
}

// Asker is a program that needs more than a profile to ask before it uses a tool over the Agent Client Protocol.
type Asker interface {
	// Ask gives the files and variables that make it ask. What its user denies stays denied.
	Ask(Launch) (Command, error)
}

// Extension is a program that adds to another.
type Extension interface {
	Extends() Program
}

// As finds an optional interface in a program, or in one that it extends.
func As[T any](p Program) (T, bool) {
	for {
		found, ok := p.(T)
		extension, extends := p.(Extension)
		if ok || !extends {
			return found, ok
		}
		p = extension.Extends()
	}
}
