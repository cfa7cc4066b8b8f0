package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/undo"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/workflow"
)

func approveFlag() cli.Flag {
	return &cli.StringFlag{Name: "approve", Usage: "merge the approve block in `FILE` into every agent's policy"}
}

// extraPolicy reads approveFlag.
func (c call) extraPolicy() (approve.Policy, error) {
	if !c.IsSet("approve") {
		return approve.Policy{}, nil
	}
	data, err := runner.ReadFile(c.String("approve"))
	if err != nil {
		return approve.Policy{}, usage(err)
	}
	return workflow.ParsePolicy(c.String("approve"), data)
}

func policyCommand() *cli.Command {
	return &cli.Command{
		Name:      "policy",
		Usage:     "say what a flow's policy would do with a command",
		ArgsUsage: "COMMAND",
		Description: `The command is judged as if an agent in this directory asked for it. It is not run, and no checkpoint is taken.

  rkflow policy 'go test ./... && rm -rf build'
  rkflow policy 'git push' --flow nightly.yaml`,
		Flags:  []cli.Flag{&cli.StringFlag{Name: "flow", Value: "builtin:review", Usage: "whose policy: a `FLOW`'s path or name"}, approveFlag()},
		Action: action(1, 1, policy),
	}
}

func policy(c call) error {
	flow, _, err := runner.Load(c.String("flow"))
	if err != nil {
		return usage(err)
	}
	extra, err := c.extraPolicy()
	if err != nil {
		return err
	}
	settings, err := config.Load()
	if err != nil {
		return err
	}
	scope := approve.Scope{Temp: os.TempDir(), Resolve: proc.RealPath}
	scope.Home, _ = os.UserHomeDir()
	if scope.Dir, err = workingDir(); err != nil {
		return err
	}
	disk := undo.Survey(c.Context.Context, scope.Dir, time.Time{}, string(c.home))
	scope.Disk = disk
	verdict := flow.LiteralPolicy().Merge(settings.Policy).Merge(extra).Decide(scope, approve.Request{Kind: approve.Command, Command: c.arg(0)})
	return c.emit(verdict, func(w io.Writer) {
		fmt.Fprintf(w, "decision:  %s\ndangerous: %t\nreason:    %s\n", verdict.Decision, verdict.Dangerous, text.Safe(verdict.Reason))
		fmt.Fprintf(w, "outward:     %t\nrecoverable: %t\n", verdict.Outward, verdict.Recoverable)
		if verdict.Grounds != "" {
			fmt.Fprintf(w, "grounds:     %s\n", text.Safe(verdict.Grounds))
		}
	})
}
