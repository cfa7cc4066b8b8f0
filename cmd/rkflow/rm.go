package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

func rmCommand() *cli.Command {
	return &cli.Command{
		Name:      "rm",
		Usage:     "remove runs, with their logs, servers and clean worktrees",
		ArgsUsage: "RUN… | --older-than AGE",
		Description: `A run that you name is cancelled first, if it could be resumed. One with a live
runner is refused. --older-than takes only runs that are done or cancelled.
Branches stay, and so does a run whose worktree holds uncommitted work.

  rkflow rm review-k3x9qa
  rkflow rm --older-than 30d
  rkflow rm --older-than 30d --yes`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "older-than", Usage: "list the runs that ended more than `AGE` ago, such as 30d or 12h"},
			&cli.BoolFlag{Name: "yes", Usage: "remove what --older-than lists"},
		},
		Action: action(0, many, remove),
	}
}

type removal struct {
	DryRun bool     `json:"dry_run"`
	Runs   []string `json:"runs"` // those removed, or in a dry run those chosen
}

func remove(c call) error {
	runs, err := c.runsToRemove()
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	result, verb := removal{c.IsSet("older-than") && !c.Bool("yes"), []string{}}, "removed"
	if result.DryRun {
		verb = "would remove"
	}
	for _, run := range runs {
		var failed error
		if ctx.Err() != nil {
			err = coded{errors.Join(err, runner.ErrInterrupted), exitInterrupted}
			break
		} else if !result.DryRun {
			failed = runner.Remove(ctx, run, progress(run.ID))
		}
		if err = errors.Join(err, failed); failed == nil {
			result.Runs = append(result.Runs, run.ID)
		}
	}
	if err != nil && c.Bool("json") {
		return partial{err, result}
	}
	return errors.Join(err, c.emit(result, func(w io.Writer) {
		for _, id := range result.Runs {
			fmt.Fprintln(w, verb, id)
		}
		if len(runs) == 0 {
			note("No run was done or cancelled more than %s ago.", c.String("older-than"))
		} else if result.DryRun {
			note("Nothing is removed yet. Add --yes to remove these.")
		}
	}))
}

// runsToRemove finds them all first, so that a mistyped id removes none.
func (c call) runsToRemove() (runs []*state.Run, err error) {
	ids := slices.Compact(slices.Sorted(slices.Values(c.args)))
	if c.IsSet("older-than") == (len(ids) > 0) || slices.Contains(ids, "") {
		return nil, failure{usagef("name the runs to remove, or give --older-than, but not both"), "`rkflow runs` lists them", ""}
	}
	if c.IsSet("older-than") {
		age, err := parseAge(c.String("older-than"))
		if err != nil {
			return nil, err
		}
		rows, err := runner.EndedBefore(c.home, time.Now().Add(-age))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			ids = append(ids, row.Run)
		}
	}
	for _, id := range ids {
		run, err := c.run(id)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// parseAge reads a duration, or a whole number of days.
func parseAge(word string) (time.Duration, error) {
	age, err := time.ParseDuration(word)
	if number, ok := strings.CutSuffix(word, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, usagef("%q is not an age: write one such as 30d, 12h or 90m", word)
	}
	return age, nil
}
