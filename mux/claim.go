package mux

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Claim is the right to send to a pane. It is kept in a pane option, so it holds
// across processes and outlives them: "run.ID.TURN", "queued.ID" or "pid.PID.TOKEN".
type Claim string

// RunClaim is a turn's claim. It lasts while its run can be resumed.
func RunClaim(run, turn string) Claim { return Claim("run." + run + "." + turn) }

// QueuedClaim is the claim of a queued message or job. It lasts until a worker
// releases it, since a killed worker may have left half a delivery in the pane.
func QueuedClaim(id string) Claim { return Claim("queued." + id) }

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
	} else if kind == "queued" {
		return "the delivery " + id
	}
	return "a send by process " + id
}

// lapsed reports whether a claim's holder can never come back to it.
func (s Server) lapsed(c Claim) bool {
	kind, id := c.holder()
	if kind == "queued" {
		return false
	} else if kind != "run" {
		pid, _ := strconv.Atoi(id)
		return proc.Dead(pid)
	}
	run, err := s.Home.Run(id)
	if err != nil {
		return false // it may be in another state folder
	}
	var over bool
	err = run.View(func(tx *state.Tx) error {
		_, over = spent.Get(tx, string(c))
		over = over || state.SummaryIn(tx).Status.Final()
		return nil
	})
	return err == nil && over
}

// spent holds, in a run's file, the claims of its turns that have ended.
const spent state.Table[bool] = "spent_claims"

// Spend lets a run's claim lapse, so that its release need not be waited for.
func (c Claim) Spend(tx *state.Tx) { spent.Put(tx, string(c), true) }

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

// Hold waits until nobody else is sending to a pane, and claims it for this process.
func (s Server) Hold(ctx context.Context, ref tmux.Ref) (release func(), err error) {
	look, err := s.Tmux.Look(ref.ID)
	if err != nil {
		return nil, err
	}
	return s.hold(ctx, look.Pane, func(tmux.Pane) bool { return false })
}

// hold is Hold from a look at the pane. It returns with no claim as soon as barge says so.
func (s Server) hold(ctx context.Context, pane tmux.Pane, barge func(tmux.Pane) bool) (release func(), err error) {
	ref, claim := pane.Ref(), processClaim()
	try := func(panes []tmux.Pane) bool {
		i := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.Ref() == ref })
		if i < 0 {
			err = fmt.Errorf("pane %s is %w", ref.ID, ErrGone)
			return true
		}
		var taken bool
		if pane = panes[i]; barge(pane) {
			release = func() {}
		} else if taken, err = s.Take(&pane, claim); taken {
			release = func() { _ = s.Release(ref, claim) } // else it lapses with the process
		}
		return release != nil || err != nil
	}
	if !try([]tmux.Pane{pane}) {
		if ended := s.Watch(ctx, try); ended != nil {
			return nil, fmt.Errorf("pane %s is taken by %s: %w", ref.ID, Claim(pane.Claim), ended)
		}
	}
	return release, err
}
