package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Runner is the one process that walks a run.
type Runner struct {
	Run        *state.Run
	Unattended bool              // return once nothing can advance without a person
	Progress   func(state.Entry) // gets the log as it grows

	owner *state.Owner
	fresh bool // this process created the run
}

// Take makes the caller the runner of a run that has none.
func Take(run *state.Run) (*Runner, error) {
	owner, err := run.Own()
	if errors.Is(err, state.ErrOwned) {
		err = fmt.Errorf("%s: %w; see `rkflow status %[1]s`", run.ID, err)
	}
	return &Runner{Run: run, owner: owner}, err
}

// Release gives the run up.
func (r *Runner) Release() { r.owner.Release() }

// ErrInterrupted means that Drive's context ended first.
var ErrInterrupted = errors.New("interrupted")

// Drive walks the run until it ends, or with Unattended until it waits. When ctx
// ends it returns at once. In both cases the walk is left where it stands, as by
// a crash, and the process must exit: agents and commands go on without it.
func (r *Runner) Drive(ctx context.Context) error {
	summary, err := r.Run.Summary()
	if err != nil || summary.Status.Final() {
		return err
	}
	stopFollowing, err := r.follow()
	if err != nil {
		return err
	}
	defer stopFollowing()
	if summary.Flow == steps.GuestFlow {
		if !summary.Cancel {
			return fmt.Errorf("%s holds an agent or command of a run on another machine: resume that one", r.Run.ID)
		}
		return r.conclude(engine.Outcome{Status: engine.Cancelled}, Plan{}, &steps.World{Crew: &agent.Crew{Run: r.Run, Bell: r.owner.Bell}, Workspaces: workspace.NewSet(r.Run)})
	}
	cfg, plan, world, err := r.configure(summary)
	if err != nil {
		return err
	}
	if err := r.reopen(summary, cfg.Journal); err != nil {
		return err
	}

	blocked, ended := make(chan struct{}, 1), make(chan error, 1)
	if r.Unattended {
		cfg.OnBlocked = func() {
			select {
			case blocked <- struct{}{}:
			default:
			}
		}
	}
	walk, stopWalk := r.cancellable()
	world.Stop = func(s state.Summary) bool {
		limit := overdue(s, true)
		if limit != nil {
			stopWalk(limit)
		}
		return limit != nil
	}
	go func() {
		defer stopWalk(nil)
		if walk.Err() == nil {
			if err := world.Crew.Revive(); err != nil {
				ended <- err
				return
			}
		}
		outcome, err := engine.Run(walk, cfg)
		if err == nil {
			err = r.conclude(outcome, plan, world)
		}
		ended <- err
	}()
	for {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			return ErrInterrupted
		case <-state.Recheck():
			fleet.Revive(r.Run.Home) // a killed worker may hold a pane that a turn waits for
		case <-blocked:
			world.Settle()
			if parked, err := r.park(); parked || err != nil {
				return err
			}
		}
	}
}

func (r *Runner) configure(summary state.Summary) (cfg engine.Config, plan Plan, world *steps.World, err error) {
	if plan, _, err = plans.Read(r.Run.File, "plan"); err != nil {
		return cfg, plan, nil, err
	}
	if _, err := os.Stat(summary.Dir); err != nil && !summary.Cancel {
		return cfg, plan, nil, fmt.Errorf("the run's directory is gone: %w; put it back, or cancel the run", err)
	}
	world = &steps.World{Crew: &agent.Crew{Run: r.Run, Bell: r.owner.Bell, Adopt: plan.Adopt}, Agent: plan.adjust}
	cfg = engine.Config{Inputs: plan.Inputs, Steps: steps.All(world), Host: world.Host(), RunID: r.Run.ID, Dir: summary.Dir, Env: os.Environ()}
	if cfg.Flow, err = plan.Sources.Flow(); err != nil {
		return cfg, plan, nil, err
	}
	cfg.Worktree, world.Workspaces = plan.Worktree.request(summary), workspace.NewSet(r.Run)
	world.Workspaces.Scope = plan.scope(cfg.Flow, summary.Dir)
	if scope := world.Workspaces.Scope; scope.Anywhere || scope.Detaches {
		git.UnsetLocalVariables() // or agents and commands would act on the repository of the hook that started the run
	}
	cfg.Journal, err = openJournal(r.Run, func() { r.owner.Wake(state.Logged) })
	return cfg, plan, world, err
}

// reopen notes that the run has a runner again. A failed run's failure is voided first.
func (r *Runner) reopen(summary state.Summary, j engine.Journal) error {
	if r.fresh {
		return nil
	}
	if summary.Status == state.Failed && !summary.Cancel {
		if err := engine.Reopen(j); err != nil {
			return err
		}
	}
	return r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		*s = state.Summary{Flow: s.Flow, Dir: s.Dir, Created: s.Created, Head: s.Head, Branch: s.Branch, Cancel: s.Cancel, Tokens: s.Tokens, Budget: s.Budget, Status: state.Running}
		if !s.Cancel {
			state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "resumed"})
		}
		return nil
	})
}

// cancellable gives a context that ends when a person cancels the run, or at its deadline.
func (r *Runner) cancellable() (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	rung, unsubscribe := r.owner.Subscribe(state.Control)
	check := func() {
		if summary, err := r.Run.Summary(); err == nil && summary.Cancel {
			cancel(engine.ErrCancelled)
		} else if limit := overdue(summary, false); limit != nil {
			cancel(limit)
		}
	}
	check()
	go func() {
		defer unsubscribe()
		for ctx.Err() == nil {
			select {
			case <-rung:
			case <-state.Recheck():
			case <-ctx.Done():
			}
			check()
		}
	}()
	return ctx, cancel
}

// park marks the run as waiting, unless its questions have been answered meanwhile.
func (r *Runner) park() (parked bool, err error) {
	err = r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		if parked = len(state.Pending(tx)) > 0; parked {
			s.Status = state.Waiting
		}
		return nil
	})
	return parked, err
}

// conclude tears the run down, and only then gives it its last status. A failed
// run keeps its agents, for a resume.
func (r *Runner) conclude(outcome engine.Outcome, plan Plan, world *steps.World) error {
	world.Settle()
	summary, err := r.Run.Summary()
	if err != nil {
		return err
	}
	status := state.Status(outcome.Status)
	if summary.Cancel && status == state.Failed {
		status = state.Cancelled
	}
	if status.Final() {
		err = errors.Join(world.Crew.Dismiss(plan.Keep), world.EndGuests(nil))
	} else if !plan.Keep {
		err = world.Crew.DismissIfEmpty()
	}
	if err != nil {
		return err
	}
	left, err := r.leaveWork(world.Workspaces, status)
	if err != nil {
		return err
	}
	return r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		s.Status, s.Ended, s.Pause, s.Commits, s.Work = status, time.Now(), false, left.Commits, left.Work
		s.Outputs, s.Error, s.Step = outcome.Outputs, outcome.Error, outcome.Step
		if outcome.Exhausted {
			s.Reason = "exhausted"
		}
		state.Withdraw(tx, "", "")
		for _, a := range state.Activities.All(tx, "") {
			state.Activities.Delete(tx, a.Step)
		}
		return nil
	}, state.Entry{Kind: state.RunChanged, Text: string(status), Step: outcome.Step, Error: outcome.Error})
}
