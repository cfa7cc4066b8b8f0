package mux

import (
	"fmt"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Killed is the receipt of Kill.
type Killed struct {
	Report string `json:"report"`
	Target string `json:"target"`
}

// Kill removes a pane. Without force it spares an agent that works or waits, and a protected server.
func (s Server) Kill(p tmux.Pane, force bool) (Killed, error) {
	if !force {
		marks, err := s.Tmux.Options(tmux.ProtectedOption, "@rk_protected")
		if err != nil {
			return Killed{}, err
		}
		if marks[0]+marks[1] != "" || s.Tmux.Name() == "rk-daemon" {
			return Killed{}, fmt.Errorf("refusing to kill %s: the server %s is protected; override with --force", p.ID, s.Tmux.Name())
		}
		doing := StateOf(p).State
		if doing == program.Active || doing == program.Waiting { // no hook runs when a turn is interrupted
			doing = pane.Doing(s.Tmux, p, ProgramIn(proc.TreeOf(p.PID)), turn.AwaitedState)
		}
		if doing == program.Active || doing == program.Waiting {
			return Killed{}, fmt.Errorf("refusing to kill %s: its agent is %s; override with --force", p.ID, doing)
		}
	}
	return Killed{"killed", p.ID}, s.Remove(p.Ref())
}
