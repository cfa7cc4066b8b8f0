// Package approve decides what an agent may do. It is pure: a request and a
// policy go in, and allow, deny or ask comes out with the rule that decided.
//
// It guards against accidents. It is not a sandbox.
package approve

import "time"

// Decision is what happens to a request.
type Decision string

// The decisions. Deny is the strictest, then Ask.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

// Policy is a flow's or an agent's approve block.
type Policy struct {
	Allow     []string `json:"allow,omitempty"`
	Deny      []string `json:"deny,omitempty"`
	Edits     Decision `json:"edits,omitempty"`
	Writable  []string `json:"writable,omitempty"`
	Dangerous Decision `json:"dangerous,omitempty"`
	Otherwise Decision `json:"otherwise,omitempty"`

	// Outward is for what acts beyond the checkout, or skips git's hooks. Unset, that is judged like any other command.
	Outward Decision `json:"outward,omitempty"`
	// Recoverable is for a dangerous deletion or discard that loses nothing. Unset, that stays dangerous.
	Recoverable Decision `json:"recoverable,omitempty"`

	// Patience is how long a request that goes to a person waits before it is denied. With nil it waits for ever.
	Patience *time.Duration `json:"patience,omitempty"`
}

// Scope is the agent that a request comes from.
type Scope struct {
	Dir      string `json:"dir"`  // the agent's directory, absolute
	Home     string `json:"home"` // what ~ stands for
	Temp     string `json:"temp"` // the temp folder, which is always writable
	Readonly bool   `json:"readonly,omitempty"`

	// Granted holds the requests that a person allowed for the rest of the run.
	Granted []Request `json:"granted,omitempty"`

	// Resolve follows the symbolic links in an absolute path, which need not
	// exist. With nil, paths are taken as they are written.
	Resolve func(path string) string `json:"-"`

	// Disk tells what a deletion would lose. With nil, none is recoverable.
	Disk Disk `json:"-"`
}

// Kind says what a request asks for.
type Kind string

// The kinds of request.
const (
	Command    Kind = "command"    // run a shell command line
	Edit       Kind = "edit"       // create, change or delete files
	Tool       Kind = "tool"       // call any other tool
	Unreadable Kind = "unreadable" // the request could not be read whole
)

// Request is what an agent asks permission for.
type Request struct {
	Kind    Kind     `json:"kind"`
	Tool    string   `json:"tool,omitempty"`    // the program's name for the tool
	Command string   `json:"command,omitempty"` // the command line; of a Tool its input; of an Unreadable what could be read
	Paths   []string `json:"paths,omitempty"`   // the files of an Edit
	Dir     string   `json:"dir,omitempty"`     // where it would run, if not in Scope.Dir
}

// Verdict is a decision with its grounds.
type Verdict struct {
	Decision  Decision `json:"decision"`
	Dangerous bool     `json:"dangerous"`
	Reason    string   `json:"reason"` // one line that names the rule

	Outward     bool   `json:"outward"`           // it acts beyond the checkout, or skips git's hooks
	Recoverable bool   `json:"recoverable"`       // it deletes or discards, and all of that can be undone
	Grounds     string `json:"grounds,omitempty"` // why those two hold, or why it is not recoverable
	Undo        string `json:"undo,omitempty"`    // shell commands that bring back what a checkpoint has kept
}
