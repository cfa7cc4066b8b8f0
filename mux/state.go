package mux

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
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
func StateOf(p tmux.Pane) AgentState {
	if s := parseState(p.State); !p.Dead && !s.left(p) {
		return s
	}
	return AgentState{}
}

func parseState(value string) AgentState {
	parts := strings.Split(strings.TrimSpace(value), ":")
	if len(parts) < 2 || len(parts) > 3 {
		return AgentState{}
	}
	s := AgentState{State: program.State(parts[0])}
	seconds, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || s.State != program.Idle && s.State != program.Active && s.State != program.Waiting {
		return AgentState{}
	}
	if s.Since = time.Unix(seconds, 0); len(parts) == 3 {
		if s.PID, err = strconv.Atoi(parts[2]); err != nil || s.PID <= 0 {
			return AgentState{}
		}
	}
	return s
}

// left reports whether the agent that wrote a state has gone: by its pid, or without one by a shell's return.
func (s AgentState) left(p tmux.Pane) bool {
	if s.PID > 0 {
		return !proc.Alive(s.PID)
	}
	return s.State != program.Unknown && AtShell(p)
}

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
func AtShell(p tmux.Pane) bool { return proc.IsShell(p.Command) && proc.AtShellPrompt(p.PID) }

// SetState is the command that writes a pane's state. A pid of 0 is left out.
func SetState(pane string, s program.State, pid int) tmux.Command {
	value := fmt.Sprintf("%s:%d", s, time.Now().Unix())
	if pid > 0 {
		value += ":" + strconv.Itoa(pid)
	}
	return tmux.SetPane(pane, tmux.StateOption, value)
}
