package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux"
)

func paneCommands() []*cli.Command {
	return []*cli.Command{sendCommand(), awaitCommand(), captureCommand(), killCommand()}
}

func captureCommand() *cli.Command {
	return &cli.Command{
		Name:      "capture",
		Usage:     "read a pane",
		ArgsUsage: "TARGET",
		Description: `Prints rows of history, and then the whole screen, as plain text.

  rkflow mux capture %5 --lines 200
  rkflow mux capture %5 --classify --json`,
		Flags: muxFlags(
			&cli.IntFlag{Name: "lines", Aliases: []string{"l"}, Value: 50, Usage: "`N` rows of history"},
			&cli.BoolFlag{Name: "raw", Usage: "print the text alone, as tmux gives it"},
			&cli.BoolFlag{Name: "classify", Usage: "say whether the pane asks a question or shows a dialog"},
		),
		Action: action(1, 1, capture),
	}
}

func capture(c call) error {
	if c.Bool("raw") && (c.Bool("json") || c.Bool("classify")) {
		return usagef("--raw excludes --json and --classify")
	}
	s, place, err := c.pane()
	if err != nil {
		return err
	}
	captured, err := s.Capture(place, c.Int("lines"), c.Bool("classify"))
	if err != nil {
		return err
	}
	return c.emit(captured, func(w io.Writer) {
		if !c.Bool("raw") {
			fmt.Fprint(w, captureHeader(captured))
		}
		fmt.Fprint(w, captured.Content)
	})
}

func captureHeader(c mux.Captured) string {
	var facts []string
	if c.Dir != "" {
		facts = append(facts, "cwd: "+c.Dir)
	}
	if c.State != nil && c.Duration != nil {
		facts = append(facts, fmt.Sprintf("agent: %s (%s)", *c.State, *c.Duration))
	} else if c.State != nil {
		facts = append(facts, "agent: "+string(*c.State))
	}
	lines := []string{"--- pane " + c.Pane + " ---"}
	if facts != nil {
		lines = append(lines, strings.Join(facts, " | "))
	}
	if c.Classified != nil {
		if q := c.Questions; q.Reason != nil {
			lines = append(lines, "question: none ("+*q.Reason+")")
		} else {
			lines = append(lines, "question: "+q.Indicator+" — "+q.Snippet)
		}
		if d := c.Dialog; d != nil {
			lines = append(lines, fmt.Sprintf("dialog: %s — %s [%s]", d.Kind, d.Question, strings.Join(d.Options, " | ")))
		}
	}
	return strings.Join(lines, "\n") + "\n---\n"
}

func killCommand() *cli.Command {
	return &cli.Command{
		Name:      "kill",
		Usage:     "remove a pane, unless its agent works or waits",
		ArgsUsage: "TARGET",
		Description: `It also spares the panes of a protected server.

  rkflow mux kill %12`,
		Flags: muxFlags(&cli.BoolFlag{Name: "force", Usage: "skip both checks"}),
		Action: action(1, 1, func(c call) error {
			s, place, err := c.pane()
			if err != nil {
				return err
			}
			killed, err := s.Kill(place.Pane, c.Bool("force"))
			if err != nil {
				return err
			}
			return c.say(killed, "killed %s", killed.Target)
		}),
	}
}
