// Package programs says what an agent program is: its interface, its events and
// the pure functions over them. It does no I/O and reads no clock.
//
// Each program has a folder below this one, with Go or with a profile in YAML.
// The other folders hold what several programs share.
package programs

import (
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is one agent program.
type Program interface {
	// Name is what a flow's use and `rkflow hook` call it.
	Name() string

	// Launch gives the command that starts the program with rkflow's hooks for
	// this launch alone, and with its permission requests switched on.
	Launch(Launch) (Command, error)

	// Hook reads one call of `rkflow hook NAME [ARG]`. An event with no Kind
	// is of no interest.
	Hook(arg string, payload []byte) (Event, error)

	// Respond gives what a hook prints to allow or deny a Permission event. It
	// is nil if the verdict is to ask, or if the program's hooks cannot decide.
	Respond(approve.Verdict) []byte

	// Recall reads what the program's own files say of a conversation.
	Recall(Conversation) (Memory, error)

	// Read says what a screen shows.
	Read(screen.Screen) Reading

	// Defuse pads a prompt so that the program takes it as plain text, and
	// submits it on Enter.
	Defuse(prompt string) string

	// Choose gives the keys, as raw terminal input, that pick an option of a
	// live dialog. Each element is one key press. It is nil if no keys are
	// known to pick that option.
	Choose(d screen.Dialog, option int) []string

	// Traits gives the program's fixed habits.
	Traits() Traits
}

// Traits are a program's fixed habits.
type Traits struct {
	Install   string        // the command that installs it
	Tried     string        // the version that rkflow's tests run
	Settle    time.Duration // an Enter sooner than this after a paste is not a submit
	Warmup    time.Duration // at its start, its input box may show so long before it takes a paste as text and not as keys
	Interrupt []string      // the key presses that end a turn
	Fresh     string        // the command that starts a new conversation
	Compact   string        // the command that compacts the conversation
	Goal      string        // the command that sets a goal
	Steers    bool          // a prompt sent during a turn joins that turn
	Forgets   bool          // a turn that fails or is interrupted may be dropped from its conversation, prompt and all
	Unhooked  bool          // a launch cannot give it hooks
	NoMCP     bool          // a launch cannot give it an MCP server
	Protocol  bool          // it stands for any program that speaks a protocol, so a flow or a profile must give the command

	Command     string // the program to look for on the PATH, if that is not its name
	Ready, Busy string // of an Unreadable: patterns of its screen, unless the flow has its own

	Effort, Instructions bool // a launch can give it these

	LongestGoal  int  // in UTF-16 units; it takes a longer paste for a prompt. 0 for no limit
	NoTranscript bool // it keeps no transcript of its own, so there is one only where its hooks name it
	Suggests     bool // with a /command on the first line of its input box, Enter may run another one that it suggests
	ReportsCost  bool // a launch makes it tell what its model calls cost
	ReportsWork  bool // each of its replies says whether work goes on in the background
	Resumes      bool // a launch can carry on an earlier conversation
	Keychain     bool // on macOS it keeps its login in the Keychain
	Unreadable   bool // neither its input box nor its files can be read, so it is known only by what it reports
}

// Launch is how a flow wants an agent started.
type Launch struct {
	Command    []string // a wrapper or another path for the program; nil for its usual name
	Args       []string
	Model      string
	Dir        string
	Path       string // the PATH that the agent starts with, and that its commands are to have
	Scratch    string // a folder of the run's own for files that the launch needs
	Session    string // the conversation to carry on, or a new UUID for a program that can be given one
	Resume     bool   // Session exists
	Transcript string // of that, if a hook has named it
	MCP        *MCP   // rkflow's tools, or nil; not for a program with NoMCP
	Getenv     func(string) string

	Effort       string // how hard its model is to think; only with Traits.Effort
	Instructions string // a standing role, which no compaction drops; only with Traits.Instructions
	Sandbox      bool   // its commands may write only in Dir; only for a Sandboxed
}

// Command is a process to start.
type Command struct {
	Argv    []string
	Env     []string          // NAME=VALUE, on top of the agent's environment
	Files   map[string]string // path under Launch.Scratch: content, to write first
	Session string            // the conversation's id, if the launch fixes it
	Through []string          // a subcommand of rkflow, with its first arguments, that is to run Argv
}

// EventKind says what happened in an agent.
type EventKind string

// The kinds of event. Reply, Failed, Limited and Interrupted end a turn.
const (
	Ready       EventKind = "ready"       // a conversation started, or was resumed or cleared
	Prompt      EventKind = "prompt"      // it took the prompt in Text
	Working     EventKind = "working"     // a sign of life: a tool call, a retry, a stop with work still in the background
	Permission  EventKind = "permission"  // it asks for Request
	Question    EventKind = "question"    // it asks the person Text
	Reply       EventKind = "reply"       // it finished, and said Text
	Failed      EventKind = "failed"      // an API or other error, in Text
	Limited     EventKind = "limited"     // a usage limit, in Text; Until if it says when that ends
	Interrupted EventKind = "interrupted" // a person pressed Esc, or declined a dialog
	Compacted   EventKind = "compacted"   // the conversation was compacted
	Exited      EventKind = "exited"      // the program is closing
)

// Cause is the kind of a Failed event. With none, trying again would not help.
type Cause string

// The causes.
const (
	Passing Cause = "passing" // an overload, a server's error, a throttle or the network
	Login   Cause = "login"
	Credit  Cause = "credit"
)

// Event is one thing that an agent reported, or that its files record.
type Event struct {
	Kind       EventKind        `json:"kind"`
	Text       string           `json:"text,omitempty"`
	Cause      Cause            `json:"cause,omitempty"` // of a Failed
	Request    *approve.Request `json:"request,omitempty"`
	Options    []string         `json:"options,omitempty"` // of a Question
	Until      time.Time        `json:"until,omitzero"`
	Session    string           `json:"session,omitempty"`
	Transcript string           `json:"transcript,omitempty"`
	Cleared    bool             `json:"cleared,omitempty"`   // of a Ready: this process left another conversation for this one
	Forgot     bool             `json:"forgot,omitempty"`    // of a Ready: it could not carry on the conversation that it was launched for
	Resumes    bool             `json:"resumes,omitempty"`   // of a Ready: it says that it could carry this one on in another launch
	Recurs     bool             `json:"recurs,omitempty"`    // of a Reply: it has scheduled a prompt for itself that comes again and again
	Denial     string           `json:"denial,omitempty"`    // of an Interrupted: the policy's denial of one of several calls has ended the turn, for this reason
	Withdrawn  bool             `json:"withdrawn,omitempty"` // of an Interrupted: the program has dropped the prompt from its conversation

	// Shells is set on a Working whose Text would be the reply, were it not for work in the background:
	// commands, monitors, subagents or a scheduled wake-up. That wakes the agent when it ends, if it does.
	Shells bool `json:"shells,omitempty"`

	Wakeups []string `json:"wakeups,omitempty"` // with Shells: the prompts that it has scheduled for itself, the first of them for Until
	Woken   bool     `json:"woken,omitempty"`   // of a Working: news of background work has reached it
}

// Conversation says where a program's files are. Any field may be empty.
type Conversation struct {
	PIDs       []int // the pane's process and its descendants
	Dir        string
	Session    string
	Transcript string
	Offset     int64 // where in the transcript Memory.Events start; negative for none
	Getenv     func(string) string

	// With no Session, these find the conversation in Dir that took Prompt after
	// Sent. Gemini CLI needs them in an adopted pane, and after Traits.Fresh.
	Prompt string
	Sent   time.Time
}

// Memory is what a program's own files say.
type Memory struct {
	Session    string
	Transcript string
	Size       int64   // the transcript's length in whole records: the next Offset
	Events     []Event // from Conversation.Offset on
	State      State   // from a status file; Unknown without one
	Tokens     *int    // the size of the context; nil if unknown

	// Pending holds the tool calls that have not finished, whatever the Offset.
	// Requested picks the one that a dialog is about.
	Pending []approve.Request
}

// State is what an agent is doing.
type State string

// The states.
const (
	Unknown State = ""
	Idle    State = "idle"
	Active  State = "active"
	Waiting State = "waiting"
)

// Reading is what a screen shows.
type Reading struct {
	State  State          // Waiting exactly when there is a Dialog; Unknown while it boots
	Dialog *screen.Dialog // the live dialog
	Box    bool           // the input box is drawn, and has the keyboard
	Draft  string         // what stands in the input box, less placeholders and suggestions
	Bare   bool           // no conversation shows above the box, in a program that draws that before it has loaded a saved one
	Ending *Event         // the Failed, Limited or Interrupted notice that is the last thing above an idle box, or a limit's menu
}

// MCP says how an agent starts rkflow's MCP server.
type MCP struct {
	Rkflow    string   // the binary's path
	Variables []string // the names in the agent's environment, all of which the server is to get
}
