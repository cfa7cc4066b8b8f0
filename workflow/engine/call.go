package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

// Call is one attempt of an effect step. It is valid until the step's function returns.
type Call struct {
	walk    *walk
	attempt *attempt
	hold    func(person bool) (release func())

	mu       sync.Mutex
	effects  int
	releases []func()
}

// call runs an effect step's function.
func (w *walk) call(ctx context.Context, a *attempt) (json.RawMessage, outcome) {
	if a.err != nil {
		return nil, failed(a.path, a.err)
	}
	if w.base.Err() != nil {
		return nil, stopped(w.base)
	}
	options, err := a.step.Options(a.scope)
	if err != nil {
		return nil, failed(a.path, err)
	}
	c := &Call{walk: w, attempt: a, hold: func(person bool) func() { return w.hold(ctx, a.frame, person) }}
	result, err := w.steps[a.step.Verb].run(ctx, c, options)
	if isAbort(err) {
		w.abandon(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, release := range c.releases {
		release()
	}
	text, encodeErr := workflow.EncodeJSON(result)
	if err = errors.Join(err, encodeErr); err == nil {
		return text, outcome{}
	}
	f := failureOf(ctx, err)
	f.Step = a.path
	return text, outcome{failure: f}
}

// hold stops the clocks round f, and tells the scheduler what its task waits for.
func (w *walk) hold(ctx context.Context, f frame, person bool) (release func()) {
	restart := f.clock.hold(nil)
	if f.clock != nil {
		_ = w.store.flush() // an error abandons the walk
	}
	resume := w.sched.hold(ctx, f.task, person)
	return sync.OnceFunc(func() {
		resume()
		restart()
	})
}

// Path is the step's place in the run, such as rounds[2].review. A step without
// an id has its verb and a number, as in run-2. Rounds count from 1 and items
// from 0; a second attempt of an enclosing step is marked ~2.
func (c *Call) Path() string { return c.attempt.path }

// Dir is the run's directory, or that of the worktree that the step is in.
func (c *Call) Dir() string { return c.attempt.flow.dir }

// Attempt counts from 1, and rises with each retry and each [Reopen].
func (c *Call) Attempt() int { return c.attempt.number }

// Agent resolves the name of an agent, as the step's options give it.
func (c *Call) Agent(name string) (AgentRef, error) { return c.walk.agent(c.attempt.frame, name) }

// Stall is how long the step may show no sign of life before a person is told.
func (c *Call) Stall() time.Duration { return c.attempt.stall }

// Timeout is the step's own timeout, or 0. A step whose timeout must run during
// its hold counts it from [Effect.Started].
func (c *Call) Timeout() time.Duration { return c.attempt.timeout }

// HoldForPerson says that the step waits for a person, until release is called.
// The timeouts of the step and of those that enclose it stand still, even while
// no runner is alive, and its item's concurrency slot is free.
//
// Call it once the question is stored and has no answer yet, since
// [Config.OnBlocked] may be called from it. Call it inside [Do], so that a
// resumed effect holds again.
func (c *Call) HoldForPerson() (release func()) { return c.remember(c.hold(true)) }

// HoldForTime is HoldForPerson for a wait that ends by itself, such as a usage
// limit. It never counts as blocked.
func (c *Call) HoldForTime() (release func()) { return c.remember(c.hold(false)) }

func (c *Call) remember(release func()) func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.releases = append(c.releases, release)
	return release
}

// Use waits until no other step uses the agent. The step's own timeout stands
// still meanwhile. A resumed step that had the agent gets it at once, even if ctx is done.
func (c *Call) Use(ctx context.Context, ref AgentRef) (release func(), err error) {
	a, sched := c.attempt, c.walk.sched
	if lock, queued := sched.takeAgent(ctx, a.task, ref.Name, a.name()); queued != nil {
		if a.clock != nil && a.clock.key == a.key {
			defer a.clock.hold(a.clock.outer)()
		}
		if !sched.await(ctx, queued, &lock.queue) {
			return func() {}, context.Cause(ctx)
		}
	}
	return sync.OnceFunc(func() { sched.releaseAgent(ref.Name, a.name()) }), nil
}

// Earlier returns the addresses of the effects that the step's earlier attempts
// started, oldest first. Attempts from before an edit of its options are left
// out, as what they did is not what the step now asks for, and so are those that were rewound.
func (c *Call) Earlier() []string {
	var addresses []string
	a, store := c.attempt, c.walk.store
	for number := 1; number < a.number; number++ {
		name := attemptName(a.path, number)
		if r := store.get(stepKey + name); r.Written != a.record.Written || r.End != nil && r.End.Rewound {
			continue
		}
		for n := 1; ; n++ {
			r := store.get(effectKey + address(name, n))
			if r.exists() {
				addresses = append(addresses, address(name, n))
			} else if r.End == nil {
				break
			}
		}
	}
	return addresses
}

func address(attempt string, n int) string { return attempt + "." + strconv.Itoa(n) }

// Effect is one act on the world.
type Effect struct {
	Address string    // unique within the run: path@attempt.number
	Started time.Time // when its intent was journalled
	Resumed bool      // an earlier runner journalled the intent
}

// Do carries out an effect once. It journals the intent, calls act, and
// journals what act returns; after a crash in between, act is called again with
// the same address, even if ctx is done. With a done ctx no new effect starts.
//
// The value and the error come back as the journal has them, so that every walk
// sees the same. The error keeps its text, and of its identity only
// [ErrTimeout], [ErrCancelled] and [ErrStopped].
func Do[T any](ctx context.Context, c *Call, act func(e Effect) (T, error)) (T, error) {
	c.mu.Lock()
	c.effects++
	at := address(c.attempt.name(), c.effects)
	c.mu.Unlock()
	value, end := effect(ctx, c.walk, at, act)
	switch {
	case end == nil:
		return value, ErrAbandoned
	case end.Failure != nil:
		return value, end.Failure
	}
	return value, nil
}

// effect is Do at a given address. The ending is nil if the walk is abandoned.
func effect[T any](ctx context.Context, w *walk, at string, act func(Effect) (T, error)) (value T, end *ending) {
	key := effectKey + at
	r := w.store.get(key)
	if end = r.End; end == nil {
		var result T
		err := context.Cause(ctx)
		if resumed := r.exists(); resumed || err == nil {
			if !resumed {
				r = w.store.begin(key)
			}
			if w.store.flush() != nil || w.base.Err() != nil {
				return value, nil
			}
			result, err = act(Effect{Address: at, Started: r.Started, Resumed: resumed})
		}
		text, encodeErr := workflow.EncodeJSON(result)
		if isAbort(err) || encodeErr != nil {
			w.abandon(errors.Join(err, encodeErr))
		}
		end = &ending{Time: now(), Result: text, Failure: failureOf(ctx, err), Whole: true}
		if end.Failure != nil {
			end.Failure.Stopped = ctx.Err() != nil
		}
		w.store.update(key, func(r *record) { r.End = end })
		if w.store.flush() != nil {
			return value, nil
		}
	}
	if err := json.Unmarshal(end.Result, &value); err != nil {
		w.abandon(fmt.Errorf("the result of the effect %s cannot be read: %w", at, err))
		return value, nil
	}
	return value, end
}

// hostEffect is an effect of the control step at path. One that Reopen has
// voided is followed by another, at a new address.
func hostEffect[T any](ctx context.Context, w *walk, path, name string, act func(ctx context.Context, address string) (T, error)) (T, outcome) {
	for n := 1; ; n++ {
		at := address(path+"@"+name, n)
		key := effectKey + at
		r := w.store.get(key)
		if r.End != nil && r.End.Void {
			continue
		}
		if r.exists() {
			w.trace.visit(key, visit{path: path})
		}
		value, end := effect(ctx, w, at, func(Effect) (T, error) { return act(ctx, at) })
		switch {
		case end == nil:
			return value, stopped(w.base)
		case end.Failure == nil:
			return value, outcome{}
		case end.Failure.Stopped && ctx.Err() != nil:
			return value, outcome{failure: stopped(ctx).failure, causes: []string{key}}
		}
		f := *end.Failure
		f.Step, f.Stopped = path, false
		return value, outcome{failure: &f, causes: []string{key}}
	}
}
