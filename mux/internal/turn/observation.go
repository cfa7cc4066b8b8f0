package turn

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Observation is all that is known of an agent at one time. What is dear to read is
// there only once a step has said that it Needs it.
type Observation struct {
	Journal Journal
	Agent   Agent
	Hooks   []Event // what its hooks have reported since the Mark; before there is one, their last few events
	Files   Files
	Over    bool   // the step's time is up, or its run is cancelled
	Refused bool   // the last input did not go, since the pane had changed
	Nonce   string // differs each time; it names new buffers

	Looked bool
	Pane   Pane
	Raced  bool // a hook has reported since the look began, so that may be out of date

	Compaction programs.Event // for Compact: what the screen and the events say of it

	Again      *Pane // a last look, just before a key
	Scrollback *string
	Verdict    *approve.Verdict // the policy's, on the request that was named
	Questions  map[string]Asked // by their keys
}

// Agent is what a run has stored of an agent. It is zero for one outside any run.
type Agent struct {
	Token    string // names one launch
	Memory   string // changes whenever it starts with no knowledge of earlier turns
	Adopted  bool
	Shell    bool
	Launched bool // by this process, which will therefore see it die
	Ended    bool // it has been removed

	Hooked   bool // a hook has run
	Prompts  bool // a hook has reported a prompt
	Warm     bool // this launch has been given a prompt
	Turns    int
	Last     programs.EventKind
	Cut      bool   // its last turn was interrupted, and it has not said so itself
	Rest     string // what stood before the cursor when it took its first prompt
	Saw      string // names what a step last saw it ask
	Answered string // names the wait that a step last answered
	Dialog   Dialog
}

// Event is something that an agent has reported.
type Event struct {
	programs.Event
	Seq     uint64    // of a hook's event
	Time    time.Time // when the hook ran, or the record was read
	Settled bool      // of a Permission: the hook has allowed or denied it
}

// Files is what the program's own files say. They stand in for hooks that go missing.
type Files struct {
	programs.Memory
	Recorded []Event   // all the transcript's events since the Mark
	Read     time.Time // zero if they have not been
}

// Pane is a look at a pane.
type Pane struct {
	ID   string // empty if the pane is no more
	Gone bool   // the agent has left it, or died

	Capture     string
	Screen      screen.Screen
	Reading     programs.Reading
	Width       int
	Height      int
	Alternate   bool // it shows the alternate screen, which has no history
	CursorShown bool
	InputOff    bool
	Printed     time.Time // it has surely printed nothing since

	Option   string         // the pane's state option, as it is written
	Told     programs.State // what that says, unless its writer has left
	ToldAt   time.Time
	Writes   int    // how often it has been written
	Trail    string // the first letters of its last values
	Buffers  []string
	Holder   string // who else has the right to send to it
	HeldByUs bool
	Steered  bool // the holder is a flow's turn, which a message may join

	AtShell   bool // what is typed would be run as a command
	Canonical bool // the kernel, and not the program, edits its input
	ByLines   bool // the program takes each line for an input of its own
	Blocked   bool // the program is in a read of its terminal
}

// since gives the first letters of the states written after so many writes.
func (p Pane) since(writes int) string {
	return p.Trail[len(p.Trail)-min(max(p.Writes-writes, 0), len(p.Trail)):]
}

func (p Pane) tail(rows int) string { return LastLines(strings.Join(p.Screen.Lines, "\n"), rows) }

// BeforeCursor gives what the cursor's row shows to the left of it.
func (p Pane) BeforeCursor() string {
	if p.Screen.CursorY >= len(p.Screen.Lines) {
		return ""
	}
	return string([]rune(p.Screen.Lines[p.Screen.CursorY] + strings.Repeat(" ", p.Screen.CursorX))[:p.Screen.CursorX])
}

// Drafted reports whether a readable program's input box holds something.
func (p Pane) Drafted() bool { return strings.TrimSpace(p.Reading.Draft) != "" }

// Occupied reports whether that is a draft to be spared. What a probe has typed is not: the next sender clears it.
func (p Pane) Occupied() bool { return p.Drafted() && !p.probed() }

// probed reports whether the input box holds only what a probe has typed.
func (p Pane) probed() bool {
	return strings.Contains(p.Reading.Draft, probeKey) && strings.Trim(p.Reading.Draft, probeKey+" \n") == ""
}

// Asked is what has become of a question.
type Asked struct {
	Known  bool // it is open or answered
	Answer *Answer
}

// Answer is a person's.
type Answer struct{ Text, Note, By string }

// Journal is what survives of one text on its way to an agent. It is first written just before the paste.
type Journal struct {
	Token   string   `json:"token"`  // the launch that it went to
	Memory  string   `json:"memory"` // Agent.Memory then
	Parcel  *Parcel  `json:"parcel,omitempty"`
	Mark    Mark     `json:"mark,omitzero"`
	History string   `json:"history,omitempty"` // the pane's text before the paste, if the reply may have to be read from it
	Denial  string   `json:"denial,omitempty"`  // what to tell the agent if its turn ends at a request that was denied
	Check   *Check   `json:"check,omitempty"`   // the parcel is no longer the prompt, but the question whether the agent still waits
	Echoed  bool     `json:"echoed,omitempty"`  // of a message: it has been seen in the input box
	Arrived bool     `json:"arrived,omitempty"`
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Mark is where each source of evidence stood before the paste. Only what comes after counts.
type Mark struct {
	Seq        uint64    `json:"seq,omitempty"`
	Writes     int       `json:"writes,omitempty"`
	State      string    `json:"state,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Offset     int64     `json:"offset,omitempty"`
	Time       time.Time `json:"time"`
	Cut        bool      `json:"cut,omitempty"`    // the turn before may still report its end
	Lines      bool      `json:"lines,omitempty"`  // the program reads by lines, so the text went as one
	Answer     bool      `json:"answer,omitempty"` // the text answers the agent's question, inside its turn
}

// Parcel is a text and its Enter, waiting in two tmux buffers. Which of them
// are left says how far the delivery has come, also to a later process.
type Parcel struct {
	Text   string        `json:"text"`
	Enter  string        `json:"enter"`
	Before screen.Screen `json:"before"` // the screen before the paste
}

// Phase is how far a turn has come. It follows from the journal and the evidence, and is never stored.
type Phase string

// The phases.
const (
	Starting Phase = "starting" // the program cannot take a paste yet
	Gated    Phase = "gated"    // it could, but is busy, or shows a dialog or a draft, or somebody else has its pane
	Pasted   Phase = "pasted"   // the text's buffer is gone, and its Enter's is not
	Entered  Phase = "entered"  // both are gone, and the agent has yet to say that it has the text
	Working  Phase = "working"
	Asking   Phase = "asking"   // it shows a dialog, or has put a question
	Paused   Phase = "paused"   // it has stopped with work in the background, which should wake it
	Stopping Phase = "stopping" // rkflow is interrupting it, or clearing its input box
	Ended    Phase = "ended"
)

// phase gives Gated, Pasted or Entered. A buffer that is gone was pasted, which
// does not prove that the program took it: a dialog drops pastes.
func (p *Parcel) phase(pane Pane) Phase {
	switch {
	case p == nil || slices.Contains(pane.Buffers, p.Text):
		return Gated
	case slices.Contains(pane.Buffers, p.Enter):
		return Pasted
	}
	return Entered
}

// Ending is how a turn ended. The values are stored.
type Ending string

// The endings. Only Replied has a reply.
const (
	Replied     Ending = "replied"
	Errored     Ending = "error"
	Interrupted Ending = "interrupted" // by a person, in the pane
	Died        Ending = "gone"
	Stalled     Ending = "stalled" // and a person gave it up
	Skipped     Ending = "skipped" // its fate is unknown, and a person said to go on
	Stopped     Ending = "stopped" // by rkflow: a timeout or a cancel

	// These end only an exchange, and another follows.
	Questioned Ending = "asked"
	Denied     Ending = "denied"
	Limited    Ending = "limited"
	Failing    Ending = "failing"    // with an error that will pass
	LockedOut  Ending = "locked_out" // for want of a login or of credit
	Replaced   Ending = "replaced"   // a person has given the agent another program
	Empty      Ending = "empty"
	Unsent     Ending = "unsent"
)

// Outcome is the end of an exchange.
type Outcome struct {
	Ending Ending    `json:"ending"`
	Text   string    `json:"text,omitempty"`   // the reply, or what went wrong
	Tokens int       `json:"tokens,omitempty"` // the size of the agent's context, if known
	Memory string    `json:"memory,omitempty"` // names what the agent knew
	At     time.Time `json:"at,omitzero"`      // when the agent reported its reply, if it did
	Next   string    `json:"next,omitempty"`   // the prompt of the next exchange
	Until  time.Time `json:"until,omitzero"`   // when to send it

	Program  string `json:"program,omitempty"`
	Failures int    `json:"failures,omitempty"` // of a Failing: how many there have been in a row
}
