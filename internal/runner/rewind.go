package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Rewound is a rewind, from its plan to its end.
type Rewound struct {
	Step    string             `json:"step"`
	Ref     string             `json:"ref"` // has what was discarded; empty if no files were put back
	Returns []workspace.Return `json:"returns,omitempty"`
	Error   string             `json:"error,omitempty"` // why it was refused
	Over    bool               `json:"over,omitempty"`
}

// rewinds is keyed by the request's id.
const rewinds state.Table[Rewound] = "rewinds"

// Rewind puts a run and its files back to before a step, and returns once that is done. A runner that
// is alive does it, and goes on from there. Otherwise this process does, and leaves the run to be resumed.
func Rewind(ctx context.Context, run *state.Run, step, note string) (done Rewound, err error) {
	// It is planned once beforehand, so that a rewind which is refused stops nothing.
	set := workspace.NewSet(run)
	set.Store.Guest = true
	if done, err = planRewind(ctx, run, set, step); err != nil {
		return done, err
	}
	request := state.Rewind{Step: done.Step, Note: note}
	err = run.Amend(func(tx *state.Tx, s *state.Summary) error {
		if s.Status.Final() || s.Cancel {
			return fmt.Errorf("%s is over, so it cannot be rewound; start a new run", run.ID)
		} else if s.Rewind == nil {
			request.ID, s.Rewind = fmt.Sprint(rewinds.Next(tx)), &request
		} else if request = *s.Rewind; request.Step != done.Step { // the same one may be asked for again after a kill
			return fmt.Errorf("%s is being rewound to %s; resume it first", run.ID, request.Step)
		}
		return nil
	})
	for err == nil {
		if done, _, err = rewinds.Read(run.File, request.ID); done.Error != "" {
			return done, errors.New(done.Error)
		} else if done.Over || err != nil {
			break
		}
		var r *Runner
		if run.HasRunner() {
			time.Sleep(20 * time.Millisecond)
		} else if r, err = Take(run); err == nil {
			r.onlyRewind = true
			err = r.Drive(ctx)
			r.Release()
		}
		if ctx.Err() != nil {
			return done, ErrInterrupted
		} else if errors.Is(err, state.ErrOwned) {
			err = nil
		}
	}
	return done, err
}

// planRewind works out a rewind, or says why there can be none.
func planRewind(ctx context.Context, run *state.Run, set *workspace.Set, step string) (done Rewound, err error) {
	j, err := openJournal(run, func() {})
	if err != nil {
		return done, err
	}
	p, err := engine.PlanRewind(j, step)
	if done.Step = p.Path; err != nil {
		return done, fmt.Errorf("%w; `rkflow log %s` names them", err, run.ID)
	} else if p.Closed != "" {
		return done, fmt.Errorf("the worktree of %s is gone; rewind to that step instead", p.Closed)
	}
	var dirs []string
	err = run.View(func(tx *state.Tx) error {
		for path, what := range steps.Irreversible.Scan(tx, "") {
			if slices.Contains(p.Steps, path) {
				return fmt.Errorf("%s has %s, which a rewind cannot undo", path, what)
			}
		}
		own := false // the step is in a worktree
		for path, tree := range steps.Worktrees.Scan(tx, "") {
			if around := path == worktreePath || strings.HasPrefix(p.Path, path+"."); around && !slices.Contains(p.Reached, path) {
				dirs, own = append(dirs, tree.Root), own || path == worktreePath
			}
		}
		if !own {
			dirs = append(dirs, state.SummaryIn(tx).Dir)
		}
		return nil
	})
	for _, dir := range dirs {
		if err != nil || git.Top(dir) == "" {
			continue
		}
		var space *workspace.Workspace
		if space, err = set.Open(ctx, dir); err != nil {
			break
		}
		back, known, refusal := space.PlanReturn(ctx, p.Time)
		if err = refusal; known {
			done.Returns = append(done.Returns, back)
		}
	}
	return done, err
}

// rewind carries out the request of a run whose walk has stopped. If that is refused, the run is as it was.
func (r *Runner) rewind(request state.Rewind, outcome engine.Outcome, j *journal, world *steps.World) error {
	ctx := context.Background()
	done, planned, err := rewinds.Read(r.Run.File, request.ID)
	if err == nil && !planned {
		world.Settle()
		if done, err = planRewind(ctx, r.Run, world.Workspaces, request.Step); err == nil && outcome.Status != engine.Failed {
			err = fmt.Errorf("%s has ended meanwhile", r.Run.ID)
		}
		if err != nil && !errors.As(err, new(*state.Error)) {
			done.Error = err.Error()
		} else if done.Returns != nil {
			done.Ref = fmt.Sprintf("%s-rewound-%s", world.Workspaces.Store.Prefix, request.ID)
		}
		if err == nil || done.Error != "" {
			err = rewinds.Write(r.Run.File, request.ID, done)
		}
	}
	if err != nil {
		return err
	}
	end := func(tx *state.Tx) {
		done.Over = true
		rewinds.Put(tx, request.ID, done)
		state.EndRewind(tx)
	}
	if done.Error != "" {
		if outcome.Error == engine.ErrRewinding.Error() {
			j.along = end
			return engine.Reopen(j)
		}
		return r.Run.Update(func(tx *state.Tx) error { end(tx); return nil })
	}
	for i, back := range done.Returns {
		space, err := world.Workspaces.Open(ctx, back.Top)
		if err == nil {
			err = space.Return(ctx, back, done.Ref+strings.Repeat("-outer", i))
		}
		if fault.Point("after a rewind's files"); err != nil && outcome.Status == engine.Cancelled {
			done.Error = err.Error()
			return r.Run.Update(func(tx *state.Tx) error { end(tx); return nil })
		} else if err != nil {
			return err
		}
	}
	j.along = func(tx *state.Tx) {
		end(tx)
		state.Restart(tx)
		said, kept := "I have rewound the run to before the step "+done.Step+". Forget what you have done since", ""
		if done.Ref != "" {
			said, kept = said+": the files are back as they were then", "; what it discarded is in "+done.Ref
		}
		agent.AddTell(tx, strings.TrimSpace(said+". "+request.Note), "")
		state.Log(tx, state.Entry{Kind: state.Said, Incident: state.Rewound, Text: "you rewound the run to before " + done.Step + kept})
	}
	return engine.Rewind(j, done.Step)
}
