package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

// attempt is one go at a step.
type attempt struct {
	frame
	settings
	step       *workflow.Step
	path       string
	number     int
	key        string
	record     record         // as it was when the attempt was reached
	result     map[string]any // what expressions will see
	keepsGoing bool           // it is an each whose failure waits
	closed     bool           // it has ended its agents or its worktree, so a resume cannot carry on inside it
}

// settings are the keys that any step takes.
type settings struct {
	timeout, delay time.Duration
	retries        int
	check          bool
	err            error // in working them or the if out
}

func (a *attempt) name() string { return attemptName(a.path, a.number) }

// inner returns the frame for the steps inside the attempt.
func (a *attempt) inner() frame {
	f := a.inside(numbered(a.path, a.number))
	f.parent = a.path
	return f
}

func (f frame) event(kind EventKind, s *workflow.Step, path string) Event {
	return Event{Kind: kind, Time: now(), Path: path, Parent: f.parent, Verb: s.Verb, Title: s.TitleIn(f.scope), Pos: s.Pos, Site: s.Site}
}

// step runs a step with its if, retry and check.
func (w *walk) step(ctx context.Context, f frame, s *workflow.Step) outcome {
	path, wanted := f.prefix+s.Segment, true
	var set settings
	if s.If != nil {
		wanted, set.err = s.If.Test(f.scope)
	}
	if !wanted && set.err == nil {
		return w.mark(ctx, f, skipKey+path, path, func() Event { return f.event(StepSkipped, s, path) })
	}
	set.read(&f, s)

	var out outcome
	var ended time.Time
	for number, failures := 1, 0; ; number++ {
		a := &attempt{frame: f, settings: set, step: s, path: path, number: number, result: s.Unrun()}
		a.key = stepKey + a.name()
		if a.record = w.store.get(a.key); a.record.End != nil && a.record.End.Void {
			w.trace.voided(s)
			failures = 0
			continue
		}
		if !a.record.exists() {
			if failures > 0 && !w.SkipDelays {
				w.sleep(ctx, min(time.Until(ended.Add(set.delay)), set.delay))
			}
			if !w.admit(ctx, f) {
				return outcome{failure: stopped(ctx).failure, causes: out.causes, found: out.found}
			}
		}
		a.caught = f.caught || !set.check || failures < set.retries
		out, ended = w.attempt(ctx, a)
		out.attempt, out.waits = a.key, a.keepsGoing && !out.stopped()
		if out.failure == nil || out.stopped() {
			return out
		}
		if failures++; failures > set.retries && !w.store.get(stepKey+attemptName(path, number+1)).exists() {
			break
		}
	}
	if !set.check {
		return outcome{found: out.found, attempt: out.attempt}
	}
	return out
}

func (set *settings) read(f *frame, s *workflow.Step) {
	var errs [5]error
	set.check, errs[0] = s.Check.Bool(f.scope, "check", true)
	set.timeout, errs[1] = s.Timeout.Duration(f.scope, "timeout", 0)
	set.retries, errs[2] = s.RetryCount.Int(f.scope, "retry", 0)
	set.delay, errs[3] = s.RetryDelay.Duration(f.scope, "delay", 0)
	f.stall, errs[4] = s.Stall.Duration(f.scope, "stall", f.stall)
	if set.err = cmp.Or(set.err, cmp.Or(errs[:]...)); set.err != nil {
		set.retries = 0 // it would go wrong in the same way
	}
}

func (w *walk) sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// mark journals a skip or the start of a round, unless ctx is done first.
func (w *walk) mark(ctx context.Context, f frame, key, path string, event func() Event) outcome {
	if !w.store.get(key).exists() {
		if !w.admit(ctx, f) {
			return stopped(ctx)
		}
		w.store.begin(key, event())
	}
	w.trace.visit(key, visit{path: path})
	return outcome{}
}

// admit waits until something new may start, and reports false if ctx ends first.
func (w *walk) admit(ctx context.Context, f frame) bool {
	if ctx.Err() == nil {
		w.sched.takeSlots(ctx, f)
		w.checkpoint(ctx, f)
	}
	return ctx.Err() == nil
}

// checkpoint waits while the run is paused. A cancelled run does not pause, and a pause stops the clocks.
func (w *walk) checkpoint(ctx context.Context, f frame) {
	if ctx.Err() != nil || w.live.Err() != nil {
		return
	}
	if f.inFinally {
		ctx = w.live //nolint:contextcheck // a finally's own context does not end with a cancel
	}
	if f.clock != nil {
		held := make(chan func(), 1)
		slow := time.AfterFunc(100*time.Millisecond, func() { held <- f.clock.hold(nil) })
		defer func() {
			if !slow.Stop() {
				(<-held)()
			}
		}()
	}
	if err := w.Host.Checkpoint(ctx); err != nil && ctx.Err() == nil {
		w.abandon(err)
	}
}

// attempt carries an attempt out or replays it, publishes its result, and says when it ended.
func (w *walk) attempt(ctx context.Context, a *attempt) (outcome, time.Time) {
	s := a.step
	started := Event{}
	if a.record.End == nil {
		started = a.event(StepStarted, s, a.path)
		started.Attempt = a.number
	}
	if !a.record.exists() {
		a.record = w.store.update(a.key, func(r *record) {
			if r.Started, r.Written = started.Time, writtenHash(s); a.timeout > 0 {
				r.Deadline = r.Started.Add(a.timeout)
			}
		}, started)
	}
	w.trace.attempt(a)

	var out outcome
	end := a.record.End
	switch {
	case end == nil:
		end, out = w.carryOut(ctx, a)
		ended := started
		ended.Kind, ended.Time, ended.Elapsed = StepEnded, end.Time, end.Time.Sub(a.record.Started)
		if ended.OK, ended.Result = end.Failure == nil, clip(end.Result); !ended.OK {
			ended.Error = cut(end.Failure.Message, longText)
		}
		w.store.update(a.key, func(r *record) { r.End = end }, ended)
		w.sched.releaseAgents(a.name())
	case !s.IsEffect():
		out = w.replay(ctx, a.key, end, func(ctx context.Context) outcome { return w.control(ctx, a) })
	}
	a.publish(w, end)
	if s.IsEffect() {
		out.found = findingOf(s, a.result)
	}
	return end.outcome(a.key, out.found), end.Time
}

func (a *attempt) publish(w *walk, end *ending) {
	if a.step.IsEffect() {
		var err error
		if a.result, err = a.step.DecodeResult(end.Result); err != nil {
			w.abandon(fmt.Errorf("the result of %s cannot be read: %w", a.path, err))
		}
	}
	a.result["ran"], a.result["ok"], a.result["error"] = true, end.Failure == nil, ""
	if end.Failure != nil {
		a.result["error"] = end.Failure.Message
	}
	if a.step.ID != "" {
		a.group("steps")[a.step.ID] = a.result
	}
}

// carryOut runs an attempt that has not ended, under its timeout.
func (w *walk) carryOut(outer context.Context, a *attempt) (*ending, outcome) {
	ctx, stop := w.startClock(outer, a)
	defer stop()
	end := &ending{Whole: a.step.IsEffect() || a.err != nil}
	var out outcome
	if a.step.IsEffect() {
		end.Result, out = w.call(ctx, a)
	} else {
		out = w.control(ctx, a)
		end.Whole = end.Whole || a.closed
	}
	switch {
	case out.failure == nil:
	case outer.Err() != nil && (out.stopped() || a.step.IsEffect()):
		out.failure = stopped(outer).failure
	case ctx.Err() != nil && (out.stopped() || a.step.IsEffect()):
		message := timedOut(a.timeout)
		if own := out.failure.Message; a.step.IsEffect() && strings.Contains(own, ErrTimeout.Error()) {
			message = own
		} else if a.step.IsEffect() {
			message += ": " + own
		}
		out.failure = &failure{Message: message, Kind: kindTimeout, Step: a.path}
	}
	end.Time, end.Failure, end.Jump, end.Causes = now(), out.failure, out.jump, out.causes
	return end, out
}

func writtenHash(s *workflow.Step) string {
	if !s.IsEffect() {
		return ""
	}
	return hashOf(fmt.Appendf(nil, "%s %q", s.Verb, s.Written()))
}
