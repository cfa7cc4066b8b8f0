package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Start gives a running agent. It launches or adopts one that has not been used
// yet, and launches one that has died again, in its saved conversation. One whose program or model is no longer that of the spec is replaced.
func (c *Crew) Start(spec Spec) (Record, error) {
	if spec.Host != "" {
		return Record{}, fmt.Errorf("%s runs on %s, and not here", spec.Name, spec.Host)
	}
	defer c.keepAwake(spec)()
	defer c.lockStart(spec.Name)()
	r, found, spec, err := c.lookUp(spec)
	if err == nil && r.lacksSandbox(spec) {
		if r.Adopted {
			spec.Pane = cmp.Or(spec.Pane, r.Pane.ID)
		}
		err = spec.Check() // before a pane is ended for it
	}
	if profile := spec.Profiles[spec.Use]; err == nil && found && (r.outdatedBy(spec) || c.stale(r, spec)) {
		err = c.letGo(r, true)
	} else if err == nil && found && r.Program == spec.Use && r.Profile != profile { // a mended pattern holds at once
		r, err = records.Change(c.Run.File, r.Name, func(r *Record) { r.Profile = profile })
	}
	if err != nil {
		return r, err
	}
	if found && !r.Ended {
		if r, err = c.find(r); err == nil && r.needsStart(spec) {
			return c.putToUse(r, spec)
		} else if !errors.Is(err, mux.ErrGone) {
			return r, err
		}
	}
	if err := spec.Check(); err != nil {
		return r, err
	}
	if spec.Pane != "" {
		return c.adopt(spec, r)
	}
	return c.launch(spec, r, false)
}

func (c *Crew) lockStart(name string) (unlock func()) {
	lock, _ := c.starting.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	return lock.(*sync.Mutex).Unlock
}

// lookUp gives an agent's record, and its spec for the program in effect.
func (c *Crew) lookUp(wanted Spec) (r Record, found bool, spec Spec, err error) {
	err = c.Run.View(func(tx *state.Tx) error {
		r, found = records.Get(tx, wanted.Name)
		spec = wanted.inEffect(tx)
		return nil
	})
	return r, found, spec, err
}

// putToUse notes that a step has an agent which was running already.
func (c *Crew) putToUse(old Record, spec Spec) (Record, error) {
	r, err := records.Change(c.Run.File, old.Name, func(r *Record) { r.Early, r.Asleep, r.SleepAfter = false, false, spec.SleepAfter })
	if err == nil && r.timer() != old.timer() {
		err = c.setTimer(r, r.SleepAfter)
	}
	return r, err
}

// find checks that an agent still runs, and completes a launch that a crash left half recorded.
func (c *Crew) find(r Record) (_ Record, err error) {
	s := mux.At(c.Run.Home, r.Socket)
	if r.Pane.ID == "" {
		pane, err := launched(s, r.Token)
		if err != nil || pane.ID == "" {
			return r, cmp.Or(err, mux.ErrGone)
		}
		if r, err = c.settle(r, pane); err != nil {
			return r, err
		}
	}
	_, err = r.view(s)
	return r, err
}

// view looks at the agent's pane. A shell that has taken the agent's place means that it is gone.
func (r Record) view(s mux.Server) (mux.View, error) {
	v, err := s.View(r.Pane, r.program())
	if err == nil && !r.Shell && mux.AtShell(v.Pane) {
		return v, fmt.Errorf("the program in pane %s is %w, and a shell has its place", v.ID, mux.ErrGone)
	}
	return v, err
}

// launched finds the pane whose start command carries a token.
func launched(s mux.Server, token string) (tmux.Ref, error) {
	places, err := s.Tmux.Places()
	for _, p := range places {
		if strings.Contains(p.StartCommand, token) {
			return p.Ref(), nil
		}
	}
	if tmux.Gone(err) {
		err = nil
	}
	return tmux.Ref{}, err
}

// launch starts an agent in the place of an earlier one, which may be zero.
func (c *Crew) launch(spec Spec, earlier Record, early bool) (Record, error) {
	r := newRecord(spec)
	r.Early = early
	if _, err := c.read(earlier); err != nil {
		return r, err
	}
	if earlier.Session != "" && earlier.Turns > 0 && !earlier.Ended && earlier.Program == r.Program {
		r.Session, r.Transcript, r.Memory, r.Turns = earlier.Session, earlier.Transcript, earlier.Memory, earlier.Turns
	}
	order, err := c.order(spec, &r)
	if err != nil {
		return r, fmt.Errorf("cannot start %s: %w", spec.Name, err)
	}

	c.launching.Lock()
	defer c.launching.Unlock()
	s, err := c.server()
	if err != nil {
		return r, err
	}
	// A launch acts only while its order is there, so an earlier one that is still on its way does nothing.
	if earlier.Token != "" {
		_ = os.Remove(c.orderPath(earlier.Token))
		if earlier.Pane.ID == "" {
			earlier.Pane, _ = launched(s, earlier.Token)
		}
	}
	if earlier.Pane.ID != "" && !earlier.Adopted {
		if err := mux.At(c.Run.Home, earlier.Socket).Remove(earlier.Pane); err != nil {
			return r, err
		}
	}
	r.Socket = s.Tmux.Socket
	err = c.Run.Update(func(tx *state.Tx) error {
		if t, found := threads.Get(tx, r.Name); found && earlier.Program != r.Program {
			t.Program = "" // one that comes back starts a new conversation too
			threads.Put(tx, r.Name, t)
		}
		records.Put(tx, r.Name, r)
		specs.Put(tx, r.Name, spec)
		return nil
	})
	if err := errors.Join(err, order.write(c.orderPath(r.Token))); err != nil {
		return r, err
	}
	place, err := c.place(s, tmux.Window{Session: "rkflow", Name: spec.Name, Dir: spec.Dir, Argv: []string{order.Self, "launch", c.orderPath(r.Token)}}, earlier.Token != "")
	if err != nil {
		return r, err
	}
	return c.settle(r, place.Ref())
}

// settle records where a launch has landed.
func (c *Crew) settle(r Record, pane tmux.Ref) (Record, error) {
	s := mux.At(c.Run.Home, r.Socket)
	if _, err := s.Tmux.Guarded(pane.Guard(), tmux.SetPane(pane.ID, tmux.LabelOption, r.Name)); err != nil {
		return r, err
	}
	if err := c.setTimer(r, r.SleepAfter); err != nil {
		return r, err
	}
	_ = s.Remember() // a resume does not depend on the snapshot
	err := c.Run.Update(func(tx *state.Tx) error {
		r, _ = records.Get(tx, r.Name)
		r.Pane = pane
		records.Put(tx, r.Name, r)
		text := "started"
		if r.Turns > 0 {
			text = "started again in its saved conversation"
		}
		state.Log(tx, state.Entry{Kind: state.AgentChanged, Agent: r.Name, Verb: r.Program, Text: text, Detail: pane.ID})
		return nil
	})
	c.Bell.Wake(state.Logged)
	return r, err
}

func newRecord(spec Spec) Record {
	home, _ := os.UserHomeDir()
	return Record{
		Name: spec.Name, Program: cmp.Or(spec.Use, "custom"), Profile: spec.Profiles[spec.Use], Model: &spec.Model, Token: mux.Token(), Memory: mux.Token(), Launched: time.Now(),
		Shell:  spec.Use == "shell" || proc.Interactive(spec.Command),
		Policy: spec.Policy, Sandbox: spec.Sandbox, SleepAfter: spec.SleepAfter,
		Scope: approve.Scope{Dir: spec.Dir, Home: home, Temp: os.TempDir(), Readonly: spec.Readonly},
	}
}
