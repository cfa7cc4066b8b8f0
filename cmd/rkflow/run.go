package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/tui"
	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a flow",
		ArgsUsage: "FLOW [NAME=VALUE…]",
		Description: `FLOW is a path, or a name in .rkflow/, your config folder or the built-ins.
A list input is JSON, or its name repeated.

  rkflow run review task="Add rate limiting" test="go test ./..."
  rkflow run review --file task=plan.md --agent reviewer=claude:opus
  rkflow run review task="Fix the parser" --worktree --setup "npm ci"`,
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "id", Usage: "the run's `ID`"},
			&cli.StringSliceFlag{Name: "file", Usage: "take an input from a file, or from - for standard input: `NAME=PATH`", KeepSpace: true},
			agentFlag(),
			&cli.StringSliceFlag{Name: "pane", Usage: "adopt a running pane as an agent: `NAME=TARGET`"},
			approveFlag(), trustFlag(),
			&cli.GenericFlag{Name: "worktree", Value: &optional{}, Usage: "work on a new branch from HEAD, and leave this checkout alone; --worktree=`BRANCH` names it"},
			&cli.StringFlag{Name: "setup", Usage: "with --worktree, a `COMMAND` to run there first"},
			&cli.BoolFlag{Name: "keep", Usage: "keep the run's tmux server, marked ephemeral"},
		}, driveFlags(), serverFlags()),
		Action: action(1, many, startRun),
	}
}

func startRun(c call) error {
	flow, sources, err := c.loadToRun(c.arg(0))
	if err != nil {
		return err
	}
	plan := runner.Plan{Sources: sources, Keep: c.Bool("keep")}
	if worktree := c.Generic("worktree").(*optional); worktree.given && worktree.value != "false" {
		plan.Worktree = &runner.Worktree{Branch: worktree.value, Setup: c.String("setup")}
	} else if c.IsSet("setup") {
		return usagef("--setup prepares a worktree: add --worktree")
	}
	if plan.Agents, err = overrides(c); err != nil {
		return usage(err)
	}
	if plan.Approve, err = c.extraPolicy(); err != nil {
		return err
	}
	if _, err := c.budget(); err != nil {
		return err
	}
	if plan.Adopt, err = c.socket(); err != nil {
		return err
	}
	if plan.Inputs, err = inputs(c, flow); err != nil {
		return usage(err)
	}
	if err = plan.CheckOverrides(flow); err == nil && c.IsSet("id") {
		err = state.CheckName(c.String("id"))
	}
	if err != nil {
		return usage(err)
	}
	dir, err := workingDir()
	if err != nil {
		return err
	}
	r, err := runner.Create(c.home, c.String("id"), dir, flow, plan)
	if err != nil {
		return err
	}
	return c.drive(r)
}

// pair splits NAME=VALUE.
func pair(word, form string) (name, value string, err error) {
	name, value, ok := strings.Cut(word, "=")
	if !ok || name == "" {
		err = fmt.Errorf("%q is not %s", word, form)
	}
	return name, value, err
}

func inputs(c call, flow *workflow.Flow) (workflow.Inputs, error) {
	given := map[string][]string{}
	for _, word := range c.args[1:] {
		name, value, err := pair(word, "NAME=VALUE; quote a value that has spaces")
		if err != nil {
			return nil, err
		}
		if !utf8.ValidString(word) {
			return nil, fmt.Errorf("the input %s is not UTF-8 text", name)
		}
		given[name] = append(given[name], value)
	}
	for _, word := range c.StringSlice("file") {
		name, path, err := pair(word, "NAME=PATH")
		if err != nil {
			return nil, err
		}
		value, err := readText(path)
		if err != nil {
			return nil, fmt.Errorf("--file %s: %w", word, err)
		}
		given[name] = append(given[name], value)
	}
	bound, err := flow.Bind(given)
	if missing, _ := errors.AsType[workflow.MissingInputs](err); missing != nil && tui.Interactive() {
		askFor(missing, given)
		bound, err = flow.Bind(given)
	}
	for name, texts := range given {
		if list, _ := bound[name].([]any); len(list) == 1 && list[0] == texts[0] && strings.Contains(strings.TrimSpace(texts[0]), "\n") {
			note(`Note: all the lines of %s are one element. For several, give a JSON list such as ["a", "b"], or repeat the name.`, name)
			if name == "tasks" && strings.Contains(texts[0], "[ ]") {
				note("For a task to each checkbox, use `rkflow run ship --file plan=FILE`.")
			}
		}
	}
	return bound, err
}

// askFor asks the person at the terminal for inputs, a line each.
func askFor(missing workflow.MissingInputs, given map[string][]string) {
	lines := bufio.NewReader(os.Stdin)
	for _, in := range missing {
		fmt.Fprintf(os.Stderr, "%s (%s): ", in.Name, text.Line(cmp.Or(in.Description, in.Type), 200))
		line, _ := lines.ReadString('\n')
		if line = strings.TrimSpace(line); line == "" {
			return
		}
		given[in.Name] = []string{line}
	}
}

// flowHelp is what `run FLOW --help` adds.
func flowHelp(name string) error {
	flow, _, err := runner.Load(name)
	if err == nil {
		fmt.Print("\n", view.Inputs(flow))
	}
	return usage(err)
}

// readText reads a text file, or with "-" standard input.
func readText(path string) (string, error) {
	var data []byte
	var err error
	if path != "-" {
		data, err = runner.ReadFile(path)
	} else if data, err = io.ReadAll(io.LimitReader(os.Stdin, runner.MaxFile+1)); len(data) > runner.MaxFile {
		err = fmt.Errorf("standard input is larger than the limit of %d MiB", runner.MaxFile>>20)
	}
	if err != nil {
		return "", err
	}
	return workflow.DecodeText(data)
}

func agentFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "agent", Usage: "use another program for an agent, or several with commas, which take over in turn: `NAME=PROGRAM[:MODEL]`"}
}

func overrides(c call) (map[string]runner.Override, error) {
	all := map[string]runner.Override{}
	for _, word := range c.StringSlice("agent") {
		name, value, err := pair(word, "NAME=PROGRAM[:MODEL]")
		if err != nil {
			return nil, err
		}
		if all[name], err = runner.ParseOverride(value); err != nil {
			return nil, fmt.Errorf("--agent %s: %w", word, err)
		}
	}
	for _, word := range c.StringSlice("pane") {
		name, target, err := pair(word, "NAME=TARGET")
		if err = errors.Join(err, mux.CheckTarget(target)); err != nil {
			return nil, err
		}
		o := all[name]
		o.Pane = target
		all[name] = o
	}
	return all, nil
}
