package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

func flowsCommand() *cli.Command {
	return &cli.Command{
		Name:  "flows",
		Usage: "list the flows that can be run by name",
		Description: `A name is looked for in the repository's .rkflow/, then in ~/.config/rkflow/, then
among the built-ins. builtin:NAME is always the built-in.

  rkflow flows
  rkflow flows --json`,
		Action: action(0, 0, func(c call) error {
			all, err := runner.Catalog(c.home)
			if err != nil {
				return err
			}
			return c.emit(all, func(w io.Writer) {
				var entries []string
				for _, d := range all {
					entries = append(entries, describeFlow(d))
				}
				fmt.Fprintln(w, text.Safe(strings.Join(entries, "\n\n")))
			})
		}),
	}
}

func describeFlow(d runner.Described) string {
	head := fmt.Sprintf("%s (%s, %s)", d.Name, d.Source, d.Path)
	if d.Source == runner.BuiltIn {
		head = fmt.Sprintf("%s (%s)", d.Name, d.Source)
	}
	if d.HiddenBy != "" {
		head += ": hidden by " + d.HiddenBy
		if d.Source == runner.BuiltIn {
			head += "; run it as builtin:" + d.Name
		}
	} else if d.NeedsTrust {
		head += ": needs --trust"
	}
	lines := []string{head}
	if d.Error != "" {
		lines = append(lines, "invalid: "+d.Error)
	} else if d.Description != "" {
		lines = append(lines, strings.Join(strings.Fields(d.Description), " "))
	}
	for _, in := range d.Inputs {
		form := "required"
		if !in.Required {
			value, _ := workflow.EncodeJSON(in.Default)
			form = "default " + strings.TrimSpace(string(value))
		}
		line := fmt.Sprintf("  %-12s %s (%s, %s)", in.Name, strings.Join(strings.Fields(in.Description), " "), in.Type, form)
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n  ")
}

func initCommand() *cli.Command {
	return &cli.Command{
		Name:      "init",
		Usage:     "start a flow of your own in .rkflow/",
		ArgsUsage: "[NAME]",
		Description: `Writes a commented starter (by default called starter), its tests and the schema for
your editor. With a built-in's name it copies that flow, and those that it calls.
It never replaces a file.

  rkflow init nightly
  rkflow init review`,
		Action: action(0, 1, initFlow),
	}
}

func initFlow(c call) error {
	name := cmp.Or(strings.TrimPrefix(c.arg(0), "builtin:"), "starter")
	name = strings.TrimSuffix(strings.TrimSuffix(name, ".yaml"), ".yml")
	if state.CheckName(name) != nil || strings.Contains(name, ".") {
		return usagef("%q cannot be a flow's name: use letters, digits, - and _", name)
	}
	done, err := runner.Init(c.home, name)
	if err != nil {
		return err
	}
	for _, hidden := range done.Hides {
		note("Note: %s now means the copy here; the built-in flow is builtin:%[1]s", hidden)
	}
	return c.emit(done, func(w io.Writer) {
		for _, path := range done.Written {
			fmt.Fprintln(w, "wrote", path)
		}
		for _, path := range done.Kept {
			fmt.Fprintln(w, "kept ", path)
		}
		note("Try `rkflow test %s`. Once you have edited it, run it by its path, or by its name with --trust.", name)
	})
}
