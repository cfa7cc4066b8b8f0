package agent

import (
	"errors"
	"slices"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// specs is keyed by the agent's name, and holds how it was last launched.
const specs state.Table[Spec] = "specs"

// Revive brings the run's server back if it has died, as in a reboot: its layout
// from its snapshot, and each agent in its saved conversation. What becomes of a
// turn that was in flight is for that turn to find out.
func (c *Crew) Revive() error {
	h, found, err := homes.Read(c.Run.File, "server")
	if err != nil || !found {
		return err
	}
	old := mux.At(c.Run.Home, h.Socket)
	if err := old.Verify(h.Nonce); !errors.Is(err, tmux.ErrNoServer) && !errors.Is(err, mux.ErrStranger) {
		return err
	}
	all, err := allRecords(c.Run)
	if all = slices.DeleteFunc(all, func(r Record) bool { return r.Adopted || r.Ended || r.Asleep || r.Early }); err != nil || len(all) == 0 {
		return err
	}
	snapshot, missing := old.Snapshot(0)
	s, err := c.server()
	if err != nil {
		return err
	}
	if missing == nil && snapshot.Of(c.Run) {
		_ = s.Furnish(snapshot) // without its place, an agent gets a new window
	}
	for _, r := range all {
		spec, _, err := specs.Read(c.Run.File, r.Name)
		if err != nil {
			return err
		}
		// One that cannot start says so at its next use, if it has one.
		if _, err := c.launch(spec, r, false); errors.As(err, new(*state.Error)) {
			return err
		}
	}
	return nil
}

// place starts a launch in a window of its own, or in the pane that Revive has kept for the agent.
func (c *Crew) place(s mux.Server, w tmux.Window, again bool) (tmux.Place, error) {
	if again {
		if kept, err := s.Resolve(w.Name); err == nil && kept.StartCommand == "" {
			return s.Tmux.Respawn(kept.Ref(), w)
		}
	}
	return s.Tmux.Open(w)
}
