package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// supervisedCommand is a command that is run once for its desk's address, and watched until
// it ends. A person is asked if it stalls, or if how it ended is not known.
type supervisedCommand struct {
	desk       *desk.Desk
	name       string // tells it from another command at that address
	command    command
	shown      string
	repeatable bool
	stall      time.Duration
	grace      time.Duration // how long it may go on without its wrapper, before it is stopped and run again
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

// ownGit is a detached git of rkflow's own. One that is killed has given no answer, and may have left its locks.
type ownGit struct {
	detached
	locks git.Locks
}

func gitJob(c git.Command) ownGit { return ownGit{detached(c.Command), c.Locks} }

// free removes the locks that its killed job has left. git may outlive the job's shell for a while, until it is stopped.
func (g ownGit) free(ctx context.Context, j job.Job) error {
	until := time.Now()
	if ended := j.Ended(); !ended.IsZero() && time.Since(ended) > 2*gitGrace {
		until = ended.Add(2 * gitGrace)
	}
	return g.locks.Free(ctx, j.Begun(), until)
}

// run runs the command or joins it. A rerun, after an attempt whose result was lost, is a new job.
func (c supervisedCommand) run(ctx context.Context) (runResult, error) {
	const maxRepeats = 5 // a command that kills its own wrapper would go on for ever
	for try := 1; ; try++ {
		j := jobAt(c.desk.Run, c.desk.Address+c.name, try)
		own, isGit := c.command.(ownGit)
		if isGit && !j.Started() {
			_ = own.locks.Settle(ctx) // it fails only with ctx, which wait reports
		}
		err := c.wait(ctx, j)
		for n := 0; n < 2*maxRepeats && err == nil && !j.Started(); n++ { // its wrapper died before it had done anything
			err = c.wait(ctx, j)
		}
		r, ended, unreadable := j.Result()
		if isGit && r.ExitCode != 0 && err == nil {
			if full := git.NoRoom(strings.Join(gitsWords().FindAllString(r.Output, -1), "\n")+r.Loss, string(j), own.locks.Repo()); full != nil { // a resume runs it again
				return runResult{}, errors.Join(fmt.Errorf("%s: %w", c.shown, full), j.DropResult())
			}
		}
		if r.Loss != "" && err == nil {
			err = c.desk.Run.Log(state.Entry{Kind: state.Said, Step: c.desk.Step, Text: "warning: " + r.Loss})
		}
		if ended && !c.killed(r) || err != nil {
			return runResult{ExitCode: r.ExitCode, Output: r.Output, Stdout: r.Stdout, Truncated: r.Truncated, OutputFile: j.OutputFile(), Loss: r.Loss}, cmp.Or(err, unreadable)
		}
		if !j.Started() {
			return runResult{}, fmt.Errorf("the command could not be started: is %s writable?", j)
		}
		if j.Outwait(ctx, c.grace); c.grace > 0 && errors.Is(context.Cause(ctx), agent.ErrLeft) {
			return runResult{}, context.Cause(ctx)
		}
		if !c.repeatable || try > maxRepeats {
			other, does := "skip", "go on as if it had succeeded"
			if isGit { // what follows would take its work for done
				other, does = "stop", "fail the step"
			}
			answer, err := c.desk.Wait(ctx, fmt.Sprint(c.name, "fate/", try), state.Question{
				Kind: state.UnknownFate, Choices: []string{"rerun", other},
				Text: fmt.Sprintf("This command was started, but how it ended is not known. Run it again (rerun), or %s (%s)? What it printed is in %s\n%s", does, other, j.OutputFile(), c.shown),
			})
			if err == nil && isGit && answer.Text != "rerun" {
				err = fmt.Errorf("%s was killed again and again, and has been given up", c.shown)
			}
			if err != nil && !errors.Is(err, agent.ErrLeft) {
				err = errors.Join(err, c.command.stop(j))
			}
			if err != nil || answer.Text == "skip" {
				return runResult{OutputFile: j.OutputFile()}, err
			}
		}
		if err := c.command.stop(j); err != nil { // this attempt's remaining processes must not run beside the next
			return runResult{}, err
		}
		if isGit && !jobAt(c.desk.Run, c.desk.Address+c.name, try+1).Started() {
			if err := own.free(ctx, j); err != nil {
				return runResult{}, err
			}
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

// wait starts or rejoins a job, and returns once its wrapper has ended.
func (c supervisedCommand) wait(ctx context.Context, j job.Job) error {
	if _, ended, _ := j.Result(); ended {
		return c.clear(j)
	}
	if ctx.Err() != nil {
		return c.stop(j, context.Cause(ctx))
	}
	joined, cancel := context.WithCancel(ctx)
	defer cancel()
	done, err := c.command.start(joined, j)
	if err != nil && ctx.Err() != nil {
		return c.stop(j, context.Cause(ctx))
	} else if err != nil {
		return err
	}
	rung, unsubscribe := c.desk.Bell.Subscribe(state.Answered)
	defer unsubscribe()
	for waitingSince := time.Now(); ; {
		select {
		case err := <-done:
			if err != nil && ctx.Err() != nil {
				return c.stop(j, context.Cause(ctx))
			}
			if _, ended, _ := j.Result(); !ended {
				return err // without clearing the desk, where run may have asked about the lost result
			}
			return c.clear(j)
		case <-ctx.Done():
			return c.stop(j, context.Cause(ctx))
		case <-rung:
		case <-time.After(min(time.Second, c.stall)):
		}
		key := fmt.Sprint("stalled/", j.Printed().UnixNano())
		known, err := c.desk.Knows(key)
		if err != nil {
			return err
		}
		var answer *state.Answer
		if known || min(time.Since(j.Printed()), time.Since(waitingSince)) >= c.stall {
			answer, err = c.desk.Ask(key, state.Question{
				Kind: state.Stalled, Choices: []string{"wait", "stop"},
				Text: fmt.Sprintf("This command has printed nothing for %s. Wait on, or stop it and fail the step?\n%s", c.stall, c.shown),
			})
		} else {
			err = c.desk.Clear()
		}
		if answer != nil && answer.Text == "stop" {
			return c.stop(j, errors.New("the command stalled, and was stopped"))
		} else if answer != nil {
			waitingSince, err = time.Now(), c.desk.Forget(key)
		}
		if err != nil {
			return err
		}
	}
}

// childKilled is what git says of a hook or a helper that was sent SIGKILL or SIGTERM.
var childKilled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m) died of signal (9|15)$`) })

// gitsWords matches the lines that are git's own, and not a hook's or a remote's.
var gitsWords = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(fatal|error): .*`) })

// killed reports whether a result is only that of a git that was killed, or whose child was.
func (c supervisedCommand) killed(r job.Result) bool {
	_, isGit := c.command.(ownGit)
	return isGit && (r.ExitCode == 128+int(syscall.SIGKILL) || r.ExitCode == 128+int(syscall.SIGTERM) || r.ExitCode != 0 && childKilled().MatchString(r.Output))
}

// clear clears the desk of a job that has ended, unless run may have asked about its result.
func (c supervisedCommand) clear(j job.Job) error {
	if r, _, _ := j.Result(); c.killed(r) {
		return nil
	}
	return c.desk.Clear()
}

// stop ends the job, unless the cause is only that the runner is leaving it for a resume.
func (c supervisedCommand) stop(j job.Job, cause error) error {
	if errors.Is(cause, agent.ErrLeft) {
		return cause
	}
	return errors.Join(cause, c.command.stop(j), c.desk.Clear())
}

// timed runs a command on a step's behalf. One that outlasts a timeout which is not 0 counts as failed.
func (w *World) timed(ctx context.Context, c *engine.Call, command command, shown string, timeout time.Duration, repeatable bool) (runResult, error) {
	return effect(ctx, w, c, Request{Kind: "run"}, func(outer context.Context, at site) (runResult, error) {
		ctx, stall := outer, c.Stall()
		if timeout > 0 {
			var stop func()
			ctx, stop = context.WithTimeoutCause(outer, at.left(timeout), engine.ErrTimeout)
			defer stop()
			stall = max(stall, 2*timeout)
		}
		result, err := supervisedCommand{desk: at.desk, command: command, shown: shown, repeatable: repeatable, stall: stall}.run(ctx)
		if errors.Is(err, engine.ErrTimeout) && outer.Err() == nil {
			return runResult{ExitCode: 124, Output: fmt.Sprintf("They did not end within %s.", timeout), OutputFile: result.OutputFile}, nil
		}
		result.Stdout = ""
		return result, err
	})
}
