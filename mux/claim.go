package mux

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Claim is the right to send to a pane. It is kept in a pane option, so it holds
// across processes and outlives them: "run.ID.TURN" or "pid.PID.TOKEN".
type Claim string

// RunClaim is a turn's claim. It lasts while its run can be resumed.
func RunClaim(run, turn string) Claim { return Claim("run." + run + "." + turn) }

// processClaim lasts while this process does.
func processClaim() Claim { return Claim(fmt.Sprintf("pid.%d.%s", os.Getpid(), Token())) }

func (c Claim) holder() (kind, id string) {
	kind, rest, _ := strings.Cut(string(c), ".")
	id, _, _ = strings.Cut(rest, ".")
	return kind, id
}

// String names the holder.
func (c Claim) String() string {
	kind, id := c.holder()
	if kind == "run" {
		return "a turn of the run " + id
	}
	return "a send by process " + id
}

// lapsed reports whether a claim's holder can never come back to it.
func (s Server) lapsed(c Claim) bool {
	kind, id := c.holder()
	if kind != "run" {
		pid, _ := strconv.Atoi(id)
		return !proc.Alive(pid)
	}
	run, err := s.Home.Run(id)
	if err != nil {
		return false // it may be in another state folder
	}
	summary, err := run.Summary()
	return err == nil && summary.Status.Final()
}

// Take claims a pane, by compare-and-set against the look given, unless somebody holds it.
func (s Server) Take(p *tmux.Pane, c Claim) (bool, error) {
	if p.Claim == string(c) {
		return true, nil
	}
	if p.Claim != "" && !s.lapsed(Claim(p.Claim)) {
		return false, nil
	}
	taken, err := s.Tmux.Guarded(p.Ref().Guard().And("#{"+tmux.ClaimOption+"}", p.Claim), tmux.SetPane(p.ID, tmux.ClaimOption, string(c)))
	if taken {
		p.Claim = string(c)
	}
	return taken, err
}

// Release gives a claim up, if it is still held.
func (s Server) Release(ref tmux.Ref, c Claim) error {
	_, err := s.Tmux.Guarded(ref.Guard().And("#{"+tmux.ClaimOption+"}", string(c)), tmux.SetPane(ref.ID, tmux.ClaimOption, ""))
	if tmux.Gone(err) {
		return nil
	}
	return err
}
