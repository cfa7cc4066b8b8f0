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

// StateOf reads a pane's state. It is unknown if the value is malformed or the
// agent that wrote it has gone: by its pid, or without one by a shell's return.
func StateOf(p tmux.Pane) AgentState {
	parts := strings.Split(strings.TrimSpace(p.State), ":")
	if p.Dead || len(parts) < 2 || len(parts) > 3 {
		return AgentState{}
	}
	s := AgentState{State: program.State(parts[0])}
	seconds, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || s.State != program.Idle && s.State != program.Active && s.State != program.Waiting {
		return AgentState{}
	}
	s.Since = time.Unix(seconds, 0)
	if len(parts) == 2 {
		if AtShell(p) {
			return AgentState{}
		}
		return s
	}
	if s.PID, err = strconv.Atoi(parts[2]); err != nil || !proc.Alive(s.PID) {
		return AgentState{}
	}
	return s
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
