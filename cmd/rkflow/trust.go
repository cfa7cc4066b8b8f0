package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

func trustFlag() cli.Flag {
	return &cli.BoolFlag{Name: "trust", Usage: "trust the flows from the repository's .rkflow/, as they are now"}
}

// loadFlow loads a flow by its path or name, and says which others its names hide.
func loadFlow(target string) (*workflow.Flow, runner.Sources, error) {
	flow, sources, err := runner.Load(target)
	for _, line := range sources.Shadows() {
		note("Note: %s", line)
	}
	return flow, sources, usage(err)
}

// loadToRun is loadFlow for a flow whose commands will run.
func (c call) loadToRun(target string) (*workflow.Flow, runner.Sources, error) {
	flow, sources, err := loadFlow(target)
	if sources.Asked = strings.Join(os.Args[1:], " "); err != nil {
		return nil, sources, err
	} else if c.Bool("trust") {
		return flow, sources, sources.Trust(c.home)
	}
	files, err := sources.Untrusted(c.home)
	if len(files) > 0 {
		what := "flow"
		if !slices.ContainsFunc(files, func(path string) bool { return !runner.IsProfile(path) }) {
			what = "profile"
		}
		err = failure{
			usagef("%s uses a %s from this repository that is new or has changed, and a %[2]s can run any command", target, what),
			"read " + strings.Join(files, ", ") + "; then give the same command with --trust", "untrusted",
		}
	}
	return flow, sources, err
}

// resumeEdited is resume with --flow.
func (c call) resumeEdited(run *state.Run) error {
	flow, sources, err := c.loadToRun(c.String("flow"))
	if err != nil {
		return err
	} else if _, err := c.budget(); err != nil {
		return err
	}
	r, err := runner.Take(run)
	if errors.Is(err, state.ErrOwned) {
		return failure{err, "the flow can change only while no runner is alive: stop that one with Ctrl-C or SIGTERM, and the agents work on", ""}
	} else if err != nil {
		return err
	}
	if err := r.Edit(flow, sources); err != nil {
		r.Release()
		if _, ok := errors.AsType[runner.Misfit](err); ok {
			return failure{usage(err), fmt.Sprintf("%s is as it was", run.ID), "incompatible"}
		}
		return err
	}
	return c.drive(r)
}
