package mux

import (
	"fmt"
	"strconv"
	"time"

	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// AgentState is a pane's state option, "STATE:UNIXTIME[:PID]", read.
type AgentState struct {
	State program.State
	Since time.Time
	PID   int
}

// StateOf reads a pane's state. It is unknown if the value is malformed or the agent that wrote it has left.
func StateOf(p tmux.Pane) AgentState { return AgentState(pane.Told(p)) }

// Age gives a duration as HexoKit does: whole seconds, minutes or hours, and nil for none.
func Age(d time.Duration) *string {
	var age string
	switch {
	case d < time.Second:
		return nil
	case d < time.Minute:
		age = fmt.Sprintf("%ds", int(d.Seconds()))
	case d < time.Hour:
		age = fmt.Sprintf("%dm", int(d.Minutes()))
	default:
		age = fmt.Sprintf("%dh", int(d.Hours()))
	}
	return &age
}

// Report gives a state and its age for JSON, with nil for what is unknown.
func (s AgentState) Report() (state *program.State, age *string) {
	if s.State == program.Unknown {
		return nil, nil
	}
	return &s.State, Age(time.Since(s.Since))
}

// AtShell reports whether what is typed into a pane would be run as a command.
func AtShell(p tmux.Pane) bool { return pane.AtShell(p) }

// SetState is the command that writes a pane's state. A pid of 0 is left out.
func SetState(id string, s program.State, pid int) tmux.Command {
	value := fmt.Sprintf("%s:%d", s, time.Now().Unix())
	if pid > 0 {
		value += ":" + strconv.Itoa(pid)
	}
	return tmux.SetPane(id, tmux.StateOption, value)
}
