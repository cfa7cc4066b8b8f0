// Package agent launches a run's agents, hears their hooks and takes turns with
// them. It is the same for every agent program.
package agent

import (
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Spec is an agent as a flow wants it.
type Spec struct {
	Name     string            `json:"name"` // unique in the run
	Use      string            `json:"use,omitempty"`
	Command  []string          `json:"command,omitempty"`
	Pane     string            `json:"pane,omitempty"` // a target to adopt
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Dir      string            `json:"dir"`
	Host     string            `json:"host,omitempty"` // a Crew drives only agents on its own
	Model    string            `json:"model,omitempty"`
	Ready    string            `json:"ready,omitempty"`
	Busy     string            `json:"busy,omitempty"`
	Readonly bool              `json:"readonly,omitempty"`
	MCP      bool              `json:"mcp,omitempty"`
	Policy   approve.Policy    `json:"policy"`

	CompactAt int `json:"compact_at,omitempty"` // tokens of context from which a turn compacts first

	SleepAfter time.Duration `json:"sleep_after,omitempty"` // how long it may be idle before its process is ended; 0 for ever

	Effort       string `json:"effort,omitempty"`
	Instructions string `json:"instructions,omitempty"`
	Sandbox      bool   `json:"sandbox,omitempty"`

	Profiles map[string]string `json:"profiles,omitempty"` // for those of its programs that a user's file describes

	Fallback []Alternative `json:"fallback,omitempty"`  // what takes over when Use cannot serve, best first
	TrustDir bool          `json:"trust_dir,omitempty"` // its program's question whether to trust Dir needs no person
}

// Record is an agent as it runs. It holds all that a hook needs with no runner alive.
type Record struct {
	Name       string         `json:"name"`
	Program    string         `json:"program"`
	Profile    string         `json:"profile,omitempty"` // as program.Describe gives it
	Model      *string        `json:"model,omitempty"`   // as it was asked for; nil in format 1's first records
	Token      string         `json:"token"`             // names one launch
	Socket     string         `json:"socket"`
	Pane       tmux.Ref       `json:"pane"` // zero until the launch is seen to have happened
	Launched   time.Time      `json:"launched"`
	Adopted    bool           `json:"adopted,omitempty"`
	Shell      bool           `json:"shell,omitempty"` // it is meant to be a shell
	Sandbox    bool           `json:"sandbox,omitempty"`
	Policy     approve.Policy `json:"policy"`
	Scope      approve.Scope  `json:"scope"`
	Session    string         `json:"session,omitempty"`
	Transcript string         `json:"transcript,omitempty"`
	Memory     string         `json:"memory"` // changes whenever the agent starts with no knowledge of earlier turns

	Hooked   bool              `json:"hooked,omitempty"`  // a hook has run
	Prompts  bool              `json:"prompts,omitempty"` // a hook has reported a prompt
	Warm     bool              `json:"warm,omitempty"`    // this launch has been given a prompt
	Turns    int               `json:"turns,omitempty"`   // how many prompts it has been given
	Last     program.EventKind `json:"last,omitempty"`
	Cut      bool              `json:"cut,omitempty"`      // its last turn was interrupted, and it has not said so itself
	Rest     string            `json:"rest,omitempty"`     // what stood before the cursor when it took its first prompt
	Saw      string            `json:"saw,omitempty"`      // names what a step last saw it ask
	Answered string            `json:"answered,omitempty"` // names the wait that a step last answered
	Exchange string            `json:"exchange,omitempty"` // the key of its last exchange that waits for a reply
	Latest   string            `json:"latest,omitempty"`   // the key of its last exchange of any kind
	Replied  time.Time         `json:"replied,omitzero"`   // when it last reported a reply that a turn took
	Ended    bool              `json:"ended,omitempty"`
	Dialog   dialog            `json:"dialog,omitzero"`

	Early      bool          `json:"early,omitempty"` // it was launched ahead of its first use, which has yet to come
	SleepAfter time.Duration `json:"sleep_after,omitempty"`
	Asleep     bool          `json:"asleep,omitempty"`  // if its process is gone, that is rkflow's doing
	Awake      string        `json:"awake,omitempty"`   // why it last could not sleep
	Resumes    bool          `json:"resumes,omitempty"` // it has said that it can restore a conversation
	Helpers    []int         `json:"helpers,omitempty"` // its processes at its first prompt, such as MCP servers
}

// needsStart reports whether a step has to go through Start, although the agent has been launched.
func (r Record) needsStart(s Spec) bool {
	return !r.Ended && (r.Early || r.Asleep || r.SleepAfter != s.SleepAfter && !r.Adopted)
}

// Event is a program's event as the run's file keeps it.
type Event struct {
	program.Event
	Seq     uint64    `json:"seq"`
	Time    time.Time `json:"time"`
	Settled bool      `json:"settled,omitempty"` // of a Permission: the hook allowed or denied it
}

const (
	records state.Table[Record]          = "agents"  // by name
	grants  state.Table[approve.Request] = "granted" // what a person allowed for the whole run
)

func eventsOf(name string) state.Table[Event] { return state.Table[Event]("events/" + name) }

// allRecords lists a run's agents.
func allRecords(run *state.Run) ([]Record, error) { return records.List(run.File, "") }

func (r Record) program() program.Program { return programOf(r.Program, r.Profile) }

// Program gives the program that a spec names. That of a shell or a plain command is [mux.Custom].
func (s Spec) Program() program.Program { return programOf(s.Use, s.Profiles[s.Use]) }

func programOf(name, profile string) program.Program {
	if profile != "" {
		return program.Described(profile)
	} else if p, ok := program.Named(name); ok {
		return p
	}
	return mux.Custom()
}

// dialog is a [turn.Dialog] as a record holds it.
type dialog struct {
	Count int       `json:"count"`
	Print string    `json:"print,omitempty"`
	Seq   uint64    `json:"seq,omitempty"`
	Done  uint64    `json:"done,omitempty"`
	Given int       `json:"given,omitempty"`
	Seen  time.Time `json:"seen,omitzero"`
	Keys  []key     `json:"keys,omitempty"`
	Look  string    `json:"look,omitempty"`
	Heard uint64    `json:"heard,omitempty"`
}

type key struct {
	Buffer string `json:"buffer"`
	Key    string `json:"key,omitempty"`
}

func (d dialog) forMachine() turn.Dialog {
	out := turn.Dialog{Count: d.Count, Print: d.Print, Seq: d.Seq, Done: d.Done, Given: d.Given, Seen: d.Seen, Look: d.Look, Heard: d.Heard}
	for _, k := range d.Keys {
		out.Keys = append(out.Keys, turn.Key(k))
	}
	return out
}

func storedDialog(d turn.Dialog) dialog {
	out := dialog{Count: d.Count, Print: d.Print, Seq: d.Seq, Done: d.Done, Given: d.Given, Seen: d.Seen, Look: d.Look, Heard: d.Heard}
	for _, k := range d.Keys {
		out.Keys = append(out.Keys, key(k))
	}
	return out
}
