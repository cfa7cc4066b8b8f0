package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/internal/host/awake"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/notify"
	"github.com/rkflow/rkflow/internal/host/proc"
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

	owner      *state.Owner
	fresh      bool // this process created the run
	onlyRewind bool // it leaves once the run has been rewound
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
	defer awake.Keep("rkflow run " + r.Run.ID)()

	blocked, ended := make(chan struct{}, 1), make(chan error, 1)
	if r.Unattended {
		cfg.OnBlocked = func() {
			select {
			case blocked <- struct{}{}:
			default:
			}
		}
	}
	go func() { ended <- r.walk(cfg, plan, world) }()
	for {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			return ErrInterrupted
		case <-state.Recheck():
			fleet.Revive(r.Run.Home) // a killed worker may hold a pane that a turn waits for
			_ = world.Crew.Meter()   // each turn's end reads again
		case <-blocked:
			world.Settle()
			if parked, err := r.park(plan.Patient); parked || err != nil {
				return err
			}
		}
	}
}

// walk walks the run to its end, and again from the step of each rewind.
func (r *Runner) walk(cfg engine.Config, plan Plan, world *steps.World) error {
	for {
		outcome, err := r.walkOnce(cfg, world)
		summary, unreadable := r.Run.Summary()
		if err := cmp.Or(err, unreadable); err != nil {
			return err
		} else if summary.Rewind == nil {
			return r.conclude(outcome, plan, world)
		}
		if err := r.rewind(*summary.Rewind, outcome, cfg.Journal.(*journal), world); err != nil || r.onlyRewind {
			return err
		}
	}
}

func (r *Runner) walkOnce(cfg engine.Config, world *steps.World) (engine.Outcome, error) {
	ctx, stop := r.cancellable()
	defer stop(nil)
	world.Stop = func(s state.Summary) bool {
		limit := overdue(s, true)
		if limit != nil {
			stop(limit)
		}
		return limit != nil
	}
	if ctx.Err() == nil {
		if err := world.Crew.Revive(); err != nil {
			return engine.Outcome{}, err
		}
	}
	return engine.Run(ctx, cfg)
}

func (r *Runner) configure(summary state.Summary) (cfg engine.Config, plan Plan, world *steps.World, err error) {
	if plan, _, err = plans.Read(r.Run.File, "plan"); err != nil {
		return cfg, plan, nil, err
	}
	if _, err := os.Stat(summary.Dir); err != nil && !summary.Cancel {
		return cfg, plan, nil, fmt.Errorf("the run's directory is gone: %w; put it back, or cancel the run", err)
	}
	settings, err := config.Load()
	if err != nil && !summary.Cancel {
		return cfg, plan, nil, err
	}
	world = &steps.World{Crew: &agent.Crew{Run: r.Run, Bell: r.owner.Bell, Adopt: plan.Adopt, Prices: settings.Prices}, ExactCost: plan.Sources.mention("usage")}
	world.SleepAfter, world.NoEarlyStart = settings.SleepAfter, settings.EarlyStart != nil && !*settings.EarlyStart
	if _, set := os.LookupEnv(notify.Variable); !set && settings.Notify != "" {
		_ = os.Setenv(notify.Variable, settings.Notify) // only a NUL fails it
	}
	plan.Sources.Profiles = plan.Sources.Profiles.refreshed()
	world.Agent = func(role string, spec *agent.Spec) {
		plan.adjust(role, spec)
		spec.TrustDir = plan.TrustDir && spec.Pane == "" && spec.Host == "" && r.owns(summary.Dir, spec.Dir)
	}
	cfg = engine.Config{Inputs: plan.Inputs, Steps: steps.All(world), Host: world.Host(), RunID: r.Run.ID, Dir: summary.Dir, Env: os.Environ()}
	if cfg.Flow, err = plan.Sources.Flow(); err != nil {
		return cfg, plan, nil, err
	}
	for _, a := range cfg.Flow.AllAgents() {
		spec := plan.literalSpec(a)
		if err := plan.Sources.Profiles.describe(&spec); err != nil && !summary.Cancel {
			return cfg, plan, nil, err
		}
	}
	world.Rewindable = len(cfg.Flow.AllAgents()) > 0
	cfg.Worktree, world.Workspaces = plan.Worktree.request(summary), workspace.NewSet(r.Run)
	world.Workspaces.Scope = plan.scope(cfg.Flow, summary.Dir)
	if scope := world.Workspaces.Scope; scope.Anywhere || scope.Detaches {
		git.UnsetLocalVariables() // or agents and commands would act on the repository of the hook that started the run
	}
	cfg.Journal, err = openJournal(r.Run, func() { r.owner.Wake(state.Logged) })
	return cfg, plan, world, err
}

// owns reports whether a folder is in the run's directory, or in one of its worktrees.
func (r *Runner) owns(runDir, dir string) bool {
	trees, _ := steps.Worktrees.List(r.Run.File, "")
	inside := func(root string) bool {
		below, err := filepath.Rel(proc.RealPath(root), proc.RealPath(dir))
		return err == nil && filepath.IsLocal(below)
	}
	return inside(runDir) || slices.ContainsFunc(trees, func(tree steps.Worktree) bool { return inside(tree.Root) })
}

// reopen notes that the run has a runner again. A failed run's failure is voided first.
func (r *Runner) reopen(summary state.Summary, j engine.Journal) error {
	if r.fresh || summary.Rewind != nil && summary.Status == state.Failed { // the rewind reopens it
		return nil
	}
	if summary.Status == state.Failed && !summary.Cancel {
		if err := engine.Reopen(j); err != nil {
			return err
		}
	}
	return r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		if s.Status == state.Running && !s.Pause && !s.Cancel && s.Rewind == nil && len(j.Keys()) > 0 {
			state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "resumed", Incident: state.Restarted})
		} else if !s.Cancel && !r.onlyRewind {
			state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "resumed"})
		}
		*s = s.Restarted()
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

// park marks the run as waiting, unless its questions have been answered meanwhile. With patient, it outwaits one that will lapse.
func (r *Runner) park(patient bool) (parked bool, err error) {
	err = r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		pending := state.Pending(tx)
		lapses := slices.ContainsFunc(pending, func(q state.Question) bool { return !q.Until.IsZero() })
		if parked = len(pending) > 0 && !(patient && lapses) && s.Rewind == nil; parked {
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
