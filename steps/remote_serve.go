package steps

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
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

// Handlers gives the operations that serve another host's requests for effects.
func Handlers(home state.Home) map[string]ssh.Handler {
	return map[string]ssh.Handler{
		"effect": func(in *json.Decoder, out *json.Encoder) error { return serveEffect(home, in, out) },
		"dismiss": ssh.Function(func(id string) (nothing, error) {
			if _, err := home.Run(id); err != nil {
				return nothing{}, nil //nolint:nilerr // the guest run is already gone
			}
			crew, _, err := ownGuest(home, id)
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

// replaceRunner is rung on a guest run's bell to make its present runner exit.
const replaceRunner = "!evict"

// ownGuest makes this process the runner of a guest run, which it creates if need be.
// An earlier runner may not have noticed that its link dropped, so it is told to exit.
func ownGuest(home state.Home, id string) (*agent.Crew, <-chan struct{}, error) {
	run, owner, err := home.CreateRun(id, state.Summary{Flow: GuestFlow, Created: time.Now(), Status: state.Running}, func(*state.Tx) {})
	for try := 0; try < 20 && (errors.Is(err, state.ErrRunExists) || errors.Is(err, state.ErrOwned)); try++ {
		if run, err = home.Run(id); err != nil {
			break
		}
		if summary, err := run.Summary(); err != nil || summary.Flow != GuestFlow {
			return nil, nil, errors.Join(fmt.Errorf("%s is not a guest", id), err)
		}
		run.Ring(replaceRunner)
		owner, err = run.Own()
	}
	if err != nil {
		return nil, nil, err
	}
	replaced, _ := owner.Subscribe(replaceRunner)
	return &agent.Crew{Run: run, Bell: owner.Bell, Adopt: tmux.Ambient().Socket}, replaced, nil
}

// guestClock records whether the effect is held, waiting for a person or for a set
// time. The caller is told, so that the wait does not count towards its timeouts.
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

// serveEffect does one effect for another host. If the link drops, the process exits
// and leaves the agent or command running, for the next request to rejoin.
func serveEffect(home state.Home, in *json.Decoder, out *json.Encoder) error {
	var req effectRequest
	if err := in.Decode(&req); err != nil {
		return err
	}
	req.Effect = strings.TrimSuffix(req.Effect, exacting)
	crew, replaced, err := ownGuest(home, req.Guest)
	if err == nil {
		err = state.Activities.Write(crew.Run.File, req.Step, state.Activity{Step: req.Step, Title: req.Effect, Since: time.Now()})
	}
	if err != nil {
		return out.Encode(linkMessage{Done: true, Error: err.Error(), Fault: true})
	}
	go func() { // in a goroutine, since the loop below may be blocked writing to a dead link
		<-replaced
		os.Exit(1)
	}()
	w := &World{Crew: crew}
	crew.Prices = req.Turn.Prices
	All(w)
	do, known := w.remoteEffects.Load(req.Effect)
	if !known {
		return out.Encode(linkMessage{Done: true, Error: "its rkflow has no step " + req.Effect + ": install the same release on both"})
	}

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if req.Stop {
		stop()
	}
	dropped, done := make(chan struct{}), make(chan linkMessage, 1)
	go func() {
		readCaller(in, crew.Run, stop)
		close(dropped)
	}()
	clock := &guestClock{bell: crew.Bell}
	req.Turn.Desk = &desk.Desk{Run: crew.Run, Bell: crew.Bell, Clock: clock, Step: req.Step, Address: req.Address, Resumed: req.Resumed}
	go func() {
		result, err := do.(remoteEffect)(ctx, req.Turn, req.Args)
		data, unwritable := json.Marshal(result)
		s := linkMessage{Done: true, Result: data}
		if err = errors.Join(err, unwritable); err != nil {
			s.Error, s.Fault = err.Error(), isFault(err)
		}
		done <- s
	}()

	rung, _ := crew.Bell.Subscribe(state.Logged)
	r := reporter{run: crew.Run, out: out, logged: req.Logged, step: req.Step}
	for {
		select {
		case <-dropped:
			os.Exit(1) // returning would stop the effect
		case s := <-done:
			summary, _ := crew.Run.Summary()
			s.Tokens, s.Usage = summary.Tokens, &summary.Usage
			return errors.Join(r.report(false), state.Activities.Remove(crew.Run.File, req.Step), out.Encode(s))
		case <-rung:
		case <-state.Recheck():
			_ = crew.Meter() // the turn's end reads again
		}
		if r.report(clock.held.Load()) != nil {
			os.Exit(1)
		}
	}
}

// readCaller applies the caller's answers, and its request to stop, until the link drops.
func readCaller(in *json.Decoder, run *state.Run, stop func()) {
	for {
		var s linkMessage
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

// reporter tells the caller what a guest's log and desk show.
type reporter struct {
	run    *state.Run
	out    *json.Encoder
	step   string
	logged uint64
	last   string
}

// report sends new log entries, and the desk's status if it has changed. A pending question
// is sent only while the effect is held, since one left by an earlier request may be out of date.
func (r *reporter) report(held bool) (err error) {
	var unsent error
	r.logged, err = r.run.ReadLog(r.logged, func(e state.Entry) {
		if e.Kind == state.Decided || e.Kind == state.AgentChanged || e.Kind == state.Prompted || e.Incident != "" {
			unsent = errors.Join(unsent, r.out.Encode(linkMessage{Entry: &e}))
		}
	})
	now, stale := deskStatus{Held: held}, false
	message := linkMessage{Status: &now}
	err = errors.Join(err, unsent, r.run.View(func(tx *state.Tx) error {
		message.Usage = new(state.SummaryIn(tx).Usage)
		activity, _ := state.Activities.Get(tx, r.step)
		if now.Why = activity.Why; len(state.Pending(tx)) > 0 {
			now.Question, stale = &state.Pending(tx)[0], !held
		}
		return nil
	}))
	if data, _ := json.Marshal(message); err == nil && !stale && string(data) != r.last {
		r.last, err = string(data), r.out.Encode(message)
	}
	return err
}
