package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/flowtest"
	"github.com/rkflow/rkflow/workflow"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Name:      "test",
		Usage:     "run a flow's tests, with no agents and no commands",
		ArgsUsage: "FLOW…",
		Description: `Runs the cases in NAME.test.yaml, beside the flow. FLOW is a name, a path, or the
test file's path. It exits 1 if a case fails, and 2 if a file is invalid.

  cases:
    - name: the second try passes
      inputs: {bug: the parser hangs}
      script:                         # by step id; a list answers in turn
        build: {reply: Done., expect: the parser hangs}
        tests: [{exit_code: 1}, ok]
      expect: {status: done, path: [tests, tests], outputs: {rounds: 2}}

  rkflow test review
  rkflow test .rkflow/*.test.yaml --json`,
		Action: action(1, many, testFlows),
	}
}

func testFlows(c call) error {
	var reports []flowtest.Report
	var problems workflow.Problems
	var invalid error
	seen, failed := map[string]bool{}, 0
	for _, target := range c.args {
		report, err := flowtest.Run(c.Context.Context, target)
		if more, ok := errors.AsType[workflow.Problems](err); ok {
			problems = append(problems, more...)
		} else if invalid = errors.Join(invalid, err); err == nil && !seen[report.File] {
			seen[report.File], reports, failed = true, append(reports, report), failed+report.Failed()
		}
	}
	if problems != nil {
		invalid = errors.Join(problems, invalid)
	}
	show := func(w io.Writer) {
		for _, report := range reports {
			fmt.Fprint(w, report)
		}
	}
	if invalid == nil && failed == 0 {
		return c.emit(reports, show)
	} else if !c.Bool("json") {
		show(os.Stdout)
	}
	if invalid != nil {
		return partial{usage(invalid), reports}
	}
	return partial{failure{fmt.Errorf("%d of the cases failed", failed), "", "cases_failed"}, reports}
}
