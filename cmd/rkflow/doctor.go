package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/doctor"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "check that this machine can run flows",
		Description: `Checks tmux, git, the agent programs, hooks, the locale, the state folder, the
sockets' folder and what old runs have left. Exits 1 if a check fails; a note
is no failure. With --try it takes one program through a turn, a request and an
interrupt instead, which calls your model four times or so.

  rkflow doctor
  rkflow doctor --json
  rkflow doctor --try qwen`,
		Flags:  []cli.Flag{&cli.StringFlag{Name: "try", Usage: "try a `PROGRAM[:MODEL]` on your own account"}, trustFlag()},
		Action: action(0, 0, examine),
	}
}

func (c call) findings(ctx context.Context) ([]doctor.Finding, error) {
	if !c.IsSet("try") {
		return doctor.Examine(ctx, c.home)
	}
	use, err := runner.ParseOverride(c.String("try"))
	if err != nil || len(use.Fallback) > 0 {
		return nil, usage(cmp.Or(err, errors.New("--try takes one program")))
	}
	if p, _ := runner.FindProfiles().Program(use.Use); runner.Executable(p) == "" {
		return nil, usagef("%s is a protocol: try a profile that extends it", use.Use)
	}
	if c.Bool("trust") {
		if err := (runner.Sources{Profiles: runner.FindProfiles(), Asked: use.Use}).Trust(c.home); err != nil {
			return nil, err
		}
	}
	note("This calls your model: %s gets four short prompts on your account, in an empty folder that it is told to trust.", use.Use)
	return doctor.Try(ctx, c.home, use)
}

func examine(c call) error {
	ctx, stop := interruptible()
	defer stop()
	findings, err := c.findings(ctx)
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
