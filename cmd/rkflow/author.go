package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/workflow"
)

func authoringCommands() []*cli.Command {
	return []*cli.Command{flowsCommand(), initCommand(), checkCommand(), graphCommand(), schemaCommand()}
}

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "find the mistakes in flows",
		ArgsUsage: "FLOW…",
		Description: `Prints each error of the flows, and of the files that they use, as
file:line:column: message. It exits 2 if there is one. Test files are passed over,
and a file in a folder called programs is checked as a profile.
A use of a step's data that does not fit its schema is a warning, on standard error.

  rkflow check nightly
  rkflow check .rkflow/*.yaml --json`,
		Action: action(1, many, checkFlows),
	}
}

func checkFlows(c call) error {
	targets := slices.DeleteFunc(slices.Clone(c.args), runner.IsTest)
	if len(targets) == 0 {
		return failure{usagef("%s is a test file, not a flow", c.arg(0)), "`rkflow test` checks and runs it", ""}
	}
	valid, problems, warnings := runner.Check(targets)
	for _, w := range warnings {
		w.Message = "warning: " + w.Message
		fmt.Fprintln(os.Stderr, text.Safe(w.Error()))
	}
	result := struct {
		Valid    []string          `json:"valid"`
		Warnings workflow.Problems `json:"warnings,omitempty"`
	}{append([]string{}, valid...), warnings}
	if problems == nil {
		return c.emit(result, func(w io.Writer) {
			for _, file := range valid {
				fmt.Fprintln(w, text.Safe(file)+": ok")
			}
		})
	} else if c.Bool("json") {
		return partial{problems, result}
	}
	fmt.Println(text.Safe(problems.Error()))
	return exit(2)
}

func graphCommand() *cli.Command {
	return &cli.Command{
		Name:      "graph",
		Usage:     "draw a flow as a Mermaid flowchart",
		ArgsUsage: "FLOW",
		Description: `A flow that it calls is one node.

  rkflow graph review > review.mmd`,
		Action: action(1, 1, func(c call) error {
			flow, _, err := loadFlow(c.arg(0))
			if err != nil {
				return err
			}
			result := struct {
				Mermaid string `json:"mermaid"`
			}{flow.Mermaid()}
			return c.emit(result, func(w io.Writer) { fmt.Fprint(w, text.Safe(result.Mermaid)) })
		}),
	}
}

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of flow files, for editors",
		Description: `A flow points at it with the line "# yaml-language-server: $schema=flow.schema.json".

  rkflow schema > .rkflow/flow.schema.json`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "program", Usage: "print that of an agent program's profile instead"}},
		Action: action(0, 0, func(c call) error {
			schema, err := workflow.Schema(runner.Specs())
			if c.Bool("program") {
				schema, err = program.Schema()
			}
			if err != nil {
				return err
			}
			return c.emit(json.RawMessage(schema), func(w io.Writer) { fmt.Fprintf(w, "%s", schema) })
		}),
	}
}
