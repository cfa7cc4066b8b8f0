package main

import (
	"math"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
)

func muxCommand() *cli.Command {
	return &cli.Command{
		Name:  "mux",
		Usage: "work on tmux panes and servers directly",
		Description: `A TARGET is %N (a pane), @N (a window), =session:window, or a label.

  rkflow mux send %5 "Review this plan" --await
  rkflow mux capture %5 --classify`,
		Subcommands: slices.Concat(paneCommands(), serverCommands(), bridgeCommands(), shellCommands(), []*cli.Command{guardCommand()}),
	}
}

// muxFlags gives the flags of a verb that works on one server.
func muxFlags(own ...cli.Flag) []cli.Flag {
	return slices.Concat(own, serverFlags(), []cli.Flag{quietFlag()})
}

func quietFlag() cli.Flag { return &cli.BoolFlag{Name: "quiet", Usage: "print no warnings"} }

// warn prints a warning, unless --quiet is given.
func (c call) warn(format string, args ...any) {
	if !c.Bool("quiet") {
		note("warning: "+format, args...)
	}
}

// server gives the server that -L or -S names.
func (c call) server() (mux.Server, error) {
	socket, err := c.socket()
	return mux.At(c.home, socket), err
}

// pane gives the server, and the pane that the first argument names.
func (c call) pane() (mux.Server, tmux.Place, error) {
	s, err := c.server()
	if err != nil {
		return s, tmux.Place{}, err
	}
	place, err := s.Resolve(c.arg(0))
	return s, place, err
}

func timeoutFlag(seconds float64) cli.Flag {
	return &cli.Float64Flag{Name: "timeout", Value: seconds, Usage: "give up after so many `SECONDS`; 0 for never"}
}

// timeout reads timeoutFlag.
func (c call) timeout() (time.Duration, error) {
	seconds := c.Float64("timeout")
	if seconds < 0 || math.IsNaN(seconds) {
		return 0, usagef("--timeout must not be negative")
	}
	return time.Duration(min(seconds, 1e9) * float64(time.Second)), nil
}
