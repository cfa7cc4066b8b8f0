package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/host/notify"
	"github.com/rkflow/rkflow/mux"
)

func awaitCommand() *cli.Command {
	return &cli.Command{
		Name:      "await",
		Usage:     "wait for an agent's state",
		ArgsUsage: "TARGET…",
		Description: `Prints the state that was reached, or file, running (the time ran out) or gone (exit 1).

  rkflow mux await %5 --until idle,waiting --timeout 600
  rkflow mux await --any %1 %5 %9
  rkflow mux await %5 --ready`,
		Flags: muxFlags(
			&cli.StringFlag{Name: "until", Value: "idle", Usage: "the `STATES` to wait for: idle, waiting, active"},
			&cli.StringFlag{Name: "file", Usage: "also end when `PATH` exists"},
			&cli.BoolFlag{Name: "after-active", Usage: "count a state only after the pane has been active"},
			&cli.BoolFlag{Name: "any", Usage: "wait on several panes, for the first"},
			&cli.BoolFlag{Name: "ready", Usage: "wait for a new program to take input: ready, parked or narrow"},
			&cli.BoolFlag{Name: "notify", Usage: "send a notification when the wait ends"},
			timeoutFlag(300),
		),
		Action: action(1, many, await),
	}
}

func await(c call) error {
	switch {
	case c.Bool("ready") && (c.IsSet("until") || c.IsSet("file") || c.Bool("after-active") || c.Bool("any")):
		return usagef("--ready excludes --until, --file, --after-active and --any")
	case len(c.args) > 1 && !c.Bool("any"):
		return usagef("give one target, or several with --any")
	}
	until, badStates := mux.States(c.String("until"))
	timeout, badTimeout := c.timeout()
	s, err := c.server()
	if err := cmp.Or(badStates, badTimeout, err); err != nil {
		return err
	}
	panes, err := s.Arm(c.args...)
	if err != nil {
		return err
	}
	var w mux.Waited
	if c.Bool("ready") {
		w, err = s.Ready(context.Background(), panes[0].Ref(), timeout)
	} else {
		w, err = s.Await(context.Background(), mux.Wait{Panes: panes, Until: until, AfterActive: c.Bool("after-active"), File: c.String("file"), Timeout: timeout})
	}
	if err != nil {
		return err
	}

	line := w.Report
	if c.Bool("any") || c.Bool("ready") && w.Report != mux.ReportGone {
		line = strings.TrimSpace(line + " " + w.Target)
	}
	if w.Detail != "" {
		line += " (" + w.Detail + ")"
	}
	switch w.Report {
	case "parked":
		note("%s takes no input. Its screen ends with:\n%s", w.Target, w.Screen)
	case "narrow":
		note("%s is %s, and an input box needs 80x20: resize or move the pane, and try again", w.Target, w.Detail)
	}
	if c.Bool("notify") {
		defer notify.Send(notify.Event{Kind: "await", Message: strings.TrimSpace(w.Report + " " + w.Target), Choices: []string{}})
	}
	return c.reportWait(w, w, line)
}

// reportWait prints the end of a wait. A pane that has gone is a failure.
func (c call) reportWait(w mux.Waited, result any, line string) error {
	if w.Report != mux.ReportGone {
		return c.say(result, "%s", line)
	}
	if !c.Bool("json") {
		fmt.Println(line)
	}
	return failure{fmt.Errorf("pane %s is gone, or its agent is", w.Target), "", mux.ReportGone}
}
