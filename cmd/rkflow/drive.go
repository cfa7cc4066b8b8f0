package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/demo"
	"github.com/rkflow/rkflow/cmd/rkflow/internal/tui"
	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

// Exit codes of run and resume, beside 0, 1 and 2.
const (
	exitWaiting     = 3
	exitInterrupted = 130
)

// gcPercent is below Go's default of 100. The collector allows garbage in proportion to the stacks too, and each turn under way has a deep one.
const gcPercent = 70

func driveFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "unattended", Usage: "exit 3 when nothing can advance without a person"},
		&cli.BoolFlag{Name: "detach", Usage: "go on in the background, and print the run's id"},
		&cli.StringFlag{Name: "deadline", Usage: "fail the run at this `TIME`: 8h, or 07:30"},
		&cli.IntFlag{Name: "max-tokens", Usage: "fail the run once its turns add up to `N` tokens", DefaultText: "no limit"},
		&cli.Float64Flag{Name: "max-cost", Usage: "fail the run once it has cost so many `DOLLARS`, also in mid-turn", DefaultText: "no limit"},
		&cli.Float64Flag{Name: "max-quota", Usage: "start no turn on a subscription that has used this `PERCENT` of a window", DefaultText: "no limit"},
		&cli.StringFlag{Name: "patience", Usage: "deny a request that nobody has answered in this `TIME`; 0 denies at once"},
		&cli.BoolFlag{Name: "trust-dir", Usage: "answer yes when an agent asks whether to trust the run's own directory"},
	}
}

// budget reads the limits among driveFlags.
func (c call) budget() (b state.Budget, err error) {
	if b.Tokens = c.Int("max-tokens"); c.IsSet("max-tokens") && b.Tokens < 1 {
		return b, usagef("--max-tokens must be at least 1")
	}
	if b.Cost = c.Float64("max-cost"); c.IsSet("max-cost") && !(b.Cost > 0 && b.Cost < 1e9) {
		return b, usagef("--max-cost must be above 0")
	}
	if b.Quota = c.Float64("max-quota"); c.IsSet("max-quota") && !(b.Quota > 0 && b.Quota <= 100) {
		return b, usagef("--max-quota must be above 0, and at most 100")
	}
	if _, err := c.patience(); err != nil {
		return b, err
	}
	if c.IsSet("deadline") {
		b.Deadline, err = runner.ParseDeadline(c.String("deadline"), time.Now())
	}
	return b, usage(err)
}

// patience reads that flag: a length, or seconds.
func (c call) patience() (patience *time.Duration, err error) {
	if !c.IsSet("patience") {
		return patience, nil
	}
	for _, length := range []string{c.String("patience"), c.String("patience") + "s"} {
		if d, err := time.ParseDuration(length); err == nil && d >= 0 {
			return &d, nil
		}
	}
	return nil, usagef("--patience takes a time such as 10m, or 0; not %q", c.String("patience"))
}

// applyFlags stores what driveFlags, and the --agent of a resume, change in a run.
func (c call) applyFlags(r *runner.Runner) error {
	budget, err := c.budget()
	if err != nil {
		return err
	}
	changes := runner.Changes{TrustDir: c.Bool("trust-dir")}
	if changes.Patience, _ = c.patience(); c.Command.Name == "resume" { // budget has checked it
		changes.Trust = c.Bool("trust")
		if changes.Agents, err = overrides(c); err != nil {
			return usage(err)
		}
	}
	if err = r.Change(changes); errors.As(err, new(runner.Misfit)) {
		return usage(err)
	} else if err == nil {
		err = runner.SetBudget(r.Run, budget)
	}
	if err != nil || budget.Cost == 0 {
		return err
	}
	unpriced, err := runner.Unpriced(r.Run)
	for _, line := range unpriced {
		note("Warning: --max-cost may not hold: %s.", line)
	}
	return err
}

// report prints a run's status with --json, and else a word about it.
func (c call) report(run *state.Run, word string) error {
	status, err := runner.StatusOf(run)
	if err != nil {
		return err
	}
	return c.say(status, "%s %s", word, run.ID)
}

func progress(run string) func(state.Entry) {
	return func(e state.Entry) { fmt.Fprint(os.Stderr, view.Line(run, e, false)) }
}

// drive walks a run, and reports how it came out.
func (c call) drive(r *runner.Runner) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := interruptible()
	defer stop()
	outliveTerminal()
	id := r.Run.ID
	r.Unattended = c.Bool("unattended")
	if err := c.applyFlags(r); err != nil {
		return err
	} else if c.Bool("detach") {
		return c.detach(r)
	}
	switch err := c.show(ctx, r, r.Drive); {
	case errors.Is(err, runner.ErrInterrupted):
		hint := "Its agents work on. Carry on with `rkflow resume " + id + "`,\nor end it with `rkflow cancel " + id + "`."
		if c.Bool("json") {
			return failure{coded{err, exitInterrupted}, hint, "interrupted"}
		}
		note("\nYou have left %s.\n%s", id, hint)
		return exit(exitInterrupted)
	case err != nil:
		return failure{err, "once that is put right, carry on with `rkflow resume " + id + "`", ""}
	}
	status, err := runner.StatusOf(r.Run)
	if err != nil {
		return err
	}
	return c.conclude(status)
}

// show calls drive with the run's progress on standard error: drawn on a terminal, and else as lines.
func (c call) show(ctx context.Context, r *runner.Runner, drive func(context.Context) error) error {
	if tui.Wanted() && !r.Unattended {
		return tui.Progress(ctx, r.Run, drive)
	}
	r.Progress = progress(r.Run.ID)
	return drive(ctx)
}

func (c call) detach(r *runner.Runner) error {
	if err := r.Detach(); err != nil {
		return err
	}
	status, err := runner.StatusOf(r.Run)
	if err != nil {
		return err
	}
	note("It goes on in the background. Follow it with `rkflow log %s --follow`.", status.Run)
	return c.say(status, "%s", status.Run)
}

// conclude prints the outputs of a run that this process has walked as far as it goes.
func (c call) conclude(s runner.Status) error {
	s.Runner = false
	outputs := func(w io.Writer) { fmt.Fprint(w, view.Outputs(s.Outputs)) }
	if s.Ended != nil {
		note("\n%s", view.Summary(s))
	}
	switch s.Status {
	case state.Done:
		return c.emit(s, outputs)
	case state.Failed, state.Cancelled:
		if !c.Bool("json") {
			outputs(os.Stdout)
		}
		err := failure{fmt.Errorf("%s failed: %s", s.Run, s.Error), s.Why, s.Reason}
		if s.Status == state.Cancelled {
			err = failure{fmt.Errorf("%s was cancelled", s.Run), "", "cancelled"}
		}
		return partial{err, s}
	default:
		s.Status = state.Waiting
		for _, q := range s.Pending {
			note("\n%s", view.Question(q))
		}
		note("%s is waiting. Add --resume to the answer, or carry on later with `rkflow resume %[1]s`.", s.Run)
		return errors.Join(c.emit(s, outputs), exit(exitWaiting))
	}
}

func demoCommand() *cli.Command {
	return &cli.Command{
		Name:  "demo",
		Usage: "watch the review flow with scripted agents",
		Description: `It needs no account and no network, and leaves nothing behind.

  rkflow demo`,
		Action: action(0, 0, func(c call) error {
			ctx, stop := interruptible()
			defer stop()
			outliveTerminal()
			out := os.Stdout
			if c.Bool("json") {
				out = os.Stderr
			}
			status, err := demo.Run(out, func(r *runner.Runner) error {
				walk := func(ctx context.Context) error { // Ctrl-C cancels it, so that nothing is left
					defer context.AfterFunc(ctx, func() { _ = runner.AskToCancel(r.Run) })()
					return r.Drive(context.Background())
				}
				if tui.Wanted() {
					return tui.Progress(ctx, r.Run, walk)
				}
				r.Progress = func(e state.Entry) { fmt.Fprint(out, view.Line(r.Run.ID, e, false)) }
				return walk(ctx)
			})
			switch {
			case status.Status == state.Cancelled:
				return exit(exitInterrupted)
			case err != nil:
				return err
			case status.Status != state.Done:
				return fmt.Errorf("the demo failed: %s", status.Error)
			}
			return c.emit(status, func(io.Writer) {})
		}),
	}
}
