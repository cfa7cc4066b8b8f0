package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/mux/program"
)

func fleetCommands() []*cli.Command {
	return []*cli.Command{agentsCommand(), watchCommand(), compactCommand(), goalCommand(), jobsCommand()}
}

func agentsCommand() *cli.Command {
	return &cli.Command{
		Name: "agents", Usage: "list a server's agents, with their states, context sizes and goals",
		Description: `It also lists agents that rkflow did not start. What cannot be known is blank, and null with --json.

  rkflow agents
  rkflow agents --state waiting -L work --json`,
		Flags: muxFlags(&cli.StringFlag{Name: "state", Usage: "only those in this `STATE`: idle, active, waiting or unknown"}),
		Action: onServer(0, func(c call, s mux.Server) error {
			states := map[string]program.State{"idle": program.Idle, "active": program.Active, "waiting": program.Waiting, "unknown": program.Unknown}
			want, valid := states[c.String("state")]
			if c.IsSet("state") && !valid {
				return usagef("there is no state %q: use idle, active, waiting or unknown", c.String("state"))
			}
			agents, err := fleet.Agents(s)
			if err != nil {
				return err
			}
			agents = slices.DeleteFunc(agents, func(a fleet.Agent) bool { return valid && a.Doing() != want })
			rows := [][]string{{"PANE", "LABEL", "NAME", "PROGRAM", "STATE", "TOKENS", "GOAL", "CWD"}}
			for _, a := range agents {
				rows = append(rows, []string{
					a.Pane, orZero(a.Label), orZero(a.Name), orZero(a.Program), string(a.Doing()), tokenCell(a.Tokens), orZero(a.GoalAge), orZero(a.Dir),
				})
			}
			return c.emit(agents, func(w io.Writer) { view.Table(w, rows) })
		}),
	}
}

func tokenCell(tokens *int) string {
	if tokens == nil {
		return ""
	}
	return strconv.Itoa(*tokens)
}

func watchCommand() *cli.Command {
	return &cli.Command{
		Name: "watch", Usage: "print what changes among a server's agents, a JSON object a line",
		Description: `The events are pane-idle, pane-waiting, goal-ended, context-high, pane-gone and job-ended.
What is so already when the watch starts is not an event.

  rkflow watch --threshold 150000
  rkflow watch --once -L work`,
		Flags: muxFlags(
			&cli.IntFlag{Name: "threshold", Value: 400_000, Usage: "report a context that reaches `N` tokens"},
			&cli.BoolFlag{Name: "once", Usage: "wait for the next change, print its events, and exit"},
		),
		Action: onServer(0, func(c call, s mux.Server) error {
			if c.Int("threshold") <= 0 {
				return usagef("--threshold must be above 0")
			}
			ctx, stop := interruptible()
			defer stop()
			seeded := func(agents int) {
				if !c.Bool("quiet") {
					note("watching; agents now: %d", agents)
				}
			}
			err := fleet.Watch(ctx, s, c.Int("threshold"), seeded, func(events []fleet.Event) (bool, error) {
				for _, e := range events {
					if err := printJSON(os.Stdout, e, ""); err != nil {
						return true, err
					}
				}
				return c.Bool("once"), nil
			})
			if errors.Is(err, context.Canceled) || ctx.Err() != nil {
				if c.Bool("once") {
					return fmt.Errorf("stopped before any event: %w", err)
				}
				return nil
			}
			return err
		}),
	}
}
