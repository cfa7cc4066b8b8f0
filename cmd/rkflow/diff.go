package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
)

func diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show a run's work so far, or that of one round",
		ArgsUsage: "[RUN] [ROUND]",
		Description: `RUN defaults to this directory's latest. Through a pipe the output is an exact patch.

  rkflow diff
  rkflow diff review-k3x9qa --round 2 --stat`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "round", Usage: "show only what the turns of round `N` have changed"},
			&cli.BoolFlag{Name: "stat", Usage: "show a line for each file"},
		},
		Action: action(0, 2, showDiff),
	}
}

func showDiff(c call) error {
	word := cmp.Or(c.String("round"), c.arg(1))
	round, err := strconv.Atoi(word)
	if word != "" && (err != nil || round < 1) {
		return usagef("%q is not a round: they count from 1", word)
	}
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	changes, err := runner.Diff(c.Context.Context, run, round, c.Bool("stat"))
	if err != nil {
		return err
	}
	return c.emit(append([]runner.Change{}, changes...), func(w io.Writer) {
		for _, change := range changes {
			if len(changes) > 1 { // git apply passes over such a line
				fmt.Fprintln(w, "#", text.Line(cmp.Or(change.Round, change.Branch, change.Dir), 200))
			}
			if term.IsTerminal(int(os.Stdout.Fd())) {
				change.Text = text.Exact(strings.ReplaceAll(change.Text, "\r\n", "\n"))
			}
			fmt.Fprint(w, change.Text)
		}
		if len(changes) == 0 {
			note("No change has been recorded.")
		}
	})
}
