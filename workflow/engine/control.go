package engine

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"github.com/rkflow/rkflow/workflow"
)

// control runs an attempt of one of the language's own steps. It also runs for
// an attempt that has ended, to rebuild the scope.
func (w *walk) control(ctx context.Context, a *attempt) outcome {
	if a.err != nil {
		return failed(a.path, a.err)
	}
	s := a.step
	if a.number > 1 {
		a.reset([]*workflow.Step{s})
	}
	switch s.Verb {
	case "set":
		return a.set()
	case "do":
		return w.list(ctx, a.inner(), s.Steps)
	case "branch":
		return w.branch(ctx, a)
	case "loop":
		return w.loop(ctx, a)
	case "parallel":
		return w.parallel(ctx, a)
	case "each":
		return w.each(ctx, a)
	case "call":
		return w.callFlow(ctx, a)
	}
	return outcome{jump: s.Verb}
}

func (a *attempt) set() outcome {
	values := map[string]any{}
	for _, b := range a.step.Set {
		var err error
		if values[b.Name], err = b.Value.Eval(a.scope); err != nil {
			return failed(a.path, fmt.Errorf("the variable %s: %w", b.Name, err))
		}
	}
	maps.Copy(a.group("vars"), values)
	return outcome{}
}

// indexed is the path of a round, an item or a case.
func (a *attempt) indexed(i int) string {
	return numbered(a.path, a.number) + "[" + strconv.Itoa(i) + "]"
}

func (w *walk) branch(ctx context.Context, a *attempt) outcome {
	for i, c := range a.step.Cases {
		if c.When != nil {
			if holds, err := c.When.Test(a.scope); err != nil {
				return failed(a.path, err)
			} else if !holds {
				continue
			}
		}
		f := a.inside(a.indexed(i + 1))
		f.parent = a.path
		return w.list(ctx, f, c.Steps)
	}
	return outcome{}
}

// halter returns a context that ends when halt is first called for a failure,
// on this walk or an earlier one.
func (w *walk) halter(ctx context.Context, a *attempt) (halted context.Context, halt func(outcome), done func()) {
	halted, cancel := context.WithCancelCause(ctx)
	if a.record.Halt != nil {
		cancel(a.record.Halt)
	}
	return halted, func(out outcome) {
		if out.failure == nil || halted.Err() != nil {
			return
		}
		stop := &failure{Message: fmt.Sprintf("stopped, because %s failed", out.failure.Step), Kind: kindStopped, Caught: a.caught}
		w.store.update(a.key, func(r *record) { r.Halt = stop })
		_ = w.store.flush() // an error abandons the walk
		cancel(stop)
	}, func() { cancel(nil) }
}

func (w *walk) parallel(ctx context.Context, a *attempt) outcome {
	failFast, err := a.step.FailFast.Bool(a.scope, "fail_fast", false)
	if err != nil {
		return failed(a.path, err)
	}
	ctx, halt, done := w.halter(ctx, a)
	defer done()

	steps := a.step.Steps
	frames, outcomes := make([]frame, len(steps)), make([]outcome, len(steps))
	var group sync.WaitGroup
	for i, t := range w.sched.fork(a.task, len(steps)) {
		frames[i] = a.inner().fork()
		frames[i].task = t
		group.Go(func() {
			defer w.sched.finish(t)
			if outcomes[i] = w.step(ctx, frames[i], steps[i]); failFast {
				halt(outcomes[i])
			}
		})
	}
	group.Wait()
	for i, f := range frames {
		for s := range named(steps[i : i+1]) {
			a.group("steps")[s.ID] = f.group("steps")[s.ID]
		}
	}
	return combine(outcomes)
}
