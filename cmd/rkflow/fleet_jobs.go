package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/fleet"
)

func jobWaitFlag() cli.Flag {
	return &cli.BoolFlag{Name: "wait", Usage: "wait for the end, and exit with 1 if a job failed"}
}

func compactCommand() *cli.Command {
	return &cli.Command{
		Name: "compact", Usage: "compact an agent once it is idle, then give it a prompt and its goal again", ArgsUsage: "TARGET | --over N",
		Description: `TARGET is a pane, or an agent's name or session id. The job runs in the background; a pane has one at a time.

  rkflow compact %5 --prompt "Read NOTES.md, and go on." --wait
  rkflow compact --over 400000`,
		Flags: muxFlags(
			&cli.IntFlag{Name: "over", Usage: "compact every agent whose context has `N` tokens or more", DefaultText: "none"},
			&cli.StringFlag{Name: "prompt", Usage: "the `TEXT` to send after the compaction"},
			jobWaitFlag(),
		),
		Action: action(0, 1, func(c call) error {
			s, err := c.server()
			switch {
			case err != nil:
				return err
			case c.IsSet("over") == (len(c.args) == 1):
				return usagef("give either a TARGET or --over N")
			case !c.IsSet("over"):
				return c.startJob(s, func(a fleet.Agent) (fleet.Job, error) { return fleet.Compact(s, a, c.String("prompt"), 0) })
			case c.Int("over") <= 0:
				return usagef("--over must be above 0")
			}
			jobs, err := fleet.CompactOver(s, c.Int("over"), c.String("prompt"))
			if err != nil {
				return partial{err, jobs}
			}
			return c.showJobs(jobs, false)
		}),
	}
}

func goalCommand() *cli.Command {
	return &cli.Command{
		Name: "goal", Usage: "set a Claude Code's /goal once it is idle", ArgsUsage: "TARGET TEXT",
		Description: `The TEXT clear ends the goal. The job runs in the background; a pane has one at a time.

  rkflow goal %5 "All tests pass" --wait`,
		Flags: muxFlags(jobWaitFlag()),
		Action: onServer(2, func(c call, s mux.Server) error {
			return c.startJob(s, func(a fleet.Agent) (fleet.Job, error) { return fleet.SetGoal(s, a, c.arg(1)) })
		}),
	}
}

func jobsCommand() *cli.Command {
	return &cli.Command{
		Name: "jobs", Usage: "list a server's compact and goal jobs, or show one", ArgsUsage: "[ID]",
		Description: `A job is queued, running, done, skipped or failed. It is listed for a week after its end.

  rkflow jobs
  rkflow jobs job-1a2b3c4d --wait --json`,
		Flags: muxFlags(jobWaitFlag()),
		Action: action(0, 1, func(c call) error {
			if len(c.args) == 1 {
				job, err := fleet.FindJob(c.home, c.arg(0))
				if err != nil {
					return err
				}
				return c.showJobs([]fleet.Job{job}, true)
			}
			s, err := c.server()
			if err != nil {
				return err
			}
			jobs, err := fleet.Jobs(s)
			if err != nil {
				return err
			}
			return c.showJobs(jobs, false)
		}),
	}
}

// startJob starts a job for the agent that the first argument names.
func (c call) startJob(s mux.Server, start func(fleet.Agent) (fleet.Job, error)) error {
	a, err := fleet.Find(s, c.arg(0))
	if err != nil {
		return err
	}
	job, err := start(a)
	if err != nil {
		return err
	}
	return c.showJobs([]fleet.Job{job}, true)
}

// showJobs prints jobs; with --wait, once they have ended. With one, the result is that job and not a list.
func (c call) showJobs(jobs []fleet.Job, one bool) error {
	var failed error
	if c.Bool("wait") {
		ctx, stop := interruptible()
		defer stop()
		for i, job := range jobs {
			if job.Over() && !one && c.Command.Name == "jobs" {
				continue // an old failure is not this wait's
			}
			job, err := fleet.AwaitJob(ctx, c.home, job.ID)
			if err != nil {
				return failure{err, "the job goes on: see `rkflow jobs " + jobs[i].ID + "`", ""}
			}
			if jobs[i] = job; job.Status == fleet.JobFailed {
				failed = errors.Join(failed, fmt.Errorf("%s in %s failed: %s", job.ID, job.Pane, orZero(job.Error)))
			}
		}
	}
	var result any = jobs
	if one {
		result = jobs[0]
	}
	if failed != nil && c.Bool("json") {
		return partial{failed, result}
	}
	rows := [][]string{{"JOB", "KIND", "PANE", "STATUS", "BEFORE", "AFTER", "NOTE"}}
	for _, j := range jobs {
		remark := text.Line(orZero(j.Error)+orZero(j.Waiting), 100)
		rows = append(rows, []string{j.ID, j.Kind, j.Pane, string(j.Status), tokenCell(j.TokensBefore), tokenCell(j.TokensAfter), remark})
	}
	return errors.Join(c.emit(result, func(w io.Writer) { view.Table(w, rows) }), failed)
}
