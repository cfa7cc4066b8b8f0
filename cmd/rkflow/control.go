package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

func answerCommand() *cli.Command {
	return &cli.Command{
		Name:      "answer",
		Usage:     "answer what a run is waiting for",
		ArgsUsage: "RUN ANSWER [NOTE]",
		Description: `ANSWER is one of the choices, its number, or any text where there are none.

  rkflow answer review-k3x9qa deny "Leave the build folder alone"
  rkflow answer review-k3x9qa more 2 "Use the cache" --resume
  rkflow answer review-k3x9qa accept "The rest can wait"`,
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "to", Usage: "the question's `ID`, when several are pending"},
			&cli.BoolFlag{Name: "resume", Usage: "carry the run on, if it has no runner"},
		}, driveFlags()...),
		Action: action(2, 4, answer),
	}
}

func answer(c call) error {
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	valid := func(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
	given := state.Answer{Text: valid(c.arg(1)), Note: valid(c.arg(2))}
	if c.arg(3) != "" {
		if !strings.EqualFold(given.Text, "more") {
			return usagef("a note is one argument; put it in quotes")
		}
		given = state.Answer{Text: given.Text + " " + given.Note, Note: valid(c.arg(3))}
	}
	q, a, err := run.Answer(c.String("to"), given)
	if err != nil {
		return failure{err, "see `rkflow status " + run.ID + "`", ""}
	}
	alive := run.HasRunner()
	if c.Bool("resume") {
		// A runner that has just given up waiting is still on its way out.
		if r, err := runner.Take(run); err == nil {
			return c.drive(r)
		} else if !errors.Is(err, state.ErrOwned) {
			return err
		}
	}
	result := struct {
		Run    string `json:"run"`
		ID     string `json:"id"`
		Answer string `json:"answer"`
		Runner bool   `json:"runner"`
	}{run.ID, q.ID, a.Text, alive}
	line := fmt.Sprintf("answered %s: %s", q.ID, a.Text)
	if !alive {
		line += fmt.Sprintf("\nThe run has no runner. Carry it on with `rkflow resume %s`.", run.ID)
	}
	return c.say(result, "%s", line)
}

func cancelCommand() *cli.Command {
	return &cli.Command{
		Name:      "cancel",
		Usage:     "end a run for good",
		ArgsUsage: "RUN",
		Description: `Interrupts its turns, ends its commands, runs its finally and removes its tmux server.

  rkflow cancel review-k3x9qa`,
		Action: action(1, 1, func(c call) error {
			run, err := c.run(c.arg(0))
			if err != nil {
				return err
			}
			ctx, stop := interruptible()
			defer stop()
			if err := runner.Cancel(ctx, run, progress(run.ID)); errors.Is(err, runner.ErrInterrupted) {
				return coded{err, exitInterrupted}
			} else if err != nil {
				return err
			}
			summary, err := run.Summary()
			if err != nil {
				return err
			}
			return c.report(run, string(summary.Status))
		}),
	}
}

func pauseCommand() *cli.Command {
	return &cli.Command{
		Name:      "pause",
		Usage:     "let a run start no new step until it is resumed",
		ArgsUsage: "RUN",
		Description: `Turns and commands that are under way go on to their end.

  rkflow pause review-k3x9qa`,
		Action: action(1, 1, func(c call) error {
			run, err := c.run(c.arg(0))
			if err != nil {
				return err
			}
			if _, err := runner.Pause(run, true); err != nil {
				return err
			}
			return c.report(run, "paused")
		}),
	}
}
