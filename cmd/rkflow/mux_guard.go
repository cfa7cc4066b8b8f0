package main

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux"
)

func guardCommand() *cli.Command {
	return &cli.Command{
		Name:      "guard",
		Usage:     "run tmux, but refuse a kill-server that names no server",
		ArgsUsage: "TMUX-ARGS…",
		Description: `Every argument is tmux's own. An agent that a run launches reaches tmux through
this command. RKFLOW_TMUX_GUARD=off lets one call through.

  rkflow mux guard kill-server              # refused
  rkflow mux guard -L scratch kill-server`,
		SkipFlagParsing: true,
		Action: func(ctx *cli.Context) error {
			args := ctx.Args().Tail() // the first is the "--" that execute adds
			if slices.Equal(args, []string{"--help"}) {
				ctx.Command.Flags = nil
				cli.HelpPrinter(ctx.App.Writer, cli.CommandHelpTemplate, ctx.Command)
				return nil
			}
			err := mux.GuardTmux(args)
			if errors.Is(err, mux.ErrBareKill) {
				return failure{err, "name the server, as in `tmux -L NAME kill-server`; or set RKFLOW_TMUX_GUARD=off for this call", ""}
			}
			return err
		},
	}
}
