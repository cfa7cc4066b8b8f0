package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// errand is a command that a run has to see through, at its desk's address.
type errand struct {
	desk       *desk.Desk
	name       string // tells it from another command at that address
	command    command
	shown      string
	repeatable bool
	stall      time.Duration
}

// command is a way to run a job.
type command interface {
	// start starts the job unless it has been started. The channel yields once the job has a result or never will.
	start(context.Context, job.Job) (<-chan error, error)
	// stop ends the job, or keeps it from ever starting.
	stop(job.Job) error
}

// detached runs a command in a wrapper process, with no terminal.
type detached job.Command

func (d detached) start(_ context.Context, j job.Job) (<-chan error, error) {
	return j.Start(job.Command(d))
}

func (detached) stop(j job.Job) error { return j.Stop() }

// run runs the command or joins it. Each time its fate is unknown and it is to be run again, it is a new job.
func (e errand) run(ctx context.Context) (runResult, error) {
	const maxRepeats = 5 // a command that kills its own wrapper would go on for ever
	for try := 1; ; try++ {
		j := jobAt(e.desk.Run, e.desk.Address+e.name, try)
		err := e.see(ctx, j)
		for n := 0; n < 2*maxRepeats && err == nil && !j.Started(); n++ { // its wrapper died before it had done anything
			err = e.see(ctx, j)
		}
		r, ended, unreadable := j.Result()
		if ended || err != nil {
			return runResult{r.ExitCode, r.Output, r.Stdout, r.Truncated, j.OutputFile()}, cmp.Or(err, unreadable)
		}
		if !j.Started() {
			return runResult{}, fmt.Errorf("the command could not be started: is %s writable?", j)
		}
		if !e.repeatable || try > maxRepeats {
			answer, err := e.desk.Wait(ctx, fmt.Sprint(e.name, "fate/", try), state.Question{
				Kind: state.UnknownFate, Choices: []string{"rerun", "skip"},
				Text: fmt.Sprintf("This command was started, but how it ended is not known. Run it again (rerun), or go on as if it had succeeded (skip)? What it printed is in %s\n%s", j.OutputFile(), e.shown),
			})
			if err != nil && !errors.Is(err, agent.ErrLeft) {
				err = errors.Join(err, e.command.stop(j))
			}
			if err != nil || answer.Text == "skip" {
				return runResult{OutputFile: j.OutputFile()}, err
			}
		}
		if err := e.command.stop(j); err != nil { // what is left of it must not run beside the next
			return runResult{}, err
		}
	}
}

func jobAt(run *state.Run, address string, try int) job.Job {
	return job.Job(run.Path("commands", fmt.Sprintf("%.8x-%d", sha256.Sum256([]byte(address)), try)))
}

// idleSince gives since when the command at an address has done nothing, or zero if it is running.
func idleSince(run *state.Run, address string) time.Time {
	since := workspace.Unbegun
	for try := 1; ; try++ {
		switch j := jobAt(run, address, try); {
		case j.Running():
			return time.Time{}
		case !j.Started():
			return since
		default:
			since = cmp.Or(j.Ended(), j.Printed())
		}
	}
}

// see waits until a job's wrapper is done with it.
func (e errand) see(ctx context.Context, j job.Job) error {
	if _, ended, _ := j.Result(); ended {
		return e.desk.Clear()
	}
	if ctx.Err() != nil {
		return e.stop(j, context.Cause(ctx))
	}
	joined, leave := context.WithCancel(ctx)
	defer leave()
	done, err := e.command.start(joined, j)
	if err != nil && ctx.Err() != nil {
		return e.stop(j, context.Cause(ctx))
	} else if err != nil {
		return err
	}
	rung, unsubscribe := e.desk.Bell.Subscribe(state.Answered)
	defer unsubscribe()
	for patient := time.Now(); ; {
		select {
		case err := <-done:
			if err != nil && ctx.Err() != nil {
				return e.stop(j, context.Cause(ctx))
			}
			if _, ended, _ := j.Result(); !ended {
				return err // a question about its fate may be open
			}
			return e.desk.Clear()
		case <-ctx.Done():
			return e.stop(j, context.Cause(ctx))
		case <-rung:
		case <-time.After(min(time.Second, e.stall)):
		}
		key := fmt.Sprint("stalled/", j.Printed().UnixNano())
		known, err := e.desk.Knows(key)
		if err != nil {
			return err
		}
		var answer *state.Answer
		if known || min(time.Since(j.Printed()), time.Since(patient)) >= e.stall {
			answer, err = e.desk.Ask(key, state.Question{
				Kind: state.Stalled, Choices: []string{"wait", "stop"},
				Text: fmt.Sprintf("This command has printed nothing for %s. Wait on, or stop it and fail the step?\n%s", e.stall, e.shown),
			})
		} else {
			err = e.desk.Clear()
		}
		if answer != nil && answer.Text == "stop" {
			return e.stop(j, errors.New("the command stalled, and was stopped"))
		} else if answer != nil {
			patient, err = time.Now(), e.desk.Forget(key)
		}
		if err != nil {
			return err
		}
	}
}

func (e errand) stop(j job.Job, cause error) error {
	if errors.Is(cause, agent.ErrLeft) {
		return cause
	}
	return errors.Join(cause, e.command.stop(j), e.desk.Clear())
}
