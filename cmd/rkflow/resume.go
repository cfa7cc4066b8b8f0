package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

func resumeCommand() *cli.Command {
	return &cli.Command{
		Name:      "resume",
		Usage:     "carry on a run",
		ArgsUsage: "[RUN]",
		Description: `Joins the turns and commands in flight of an interrupted or waiting run, wakes a
paused one, and tries a failed run's failed step again.

  rkflow resume
  rkflow resume review-k3x9qa --unattended
  rkflow resume --agent reviewer=claude
  rkflow resume --all --detach
  rkflow resume --flow nightly.yaml`,
		Flags: append(driveFlags(), trustFlag(), agentFlag(),
			&cli.BoolFlag{Name: "all", Usage: "carry on every interrupted run, as after a reboot"},
			&cli.StringFlag{Name: "flow", Usage: "carry on with an edited `FLOW`, if it fits what has happened"}),
		Action: action(0, 1, func(c call) error {
			if c.Bool("all") {
				return c.resumeAll()
			}
			run, err := c.run(c.arg(0))
			if err != nil {
				return err
			} else if c.IsSet("flow") {
				return c.resumeEdited(run)
			}
			return c.resume(run)
		}),
	}
}

func (c call) resume(run *state.Run) error {
	replans := c.IsSet("agent") || c.IsSet("patience") || c.IsSet("trust-dir") // a runner reads those when it starts
	if summary, err := run.Summary(); err != nil {
		return err
	} else if summary.Pause && run.HasRunner() && !replans {
		budget, err := c.budget()
		if err == nil {
			err = runner.SetBudget(run, budget)
		}
		if err == nil {
			_, err = runner.Pause(run, false)
		}
		if err != nil {
			return err
		}
		return c.report(run, "resumed")
	}
	r, err := runner.Take(run)
	if errors.Is(err, state.ErrOwned) && replans {
		return failure{err, "--agent, --patience and --trust-dir can change only while no runner is alive: stop that one with Ctrl-C or SIGTERM, and the agents work on", ""}
	} else if err != nil {
		return err
	}
	return c.drive(r)
}

// resumeAll gives each interrupted run a runner of its own. Without --detach it waits for them all.
func (c call) resumeAll() error {
	if c.arg(0) != "" || c.IsSet("flow") || c.IsSet("agent") {
		return usagef("--all takes no RUN, --flow or --agent")
	}
	runs, err := runner.Interrupted(c.home)
	if _, bad := c.budget(); bad != nil || err != nil {
		return errors.Join(bad, err)
	}
	ctx, stop := interruptible()
	defer stop()
	problems := make([]error, len(runs))
	var runners sync.WaitGroup
	for i, run := range runs {
		runners.Go(func() {
			if err := c.resumeBeside(ctx, run); err != nil {
				problems[i] = fmt.Errorf("%s: %w", run.ID, err)
			}
		})
	}
	runners.Wait()
	statuses, rows, waiting := []runner.Status{}, []runner.Row{}, false
	for _, run := range runs {
		s, err := runner.StatusOf(run)
		if s.Status == state.Failed {
			err = fmt.Errorf("%s failed: %s", s.Run, s.Error)
		} else if s.Status == state.Interrupted && ctx.Err() == nil {
			err = fmt.Errorf("%s is still interrupted", s.Run)
		}
		statuses, rows, problems, waiting = append(statuses, s), append(rows, s.Row), append(problems, err), waiting || s.Status == state.Waiting
	}
	if err := errors.Join(problems...); err != nil {
		if !c.Bool("json") {
			view.Runs(os.Stdout, rows)
		}
		return partial{failure{err, "see `rkflow runs`", ""}, statuses}
	}
	err = c.emit(statuses, func(w io.Writer) {
		if len(rows) == 0 {
			fmt.Fprintln(w, "no run is interrupted")
		} else {
			view.Runs(w, rows)
		}
	})
	if ctx.Err() != nil {
		return exit(exitInterrupted)
	} else if waiting && !c.Bool("detach") {
		return errors.Join(err, exit(exitWaiting))
	}
	return err
}

// resumeBeside resumes a run in another process, since a runner sets its process's environment.
func (c call) resumeBeside(ctx context.Context, run *state.Run) error {
	r, err := runner.Take(run)
	if err != nil {
		return err
	}
	r.Unattended = c.Bool("unattended")
	if err := c.applyFlags(r); err != nil {
		r.Release()
		return err
	}
	if err := r.Detach(); err != nil || c.Bool("detach") {
		return err
	}
	note("%s goes on; follow it with `rkflow log %[1]s --follow`.", run.ID)
	for run.HasRunner() && ctx.Err() == nil {
		select {
		case <-state.Recheck():
		case <-ctx.Done():
		}
	}
	return nil
}
