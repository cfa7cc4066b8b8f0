package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// This file is the calling side of an effect on another host; remote_serve.go is
// the serving side. `rkflow remote` runs the same code there, in a guest run: a run
// with no flow, which holds one agent or command. An effect is idempotent by its
// address, so after a dropped link the request is made again, as after a killed runner.

// stopTimeout is how long a timeout or a cancel waits for a host that cannot be reached.
const stopTimeout = 15 * time.Second

// portable makes a function that does an effect on the host of its turn's agent.
// A and T travel as JSON.
func portable[A, T any](w *World, name string, do func(context.Context, agent.Turn, A) (T, error)) func(context.Context, agent.Turn, A) (T, error) {
	if w != nil {
		w.remoteEffects.Store(name, remoteEffect(func(ctx context.Context, t agent.Turn, data json.RawMessage) (any, error) {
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
			data, err = w.runRemote(ctx, t, effectRequest{Effect: name + needs(t.Agent), Args: data})
		}
		if data != nil {
			err = errors.Join(err, json.Unmarshal(data, &result))
		}
		return result, err
	}
}

// exacting ends the name of an effect whose agent an older rkflow would start with no sandbox, or
// on another account. That one knows no effect of such a name, and so refuses it.
const exacting = " with a sandbox or a profile"

func needs(a agent.Spec) string {
	if a.Sandbox || len(a.Profiles) > 0 {
		return exacting
	}
	return ""
}

// remoteEffect is an effect that another host can request, with its arguments as JSON.
type remoteEffect func(context.Context, agent.Turn, json.RawMessage) (any, error)

// guestLock admits one effect at a time to a guest run, since a run has one runner.
type guestLock struct {
	held   chan struct{} // has an element while an effect holds the lock
	wanted chan struct{} // a waiter sends here, to ask a holder that yields to let go
}

var errYield = errors.New("another step wants the agent")

// yields reports whether an effect gives up the guest's lock when another wants it.
// An await does, since it may be waiting for the result of that other effect.
func (req effectRequest) yields() bool { return strings.TrimSuffix(req.Effect, exacting) == "await" }

// acquire takes the lock, or reports false once ctx ends. An effect that yields does
// not ask the holder to let go, or two awaits would displace each other for ever.
func (l *guestLock) acquire(ctx context.Context, yields bool) bool {
	wanted := l.wanted
	if yields {
		wanted = nil
	}
	for {
		select {
		case l.held <- struct{}{}:
			return true
		case wanted <- struct{}{}:
		case <-ctx.Done():
			return false
		}
	}
}

// runRemote runs an effect on another host, and reconnects each time the link drops.
func (w *World) runRemote(ctx context.Context, t agent.Turn, req effectRequest) (json.RawMessage, error) {
	key := cmp.Or(t.Agent.Name, t.Desk.Address)
	found, _ := w.guestLocks.LoadOrStore(key, &guestLock{make(chan struct{}, 1), make(chan struct{})})
	lock := found.(*guestLock)

	req.Turn, req.Step, req.Address, req.Resumed = t, t.Desk.Step, t.Desk.Address, t.Desk.Resumed
	req.Turn.Agent.Host = ""
	limit, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopTimeout, cancel) })()
	for start := time.Now(); ; req.Resumed = true {
		if !lock.acquire(limit, req.yields()) {
			return nil, context.Cause(ctx)
		}
		guest, err := Guests.Change(w.Crew.Run.File, key, func(g *Guest) {
			if g.ID == "" {
				*g = Guest{Host: t.Agent.Host, ID: fmt.Sprintf("%.16s-%.8s", w.Crew.Run.ID, mux.Token()), Agent: t.Agent.Name}
			}
		})
		if err != nil {
			<-lock.held
			return nil, err
		}
		req.Guest, req.Logged, req.Stop = guest.ID, guest.Logged, ctx.Err() != nil
		link, err := mux.Remote(guest.Host).Open(limit, "effect")
		var result json.RawMessage
		if link != nil {
			guest.Reached = true
			result, err = w.requestOverLink(ctx, link, t, key, req, lock)
			link.Close()
		}
		switch <-lock.held; {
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

// requestOverLink sends the request over one link and waits for its result. Meanwhile it
// shows the other host's questions at this run's desk, and sends the answers back.
func (w *World) requestOverLink(ctx context.Context, link *ssh.Link, t agent.Turn, key string, req effectRequest, lock *guestLock) (json.RawMessage, error) {
	if _, err := Guests.Change(w.Crew.Run.File, key, func(g *Guest) { g.Reached = true }); err != nil {
		return nil, err
	}
	if err := link.Send(req); err != nil {
		return nil, err
	}
	messages, dropped, returned := make(chan linkMessage), make(chan error, 1), make(chan struct{})
	defer close(returned)
	go func() {
		for {
			var s linkMessage
			if err := link.Receive(&s); err != nil {
				dropped <- err
				return
			}
			select {
			case messages <- s:
			case <-returned:
				return
			}
		}
	}()
	rung, stop := w.Crew.Bell.Subscribe(state.Answered)
	defer stop()

	var shown *deskStatus
	var wanted <-chan struct{}
	if req.yields() {
		wanted = lock.wanted
	}
	for cancelled := ctx.Done(); ; {
		var err error
		select {
		case s := <-messages:
			if err = w.relay(key, t, s); s.Done && err == nil {
				return s.Result, s.err(ctx, t.Agent.Host)
			} else if s.Status != nil {
				shown = s.Status
			} else if !s.Done && s.Entry == nil { // from an rkflow that does not know the operation
				return nil, fmt.Errorf("on %s: %s", t.Agent.Host, s.Error)
			}
		case err = <-dropped:
		case <-wanted:
			err = errYield
		case <-cancelled:
			if cancelled = nil; errors.Is(context.Cause(ctx), agent.ErrLeft) {
				return nil, agent.ErrLeft
			}
			err = link.Send(linkMessage{Stop: true})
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

func (s linkMessage) err(ctx context.Context, host string) error {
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

// relay copies a guest's log entry, and its counts of tokens, into the run.
func (w *World) relay(key string, t agent.Turn, s linkMessage) error {
	if s.Entry == nil && s.Tokens == 0 && (s.Usage == nil || *s.Usage == usage.Usage{}) {
		return nil
	}
	defer w.Crew.Bell.Wake(state.Logged)
	return w.Crew.Run.Update(func(tx *state.Tx) error {
		g, _ := Guests.Get(tx, key)
		if s.Tokens > g.Tokens {
			state.Spend(tx, s.Tokens-g.Tokens)
			g.Tokens = s.Tokens
		}
		if s.Usage != nil {
			state.Use(tx, s.Usage.Minus(g.Usage))
			g.Usage = *s.Usage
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

// mirror shows the other host's desk status at the run's own desk, and sends an answer back.
func (s *deskStatus) mirror(t agent.Turn, link *ssh.Link) error {
	switch {
	case s.Question == nil && s.Held:
		return t.Desk.Hold(s.Why)
	case s.Question == nil:
		return t.Desk.Explain(s.Why)
	}
	answer, err := t.Desk.Ask("abroad/"+s.Question.ID, *s.Question) // runs have stored this key
	if answer == nil {
		return err
	}
	to := s.Question.ID
	*s = deskStatus{}
	return link.Send(linkMessage{To: to, Answer: answer})
}
