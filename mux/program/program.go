// Package program lists the agent programs that rkflow knows. Each says how it is
// launched, what its hooks say, what its files record, and how its screen reads.
// Nothing here starts a process or talks to tmux.
//
// The code is in mux/internal/programs, which has a folder for each program.
package program

import (
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is one agent program.
type Program = programs.Program

// Traits are a program's fixed habits.
type Traits = programs.Traits

// Launch is how a flow wants an agent started.
type Launch = programs.Launch

// MCP says how an agent starts rkflow's MCP server.
type MCP = programs.MCP

// Command is a process to start.
type Command = programs.Command

// EventKind says what happened in an agent.
type EventKind = programs.EventKind

// Event is one thing that an agent reported, or that its files record.
type Event = programs.Event

// Conversation says where a program's files are. Any field may be empty.
type Conversation = programs.Conversation

// Memory is what a program's own files say.
type Memory = programs.Memory

// State is what an agent is doing.
type State = programs.State

// Reading is what a screen shows.
type Reading = programs.Reading

// Goal is a condition that an agent works towards, over as many turns as it takes.
type Goal = programs.Goal

// Profile is what a supervisor wants to know of a conversation, beyond its Memory.
type Profile = programs.Profile

// Setup is what a program's own settings need, so that it reports its state
// when a person starts it. A file's name is empty if the program has no such file.
type Setup = programs.Setup

// SetupHook is an event to report, and the tools that it is limited to.
type SetupHook = programs.SetupHook

// SetupKey is a key of a TOML file, and its value as TOML.
type SetupKey = programs.SetupKey

// The kinds of event. Reply, Failed, Limited and Interrupted end a turn.
const (
	Ready       = programs.Ready
	Prompt      = programs.Prompt
	Working     = programs.Working
	Permission  = programs.Permission
	Question    = programs.Question
	Reply       = programs.Reply
	Failed      = programs.Failed
	Limited     = programs.Limited
	Interrupted = programs.Interrupted
	Compacted   = programs.Compacted
	Exited      = programs.Exited
)

// The states.
const (
	Unknown = programs.Unknown
	Idle    = programs.Idle
	Active  = programs.Active
	Waiting = programs.Waiting
)

// ClearGoal is the goal that ends the active one.
const ClearGoal = programs.ClearGoal

// FromSettings is the flag of `rkflow hook` that marks a hook in a user's own settings.
const FromSettings = programs.FromSettings

// Same reports whether a prompt that a program reports is the one that was sent
// to it. Programs change spacing, invisible characters and normal form, wrap a
// paste in tags and append the files that it mentions; all else must be equal.
func Same(sent, reported string) bool { return programs.Same(sent, reported) }

// Option finds the option of a dialog that has a meaning: "allow" (this once),
// "always", "deny", or "wait" (on a usage limit's menu: end the turn, and buy
// nothing). None of them switches the program's permission mode.
func Option(d screen.Dialog, meaning string) (int, bool) { return programs.Option(d, meaning) }

// FreeText gives the keys that lead to the text field of a question. The answer
// is then pasted, and an Enter submits it.
func FreeText(d screen.Dialog) (keys []string, ok bool) { return programs.FreeText(d) }

// Requested gives what a permission dialog asks for: the one of the pending
// calls that it shows, or else what can be read from the dialog alone.
func Requested(d screen.Dialog, pending []approve.Request) approve.Request {
	return programs.Requested(d, pending)
}

// Compaction says how far a program has come with its Traits.Compact, from its
// screen and its events since the command went. The Kind is Compacted, Working,
// Failed with the reason in Text, or none.
func Compaction(p Program, s screen.Screen, events []Event) Event {
	return programs.Compaction(p, s, events)
}

// ClearsGoal reports whether a goal is one of the words that end the active one.
func ClearsGoal(text string) bool { return programs.ClearsGoal(text) }

// GoalCommand gives the command that sets a goal. It is one short line, since
// Claude Code takes a longer paste for a prompt.
func GoalCommand(p Program, text string) (string, error) { return programs.GoalCommand(p, text) }

// ProfileOf reads the profile of a conversation that Recall has found.
func ProfileOf(p Program, c Conversation, m Memory) (Profile, error) {
	return programs.ProfileOf(p, c, m)
}
