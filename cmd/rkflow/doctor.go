package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/doctor"
	"github.com/rkflow/rkflow/internal/text"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check that this machine can run flows",
		Description: `Checks tmux, git, the agent programs, hooks, the locale, the state folder, the
sockets' folder and what old runs have left. Exits 1 if a check fails; a note
is no failure.

  rkflow doctor
  rkflow doctor --json`,
		Action: action(0, 0, examine),
	}
}

func examine(c call) error {
	ctx, stop := interruptible()
	defer stop()
	findings, err := doctor.Examine(ctx, c.home)
	if ctx.Err() != nil {
		return exit(exitInterrupted)
	} else if err != nil {
		return err
	}
	if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fail }) {
		if err = errors.New("a check failed: apply its fix, and run `rkflow doctor` again"); c.Bool("json") {
			return partial{err, findings}
		}
	}
	return errors.Join(err, c.emit(findings, func(w io.Writer) {
		for _, f := range findings {
			said := f.Detail
			if f.Fix != "" {
				said += "\nfix: " + f.Fix
			}
			fmt.Fprintf(w, "%-5s %-9s %s\n", f.Level, f.Check, strings.ReplaceAll(text.Safe(said), "\n", fmt.Sprintf("\n%16s", "")))
		}
	}))
}
