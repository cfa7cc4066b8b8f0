package engine

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

// flowRun is the top flow, or one call of another.
type flowRun struct {
	*workflow.Flow
	prefix string // of its steps' paths and its agents' names
	dir    string
	lent   map[string]func() (AgentRef, error)
	copies bool     // it has instances of its own of the agents that it is lent
	deny   []string // its callers'
}

// frame is a place in the walk. It is passed by value; the maps of its scope
// are shared until a branch copies them.
type frame struct {
	flow      *flowRun
	scope     workflow.Scope
	prefix    string // of the paths of its steps
	parent    string // the path of what encloses them
	item      string // the path of the innermost item within this flow
	task      *task
	clock     *clock // the innermost timeout
	stall     time.Duration
	caught    bool // an enclosing check or retry keeps a failure from ending the run
	inFinally bool
}

// inside returns the frame for the steps of something at path.
func (f frame) inside(path string) frame {
	f.prefix, f.parent = path+".", path
	return f
}

// with returns a frame whose scope also has name.
func (f frame) with(name string, value any) frame {
	f.scope = maps.Clone(f.scope)
	f.scope[name] = value
	return f
}

func (f frame) group(name string) map[string]any {
	group, _ := f.scope[name].(map[string]any)
	return group
}

// fork returns a frame with its own copy of the steps' results.
func (f frame) fork() frame { return f.with("steps", maps.Clone(f.group("steps"))) }

// reset makes steps unrun.
func (f frame) reset(steps []*workflow.Step) {
	for s := range named(steps) {
		f.group("steps")[s.ID] = s.Unrun()
	}
}

// keeps reports whether agents and worktrees must outlive an outcome: it is
// about to fail the run, and a resume will carry on with them.
func (f frame) keeps(out outcome) bool {
	if out.stopped() {
		return !out.failure.Caught
	}
	return out.failure != nil && !f.caught
}

// named yields the steps with an id that share a scope: all but those inside an each.
func named(steps []*workflow.Step) iter.Seq[*workflow.Step] {
	return func(yield func(*workflow.Step) bool) {
		for queue := [][]*workflow.Step{steps}; len(queue) > 0; queue = queue[1:] {
			for _, s := range queue[0] {
				if s.ID != "" && !yield(s) {
					return
				}
				if s.Each == nil && s.Steps != nil {
					queue = append(queue, s.Steps)
				}
				for _, c := range s.Cases {
					queue = append(queue, c.Steps)
				}
			}
		}
	}
}

// flow runs a flow's steps and its finally, and works out its outputs.
func (w *walk) flow(ctx context.Context, f frame, inputs workflow.Inputs) (map[string]any, outcome) {
	f.scope = workflow.Scope{
		"inputs": map[string]any(inputs), "vars": map[string]any{}, "steps": map[string]any{},
		"run": map[string]any{"id": w.RunID, "dir": f.flow.dir}, "env": w.env,
	}
	f.reset(f.flow.Steps)
	f.reset(f.flow.Finally)
	err := f.start()

	key := bodyKey + f.prefix
	out := w.settle(ctx, key, func(ctx context.Context) outcome {
		if err != nil {
			return failed(f.parent, err)
		}
		out := w.list(ctx, f, f.flow.Steps)
		if f.prefix == "" && w.trace == nil && w.live.Err() != nil {
			if stop := stopped(w.live).failure; stop.Kind == kindCancelled {
				out.failure = stop
			} else if out.stopped() { // by a limit
				stop.Stopped, stop.Step = false, out.failure.Step
				out.failure = stop
			}
		}
		return out
	})

	last := f.ended(out)
	last.prefix, last.inFinally = f.prefix+numbered("finally", w.store.get(key).Generation+1)+".", true
	finally := f.flow.Finally
	if out.failure != nil && out.failure.Brief {
		finally = nil
	}
	if cleanup := w.list(w.base, last, finally); out.failure == nil { //nolint:contextcheck // finally outlives ctx
		out.failure, out.causes = cleanup.failure, cleanup.causes
	} else if cleanup.failure != nil {
		both := *out.failure
		both.Message += fmt.Sprintf("; then %s failed too: %s", cleanup.failure.Step, cleanup.failure)
		out.failure = &both
	}

	outputs, scope := map[string]any{}, f.ended(out).scope
	for _, b := range f.flow.Outputs {
		if outputs[b.Name], err = b.Value.Eval(scope); err != nil && out.failure == nil {
			out.failure = failed(f.parent, fmt.Errorf("the output %s: %w", b.Name, err)).failure
		}
	}
	return outputs, out
}

// start works out a flow's variables and its stall.
func (f *frame) start() (err error) {
	for _, b := range f.flow.Vars {
		if f.group("vars")[b.Name], err = b.Value.Eval(f.scope); err != nil {
			return fmt.Errorf("the variable %s: %w", b.Name, err)
		}
	}
	f.stall, err = f.flow.Stall.Duration(f.scope, "stall", f.stall)
	return err
}

// ended returns a frame that knows run.status and run.error.
func (f frame) ended(out outcome) frame {
	run := maps.Clone(f.group("run"))
	run["status"], run["error"] = string(statusOf(out)), ""
	if out.failure != nil {
		run["error"] = out.failure.Message
	}
	return f.with("run", run)
}

// list runs steps in order. After a failure that waits, a resume has to run the later ones again, so they become its causes too.
func (w *walk) list(ctx context.Context, f frame, steps []*workflow.Step) outcome {
	var out, held outcome
	for _, s := range steps {
		found := out.found
		out = w.step(ctx, f, s)
		if out.found = found.then(out.found); held.failure != nil && out.attempt != "" {
			held.causes = append(held.causes, againKey+out.attempt)
		}
		if out.waits && out.failure != nil {
			held.failure, held.causes = cmp.Or(held.failure, out.failure), append(held.causes, out.causes...)
			out.failure, out.causes = nil, nil
		} else if out.failure != nil || out.jump != "" {
			break
		}
	}
	if out.attempt, out.waits = "", false; held.failure != nil {
		out.failure, out.causes, out.jump = cmp.Or(out.failure, held.failure), held.causes, ""
	}
	return out
}

// settle runs body and journals its outcome. If one is journalled already, that
// one stands, and body runs only to rebuild its scope.
func (w *walk) settle(ctx context.Context, key string, body func(context.Context) outcome) outcome {
	end := w.store.get(key).End
	if end != nil {
		return w.replay(ctx, key, end, body)
	}
	out := body(ctx)
	end = &ending{Time: now(), Failure: out.failure, Jump: out.jump, Causes: out.causes}
	w.store.update(key, func(r *record) { r.End = end })
	return end.outcome(key, out.found)
}

// replay runs the body of something that has ended, with a done context so that nothing new starts.
func (w *walk) replay(ctx context.Context, key string, end *ending, body func(context.Context) outcome) outcome {
	sealed, seal := context.WithCancelCause(ctx)
	seal(ErrStopped)
	out := body(sealed)
	w.trace.replayed(key, out)
	return end.outcome(key, out.found)
}

func (e *ending) outcome(key string, found finding) outcome {
	out := outcome{failure: e.Failure, jump: e.Jump, found: found}
	if e.Failure != nil {
		out.causes = []string{key}
	}
	return out
}
