package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
)

func muxPanesCommand() *cli.Command {
	return &cli.Command{
		Name: "panes", Usage: "list a server's panes, with their agents' states",
		Description: `With --json, has_agent says whether an agent still runs in a pane that shows a shell.

  rkflow mux panes
  rkflow mux panes -L scratch --json`,
		Flags: muxFlags(),
		Action: onServer(0, func(c call, s mux.Server) error {
			panes, err := s.Panes()
			if err != nil {
				return err
			}
			rows := [][]string{{"SESSION", "WINDOW", "PANE", "ACTIVE", "AGENT", "COMMAND", "CWD"}}
			for _, p := range panes {
				var active []string
				if p.WindowActive {
					active = append(active, "window")
				}
				if p.PaneActive {
					active = append(active, "pane")
				}
				agent := string(orZero(p.State))
				if p.StateAge != nil {
					agent += " (" + *p.StateAge + ")"
				}
				rows = append(rows, []string{p.Session, fmt.Sprintf("%d:%s", p.WindowIndex, p.WindowName), p.Pane, strings.Join(active, "+"), agent, p.Command, p.Dir})
			}
			return c.emit(panes, func(w io.Writer) { view.Table(w, rows) })
		}),
	}
}

func muxSessionsCommand() *cli.Command {
	return &cli.Command{
		Name: "sessions", Usage: "list a server's sessions",
		Description: `A group of sessions is one row.

  rkflow mux sessions --all`,
		Flags: muxFlags(&cli.BoolFlag{Name: "all", Usage: "also list HexoKit's own sessions, whose names start with _rk-"}),
		Action: onServer(0, func(c call, s mux.Server) error {
			sessions, err := s.Sessions(c.Bool("all"))
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "ROLE", "ATTACHED", "WINDOWS", "PATH"}}
			for _, s := range sessions {
				rows = append(rows, []string{s.Name, s.Role, strconv.Itoa(s.Attached), strconv.Itoa(s.Windows), s.Dir})
			}
			return c.emit(sessions, func(w io.Writer) { view.Table(w, rows) })
		}),
	}
}

func muxProcessCommand() *cli.Command {
	return &cli.Command{
		Name: "process", Usage: "show the processes in a pane", ArgsUsage: "TARGET",
		Description: `Agents, node and git are tagged.

  rkflow mux process %5`,
		Flags: muxFlags(),
		Action: onServer(1, func(c call, s mux.Server) error {
			found, err := s.Processes(c.arg(0))
			if err != nil {
				return err
			}
			return c.emit(found, func(w io.Writer) {
				fmt.Fprintf(w, "Pane %s (PID %d)\n", found.Pane, found.PID)
				if printProcesses(w, found.Processes, ""); found.HasAgent {
					fmt.Fprintln(w, "\nAgent process detected.")
				}
			})
		}),
	}
}

func printProcesses(w io.Writer, list []mux.Process, indent string) {
	for _, p := range list {
		tag := " [" + p.Class + "]"
		if p.Class == "other" {
			tag = ""
		}
		fmt.Fprintf(w, "%s%d %s%s\n", indent, p.PID, text.Line(p.Name, 200), tag)
		printProcesses(w, p.Children, indent+"  ")
	}
}

// onServer makes the action of a verb with so many arguments, on the server that -L or -S names.
func onServer(args int, do func(call, mux.Server) error) cli.ActionFunc {
	return action(args, args, func(c call) error {
		s, err := c.server()
		if err != nil {
			return err
		}
		return do(c, s)
	})
}
