package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/rkflow/rkflow/workflow"
)

// walk is one pass over a flow.
//
// A replay must take the same turns as the walk that it repeats. Values make
// that so by themselves. What depends on timing is pinned by two rules: the
// reason why a context ends is journalled before the context is ended, and a
// step is replayed if the journal has it, whatever its context says.
type walk struct {
	Config
	store *store
	sched *scheduler
	steps map[string]Step
	env   map[string]any
	trace *trace // set for a replay without effects

	// Both outlast any one step, and a finally needs them after its own context has ended.
	base context.Context //nolint:containedctx // ends when the walk is abandoned
	live context.Context //nolint:containedctx // also ends when the run is cancelled
}

// Run walks the flow to its end, from wherever the journal says that it is. On
// a run that has ended it returns that end.
//
// Ending ctx with the cause [ErrCancelled] cancels the run: the effects in
// flight tear themselves down, and finally runs. A [Limit] fails it.
// Any other cause abandons the walk.
//
// An error means that the walk was abandoned, and can be resumed.
func Run(ctx context.Context, cfg Config) (Outcome, error) {
	base, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	live, cancel := context.WithCancelCause(base)
	defer cancel(nil)
	w, err := newWalk(base, live, cfg, newStore(cfg.Journal))
	if err != nil {
		abandon(err)
		return Outcome{}, err
	}
	w.store.onError = func(error) { abandon(ErrAbandoned) }

	var result Outcome
	run := w.store.get(runKey)
	if run.End != nil {
		err = json.Unmarshal(run.End.Result, &result)
		return result, cmp.Or(w.store.close(ErrAbandoned), err)
	}
	interrupt := func() {
		cause, stop := context.Cause(ctx), &failure{Message: ErrCancelled.Error(), Kind: kindCancelled, Caught: true}
		if errors.As(cause, new(Limit)) {
			stop = &failure{Message: cause.Error(), Kind: kindStopped, Brief: errors.Is(cause, ErrRewinding)}
		} else if !errors.Is(cause, ErrCancelled) {
			w.abandon(cause)
			return
		}
		w.store.update(runKey, func(r *record) { r.Stop = stop })
		_ = w.store.flush() // an error abandons the walk
		cancel(stop)
	}
	if run.Stop != nil {
		cancel(run.Stop)
	}
	if ctx.Err() != nil {
		interrupt()
	} else {
		defer context.AfterFunc(ctx, interrupt)()
	}

	outputs, out := w.top(live)
	result = Outcome{Status: statusOf(out), Outputs: outputs}
	if f := out.failure; f != nil {
		result.Error, result.Step, result.Exhausted = f.Message, f.Step, f.Exhausted
	}
	text, err := workflow.EncodeJSON(result)
	if err != nil {
		w.abandon(err)
	}
	w.store.update(runKey, func(r *record) {
		r.End = &ending{Time: now(), Result: text, Failure: out.failure, Causes: out.causes}
	})
	if err := w.store.close(ErrAbandoned); err != nil {
		return Outcome{}, err
	}
	return result, nil
}

func newWalk(base, live context.Context, cfg Config, s *store) (*walk, error) {
	w := &walk{Config: cfg, store: s, steps: map[string]Step{}, base: base, live: live}
	w.sched = newScheduler(s, cfg.OnBlocked)
	for _, step := range cfg.Steps {
		w.steps[step.Verb] = step
	}
	for _, flow := range cfg.Flow.Flows() {
		for step := range flow.AllSteps() {
			if _, ok := w.steps[step.Verb]; !ok && step.IsEffect() && !s.dry {
				return nil, errOtherSpecs(step.Verb)
			}
		}
	}
	var err error
	if w.Inputs, err = cfg.Flow.Complete(cfg.Inputs); err != nil {
		return nil, fmt.Errorf("the run's inputs do not fit: %w", err)
	}
	return w, nil
}

// abandon gives the walk up. From here on nothing is journalled and no effect starts.
func (w *walk) abandon(err error) { _ = w.store.close(err) } // Run returns the first error

func (w *walk) top(ctx context.Context) (json.RawMessage, outcome) {
	w.readEnv()
	f := frame{
		flow:  &flowRun{Flow: w.Flow, dir: w.Dir},
		task:  w.sched.root,
		stall: workflow.DefaultStall,
	}
	var outputs map[string]any
	var out outcome
	if w.Worktree != nil {
		var tree Worktree
		tree, out = w.openWorktree(ctx, *w.Worktree)
		f.flow.dir = tree.Dir
	}
	if out.failure == nil {
		outputs, out = w.flow(ctx, f, w.Inputs)
	} else if out.stopped() && out.failure.Kind != kindCancelled { // by a limit, which is a failure
		out.failure.Stopped = false
	}
	text := []byte{'{'}
	for i, b := range w.Flow.Outputs {
		entry, err := workflow.EncodeJSON(map[string]any{b.Name: outputs[b.Name]})
		if err != nil {
			w.abandon(err)
			break
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, entry[1:len(entry)-1]...)
	}
	return append(text, '}'), out
}

// readEnv gives each variable the value that it had when the run first needed it.
func (w *walk) readEnv() {
	set, unset := w.Flow.Env(w.Env)
	known := map[string][]byte{}
	for name, value := range set {
		known[name] = append([]byte{}, value...)
	}
	for _, name := range unset {
		known[name] = nil
	}
	journalled := w.store.get(envKey).Env
	if maps.Copy(known, journalled); len(known) > len(journalled) {
		w.store.update(envKey, func(r *record) { r.Env = known })
	}
	w.env = map[string]any{}
	for name, value := range known {
		if value != nil {
			w.env[name] = string(value)
		}
	}
}

func statusOf(out outcome) Status {
	switch {
	case out.failure == nil:
		return Done
	case out.stopped():
		return Cancelled
	}
	return Failed
}
