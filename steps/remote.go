package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// An effect on another host is the same code, run there by `rkflow remote` in a
// guest run: a run with no flow, which holds one agent or command. An effect is
// idempotent by its address, so a dropped link is like a killed runner: the
// request is simply made again.

// stopPatience is how long a timeout or a cancel waits for a host that cannot be reached.
const stopPatience = 15 * time.Second

// portable makes a function that does an effect on the host of its turn's agent.
// A and T travel as JSON.
func portable[A, T any](w *World, name string, do func(context.Context, agent.Turn, A) (T, error)) func(context.Context, agent.Turn, A) (T, error) {
	if w != nil {
		w.acts.Store(name, act(func(ctx context.Context, t agent.Turn, data json.RawMessage) (any, error) {
			var a A
			if err := json.Unmarshal(data, &a); err != nil {
				return nil, err
			}
			return do(ctx, t, a)
		}))
	}
	return func(ctx context.Context, t agent.Turn, a A) (result T, err error) {
		if t.Agent.Host == "" {
			return do(ctx, t, a)
		}
		data, err := json.Marshal(a)
		if err == nil {
			data, err = w.abroad(ctx, t, visit{Act: name, Args: data})
		}
		if data != nil {
			err = errors.Join(err, json.Unmarshal(data, &result))
		}
		return result, err
	}
}

type act func(context.Context, agent.Turn, json.RawMessage) (any, error)

// door lets one effect at a time in to a guest, which has one runner.
type door struct{ inside, knock chan struct{} }

var errYield = errors.New("another step wants the agent")

// yields reports whether an effect steps out for another: an await may be waiting for just that one.
func (v visit) yields() bool { return v.Act == "await" }

func (d *door) enter(ctx context.Context, quietly bool) bool {
	knock := d.knock
	if quietly {
		knock = nil
	}
	for {
		select {
		case d.inside <- struct{}{}:
			return true
		case knock <- struct{}{}:
		case <-ctx.Done():
			return false
		}
	}
}

// abroad sees an effect through on another host, over as many links as it takes.
func (w *World) abroad(ctx context.Context, t agent.Turn, v visit) (json.RawMessage, error) {
	key := cmp.Or(t.Agent.Name, t.Desk.Address)
	found, _ := w.visiting.LoadOrStore(key, &door{make(chan struct{}, 1), make(chan struct{})})
	d := found.(*door)

	v.Turn, v.Step, v.Address, v.Resumed = t, t.Desk.Step, t.Desk.Address, t.Desk.Resumed
	v.Turn.Agent.Host = ""
	limit, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopPatience, cancel) })()
	for start := time.Now(); ; v.Resumed = true {
		if !d.enter(limit, v.yields()) {
			return nil, context.Cause(ctx)
		}
		guest, err := Guests.Change(w.Crew.Run.File, key, func(g *Guest) {
			if g.ID == "" {
				*g = Guest{Host: t.Agent.Host, ID: fmt.Sprintf("%.16s-%.8s", w.Crew.Run.ID, mux.Token()), Agent: t.Agent.Name}
			}
		})
		if err != nil {
			<-d.inside
			return nil, err
		}
		v.Guest, v.Logged, v.Stop = guest.ID, guest.Logged, ctx.Err() != nil
		link, err := mux.Remote(guest.Host).Open(limit, "effect")
		var result json.RawMessage
		if link != nil {
			guest.Reached = true
			result, err = w.attend(ctx, link, t, key, v, d)
			link.Close()
		}
		switch <-d.inside; {
		case errors.Is(context.Cause(ctx), agent.ErrLeft):
			return nil, agent.ErrLeft
		case errors.Is(err, errYield):
			continue
		case !errors.Is(err, ssh.ErrLink):
			return result, errors.Join(err, t.Desk.Clear())
		case !guest.Reached: // more likely a wrong name or key than a drop
			return nil, err
		case limit.Err() != nil:
			return nil, errors.Join(fmt.Errorf("%w, and what runs on %s could not be stopped", context.Cause(ctx), guest.Host), t.Desk.Clear())
		}
		if err := t.Desk.Hold("the link to " + guest.Host + " is down, and is being tried again"); err != nil {
			return nil, err
		}
		time.Sleep(min(100*time.Millisecond+time.Since(start)/10, 3*time.Second))
	}
}

// attend makes a visit over one link, and stands in for the far end's desk.
func (w *World) attend(ctx context.Context, link *ssh.Link, t agent.Turn, key string, v visit, d *door) (json.RawMessage, error) {
	if _, err := Guests.Change(w.Crew.Run.File, key, func(g *Guest) { g.Reached = true }); err != nil {
		return nil, err
	}
	if err := link.Send(v); err != nil {
		return nil, err
	}
	signals, dropped, leave := make(chan signal), make(chan error, 1), make(chan struct{})
	defer close(leave)
	go func() {
		for {
			var s signal
			if err := link.Receive(&s); err != nil {
				dropped <- err
				return
			}
			select {
			case signals <- s:
			case <-leave:
				return
			}
		}
	}()
	rung, stop := w.Crew.Bell.Subscribe(state.Answered)
	defer stop()

	var shown *standing
	var knock <-chan struct{}
	if v.yields() {
		knock = d.knock
	}
	for over := ctx.Done(); ; {
		var err error
		select {
		case s := <-signals:
			if err = w.relay(key, t, s); s.Done && err == nil {
				return s.Result, s.err(ctx, t.Agent.Host)
			} else if s.Standing != nil {
				shown = s.Standing
			} else if !s.Done && s.Entry == nil { // from an rkflow that does not know the operation
				return nil, fmt.Errorf("on %s: %s", t.Agent.Host, s.Error)
			}
		case err = <-dropped:
		case <-knock:
			err = errYield
		case <-over:
			if over = nil; errors.Is(context.Cause(ctx), agent.ErrLeft) {
				return nil, agent.ErrLeft
			}
			err = link.Send(signal{Stop: true})
		case <-rung:
		case <-state.Recheck():
		}
		if err == nil && shown != nil {
			err = shown.mirror(t, link)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s signal) err(ctx context.Context, host string) error {
	switch {
	case s.Error == "":
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.Fault:
		return &state.Error{Path: "on " + host, Err: errors.New(s.Error)}
	}
	return fmt.Errorf("on %s: %s", host, s.Error)
}

// relay copies a guest's log entry, and its count of tokens, into the run.
func (w *World) relay(key string, t agent.Turn, s signal) error {
	if s.Entry == nil && s.Tokens == 0 {
		return nil
	}
	defer w.Crew.Bell.Wake(state.Logged)
	return w.Crew.Run.Update(func(tx *state.Tx) error {
		g, _ := Guests.Get(tx, key)
		if s.Tokens > g.Tokens {
			state.Spend(tx, s.Tokens-g.Tokens)
			g.Tokens = s.Tokens
		}
		if e := s.Entry; e != nil {
			if g.Logged = e.Seq; e.Kind == state.AgentChanged {
				g.Program, g.Pane = e.Verb, e.Detail
				e.Detail += " on " + t.Agent.Host
			}
			state.Log(tx, *e)
		}
		Guests.Put(tx, key, g)
		return nil
	})
}

// mirror shows at the run's own desk what the far end's shows, and sends an answer back.
func (s *standing) mirror(t agent.Turn, link *ssh.Link) error {
	switch {
	case s.Question == nil && s.Held:
		return t.Desk.Hold(s.Why)
	case s.Question == nil:
		return t.Desk.Explain(s.Why)
	}
	answer, err := t.Desk.Ask("abroad/"+s.Question.ID, *s.Question)
	if answer == nil {
		return err
	}
	to := s.Question.ID
	*s = standing{}
	return link.Send(signal{To: to, Answer: answer})
}
