package agent

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Identity tells a hook whose it is. A launched agent has it in its environment,
// an adopted one in an option of its pane.
type Identity struct {
	Home  state.Home `json:"home"`
	Run   string     `json:"run"`
	Agent string     `json:"agent"`
	Token string     `json:"token"`
}

func (c *Crew) identity(r Record) string {
	data, _ := json.Marshal(Identity{c.Run.Home, c.Run.ID, r.Name, r.Token})
	return string(data)
}

// adopt takes on a running pane. One that has gone is not replaced by whatever
// its target names now, unless the agent was started again in that very pane.
func (c *Crew) adopt(spec Spec, earlier Record) (Record, error) {
	s := mux.At(c.Run.Home, c.Adopt)
	place, err := s.Resolve(spec.Pane)
	if err != nil {
		return earlier, fmt.Errorf("cannot adopt %s for %s: %w", spec.Pane, spec.Name, err)
	}
	if earlier.Adopted && (earlier.Pane.ID != place.ID || earlier.Pane.Incarnation != place.Incarnation) {
		return earlier, fmt.Errorf("the pane of %s is %w, and %s is another pane now", spec.Name, mux.ErrGone, spec.Pane)
	}
	r := newRecord(spec)
	r.Adopted, r.Socket, r.Pane = true, c.Adopt, place.Ref()
	r.Program = cmp.Or(spec.Use, mux.ProgramIn(proc.TreeOf(place.PID)).Name())
	r.Scope.Dir = cmp.Or(place.Dir, spec.Dir)
	if _, err := r.view(s); err != nil {
		return r, fmt.Errorf("cannot adopt %s for %s: %w; start the agent there, or say `use: shell`", spec.Pane, spec.Name, err)
	}
	if err := s.Tmux.Do(append(tmux.Instrument(), tmux.SetPane(place.ID, tmux.AgentOption, c.identity(r)))...); err != nil {
		return r, err
	}
	defer c.Bell.Wake(state.Logged)
	return r, c.Run.Update(func(tx *state.Tx) error {
		records.Put(tx, r.Name, r)
		state.Log(tx, state.Entry{Kind: state.AgentChanged, Agent: r.Name, Verb: r.Program, Text: "adopted", Detail: place.ID})
		return nil
	})
}

// disown takes the run's marks off an adopted pane.
func (c *Crew) disown(s mux.Server, r Record) error {
	id := r.Pane.ID
	ours := "#{m:" + string(mux.RunClaim(c.Run.ID, "*")) + ",#{" + tmux.ClaimOption + "}}"
	_, err := s.Tmux.Guarded(r.Pane.Guard().And(ours, "1"), tmux.SetPane(id, tmux.ClaimOption, ""))
	if err == nil {
		_, err = s.Tmux.Guarded(r.Pane.Guard().And("#{"+tmux.AgentOption+"}", c.identity(r)), tmux.SetPane(id, tmux.AgentOption, ""))
	}
	if tmux.Gone(err) {
		return nil
	}
	return err
}
