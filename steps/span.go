package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

func (w *World) workspaces() *workspace.Set {
	w.prepare.Do(func() {
		if w.Workspaces == nil {
			w.Workspaces = workspace.NewSet(w.Crew.Run)
		}
	})
	return w.Workspaces
}

// span is the time in which the changes to a workspace are a step's own. It is noted in the
// workspace and not as effects, so that a step's effects have the same addresses with and without one.
type span struct {
	world  *World
	space  *workspace.Workspace // nil where the run does not tell its work apart
	step   string
	before git.Snapshot
	top    string // of the checkout that before is of, where there is no space
}

// atWork is the idle of a step that cannot tell.
func atWork() (time.Time, error) { return time.Time{}, nil }

// tracked gives the workspace of a step's directory, or nil if the run keeps none there.
func (w *World) tracked(ctx context.Context, c *engine.Call) (*workspace.Workspace, error) {
	if w.Double != nil || !w.workspaces().Scope.Tracks(c.Dir()) || git.Top(c.Dir()) == "" {
		return nil, nil
	}
	return w.workspaces().Open(ctx, c.Dir())
}

// beginSpan begins a step's span. idle is as for [workspace.Workspace.Begin].
func (w *World) beginSpan(ctx context.Context, c *engine.Call, by workspace.Author, idle func() (time.Time, error)) (s span, err error) {
	ctx = context.WithoutCancel(ctx) // a step that is being stopped has still to be joined
	s = span{world: w, step: fmt.Sprint(c.Path(), "@", c.Attempt())}
	if err := w.lostWorktree(c.Dir()); err != nil {
		return s, err
	}
	if s.space, err = w.tracked(ctx, c); s.space != nil {
		s.before, err = s.space.Begin(ctx, s.step, by, idle)
	} else if err == nil && w.Rewindable && git.Top(c.Dir()) != "" {
		if other, unreadable := w.workspaces().Open(ctx, c.Dir()); unreadable == nil {
			s.before, _ = other.Remember(ctx) // without it, a rewind leaves the files as they are
			s.top = other.Top
		}
	}
	return s, w.blameWorkspace(err)
}

// end ends the span of a step that has ended at a time, or with zero just now. It gives the files, and the step's error or its own.
func (s span) end(ctx context.Context, at time.Time, stepErr error) (*git.Snapshot, error) {
	if s.space == nil || errors.Is(stepErr, engine.ErrAbandoned) || git.Top(s.space.Top) != s.space.Top {
		return nil, stepErr
	}
	files, err := s.space.End(context.WithoutCancel(ctx), s.step, at)
	if err = s.world.blameWorkspace(err); err != nil {
		return nil, err
	}
	return &files, stepErr
}

// blameWorkspace keeps a repository that cannot be read from failing a step, which a retry would
// then repeat. It does not hold up a run that is being cancelled.
func (w *World) blameWorkspace(err error) error {
	if err == nil || errors.As(err, new(workspace.Refusal)) {
		return err
	}
	if summary, _ := w.Crew.Run.Summary(); summary.Cancel {
		return nil
	}
	return engine.Abort(err)
}

// beginTurn refuses a checkout that another run holds, and starts to record what an agent changes.
// end takes and gives what span.end does.
func (w *World) beginTurn(ctx context.Context, c *engine.Call, spec agent.Spec) (end func(time.Time, error) error, err error) {
	end = func(_ time.Time, err error) error { return err }
	if w.Double != nil {
		return end, nil
	}
	steady := context.WithoutCancel(ctx)
	space, err := w.tracked(steady, c)
	if space != nil && ctx.Err() == nil && w.workspaces().Scope.Commits(c.Dir()) {
		err = space.Lease(steady)
	}
	if err != nil || spec.Readonly || spec.Host != "" {
		return end, w.blameWorkspace(err)
	}
	s, err := w.beginSpan(ctx, c, workspace.Agent, func() (time.Time, error) {
		idle, since, err := w.Crew.Idle(spec.Name)
		if !idle {
			return time.Time{}, err
		}
		return cmp.Or(since, workspace.Unbegun), err
	})
	if err != nil {
		return end, err
	}
	recorded := w.recordDiff(steady, c, spec, s)
	return func(at time.Time, err error) error {
		files, err := s.end(ctx, at, err)
		recorded(files)
		return err
	}, nil
}

// recordDiff starts to record a turn for the report, from its span's checkpoints where it has those.
func (w *World) recordDiff(ctx context.Context, c *engine.Call, spec agent.Spec, s span) (end func(*git.Snapshot)) {
	checkout, err := w.workspaces().Store.Open(ctx, spec.Dir)
	if err != nil {
		return func(*git.Snapshot) {}
	}
	turn := diffs.Turn{Folder: w.Crew.Run.Path(), Step: c.Path(), Attempt: c.Attempt()}
	if s.space != nil && s.space.Top == checkout.Top && s.before.Commit != "" {
		return w.diffs.Begin(turn, spec.Name, checkout, &s.before)
	}
	var before *git.Snapshot
	if s.top == checkout.Top && s.before.Commit != "" {
		before = &s.before
	}
	alone := w.diffs.Begin(turn, spec.Name, checkout, before)
	return func(*git.Snapshot) { alone(nil) }
}

// Settle waits briefly for the diffs that are still being recorded.
func (w *World) Settle() { w.diffs.Settle() }
