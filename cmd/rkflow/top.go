package main

import (
	"io"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/tui"
	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
)

func topCommand() *cli.Command {
	return &cli.Command{
		Name:  "top",
		Usage: "watch and steer every run and agent",
		Description: `Those that need you come first. Outside a terminal it prints them once.

  rkflow top`,
		Action: action(0, 0, func(c call) error {
			if !c.Bool("json") && term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
				return tui.Top(c.home)
			}
			statuses, err := (&runner.Lookout{Home: c.home}).Overview()
			if err != nil {
				return err
			}
			return c.emit(statuses, func(w io.Writer) {
				var rows []runner.Row
				for _, s := range statuses {
					rows = append(rows, s.Row)
				}
				view.Runs(w, rows)
			})
		}),
	}
}
