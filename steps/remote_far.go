package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// GuestFlow is the flow's name in a guest run's summary.
const GuestFlow = "(guest)"

// Handlers gives the far end of effects on another host.
func Handlers(home state.Home) map[string]ssh.Handler {
	return map[string]ssh.Handler{
		"effect": func(in *json.Decoder, out *json.Encoder) error { return entertain(home, in, out) },
		"dismiss": ssh.Function(func(id string) (nothing, error) {
			if _, err := home.Run(id); err != nil {
				return nothing{}, nil //nolint:nilerr // it has been dismissed
			}
			crew, _, err := admit(home, id)
			if err == nil {
				err = crew.Dismiss(false)
			}
			if err == nil {
				err = workspace.NewSet(crew.Run).Store.Delete(context.Background())
			}
			if err == nil {
				err = crew.Run.Delete()
			}
			return nothing{}, err
		}),
	}
}

const evict = "!evict"

// admit makes this process the runner of a guest. One whose link has dropped
// may not know that yet, and is told to leave.
func admit(home state.Home, id string) (*agent.Crew, <-chan struct{}, error) {
	run, owner, err := home.CreateRun(id, state.Summary{Flow: GuestFlow, Created: time.Now(), Status: state.Running}, func(*state.Tx) {})
	for try := 0; try < 20 && (errors.Is(err, state.ErrRunExists) || errors.Is(err, state.ErrOwned)); try++ {
		if run, err = home.Run(id); err != nil {
			break
		}
		if summary, err := run.Summary(); err != nil || summary.Flow != GuestFlow {
			return nil, nil, errors.Join(fmt.Errorf("%s is not a guest", id), err)
		}
		run.Ring(evict)
		owner, err = run.Own()
	}
	if err != nil {
		return nil, nil, err
	}
	evicted, _ := owner.Subscribe(evict)
	return &agent.Crew{Run: run, Bell: owner.Bell, Adopt: tmux.Ambient().Socket}, evicted, nil
}

// guestClock notes that a guest's wait is not its own fault.
type guestClock struct {
	held atomic.Bool
	bell *state.Bell
}

func (c *guestClock) HoldForPerson() func() { return c.HoldForTime() }

func (c *guestClock) HoldForTime() func() {
	c.held.Store(true)
	c.bell.Wake(state.Logged)
	return func() { c.held.Store(false) }
}

// entertain does one effect for another host. When the link drops it returns,
// and leaves the work where it stands.
func entertain(home state.Home, in *json.Decoder, out *json.Encoder) error {
	var v visit
	if err := in.Decode(&v); err != nil {
		return err
	}
	crew, evicted, err := admit(home, v.Guest)
	if err == nil {
		err = state.Activities.Write(crew.Run.File, v.Step, state.Activity{Step: v.Step, Title: v.Act, Since: time.Now()})
	}
	if err != nil {
		return out.Encode(signal{Done: true, Error: err.Error(), Fault: true})
	}
	go func() { // it may be blocked on its dead link
		<-evicted
		os.Exit(1)
	}()
	w := &World{Crew: crew}
	All(w)
	do, known := w.acts.Load(v.Act)
	if !known {
		return out.Encode(signal{Done: true, Error: "its rkflow has no step " + v.Act + ": install the same release on both"})
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if v.Stop {
		stop()
	}
	dropped, done := make(chan struct{}), make(chan signal, 1)
	go func() {
		obey(in, crew.Run, stop)
		close(dropped)
	}()
	clock := &guestClock{bell: crew.Bell}
	v.Turn.Desk = &desk.Desk{Run: crew.Run, Bell: crew.Bell, Clock: clock, Step: v.Step, Address: v.Address, Resumed: v.Resumed}
	go func() {
		result, err := do.(act)(ctx, v.Turn, v.Args)
		data, unwritable := json.Marshal(result)
		s := signal{Done: true, Result: data}
		if err = errors.Join(err, unwritable); err != nil {
			s.Error, s.Fault = err.Error(), isFault(err)
		}
		done <- s
	}()

	rung, _ := crew.Bell.Subscribe(state.Logged)
	r := reporter{run: crew.Run, out: out, logged: v.Logged, step: v.Step}
	for {
		select {
		case <-dropped:
			os.Exit(1) // returning would stop the effect
		case s := <-done:
			summary, _ := crew.Run.Summary()
			s.Tokens = summary.Tokens
			return errors.Join(r.report(false), state.Activities.Remove(crew.Run.File, v.Step), out.Encode(s))
		case <-rung:
		case <-state.Recheck():
		}
		if r.report(clock.held.Load()) != nil {
			os.Exit(1)
		}
	}
}

// obey takes the near end's answers and its word to stop, until the link drops.
func obey(in *json.Decoder, run *state.Run, stop func()) {
	for {
		var s signal
		if in.Decode(&s) != nil {
			return
		}
		if s.Answer != nil {
			_, _, _ = run.Answer(s.To, *s.Answer) // it may have been settled in the pane
		} else if s.Stop {
			stop()
		}
	}
}

// reporter tells the near end what a guest's log and desk show.
type reporter struct {
	run    *state.Run
	out    *json.Encoder
	step   string
	logged uint64
	last   string
}

// report passes a question on only while the effect is held by it: one that an earlier visit left may be over.
func (r *reporter) report(held bool) (err error) {
	var unsent error
	r.logged, err = r.run.ReadLog(r.logged, func(e state.Entry) {
		if e.Kind == state.Decided || e.Kind == state.AgentChanged || e.Kind == state.Prompted {
			unsent = errors.Join(unsent, r.out.Encode(signal{Entry: &e}))
		}
	})
	now, stale := standing{Held: held}, false
	err = errors.Join(err, unsent, r.run.View(func(tx *state.Tx) error {
		activity, _ := state.Activities.Get(tx, r.step)
		if now.Why = activity.Why; len(state.Pending(tx)) > 0 {
			now.Question, stale = &state.Pending(tx)[0], !held
		}
		return nil
	}))
	if data, _ := json.Marshal(now); err == nil && !stale && string(data) != r.last {
		r.last, err = string(data), r.out.Encode(signal{Standing: &now})
	}
	return err
}
