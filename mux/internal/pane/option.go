package pane

import (
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/tmux"
)

// StateOption is a pane's state option, "STATE:UNIXTIME[:PID]", read.
type StateOption struct {
	State programs.State
	Since time.Time
	PID   int
}

// Told reads a pane's state option. It is unknown if the value is malformed or the agent that wrote it has left.
func Told(p tmux.Pane) StateOption {
	if s := ParseOption(p.State); !p.Dead && !s.Left(p) {
		return s
	}
	return StateOption{}
}

// ParseOption reads the option's value. It is zero if that is malformed.
func ParseOption(value string) StateOption {
	parts := strings.Split(strings.TrimSpace(value), ":")
	if len(parts) < 2 || len(parts) > 3 {
		return StateOption{}
	}
	s := StateOption{State: programs.State(parts[0])}
	seconds, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil || s.State != programs.Idle && s.State != programs.Active && s.State != programs.Waiting {
		return StateOption{}
	}
	if s.Since = time.Unix(seconds, 0); len(parts) == 3 {
		if s.PID, err = strconv.Atoi(parts[2]); err != nil || s.PID <= 0 {
			return StateOption{}
		}
	}
	return s
}

// Left reports whether the agent that wrote a state has gone: by its pid, or without one by a shell's return.
func (s StateOption) Left(p tmux.Pane) bool {
	if s.PID > 0 {
		return !proc.Alive(s.PID)
	}
	return s.State != programs.Unknown && AtShell(p)
}

// AtShell reports whether what is typed into a pane would be run as a command.
func AtShell(p tmux.Pane) bool { return proc.IsShell(p.Command) && proc.AtShellPrompt(p.PID) }
