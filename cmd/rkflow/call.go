package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// call is one use of a command.
type call struct {
	*cli.Context
	home state.Home
	args []string
}

// many stands for no limit on a command's arguments.
const many = 1 << 30

// action makes the action of a command that takes from least to most arguments.
func action(least, most int, do func(call) error) cli.ActionFunc {
	return func(ctx *cli.Context) error {
		c := call{Context: ctx, args: ctx.Args().Slice()}
		hint := strings.TrimSpace("usage: " + ctx.Command.HelpName + " " + ctx.Command.ArgsUsage)
		if len(c.args) < least {
			return failure{usagef("an argument is missing"), hint, ""}
		} else if len(c.args) > most {
			return failure{usagef("unexpected argument %q", c.args[most]), hint, ""}
		}
		var err error
		if c.home, err = state.Locate(); err != nil {
			return err
		}
		return do(c)
	}
}

// arg gives an argument, or "" if there are fewer.
func (c call) arg(i int) string { return c.Args().Get(i) }

// emit prints a result: in the envelope with --json, and else by show.
func (c call) emit(result any, show func(io.Writer)) error {
	if c.Bool("json") {
		return printJSON(os.Stdout, envelope{OK: true, Result: result}, "  ")
	}
	show(os.Stdout)
	return nil
}

// say is emit for a result that reads as one line.
func (c call) say(result any, format string, args ...any) error {
	return c.emit(result, func(w io.Writer) { fmt.Fprintln(w, text.Safe(fmt.Sprintf(format, args...))) })
}

// note prints a line of progress or advice.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Safe(fmt.Sprintf(format, args...)))
}

// run finds the run with an id, or with "" this directory's latest.
func (c call) run(id string) (*state.Run, error) {
	if id == "" {
		dir, err := workingDir()
		if err != nil {
			return nil, err
		}
		return runner.Latest(c.home, dir)
	}
	run, err := c.home.Run(id)
	if !errors.Is(err, state.ErrNoRun) {
		return run, err
	}
	hint := "`rkflow runs` lists them"
	runs, _ := c.home.Runs()
	var ids []string
	for _, r := range runs {
		ids = append(ids, r.ID)
	}
	if near := workflow.Nearest(id, ids); near != "" {
		hint = "did you mean " + near + "?"
	}
	return nil, failure{err, hint, ""}
}

func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// serverFlags name the tmux server that a command works on.
func serverFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "server", Aliases: []string{"L"}, Usage: "the tmux server called `NAME` (default: the one you are in)"},
		&cli.StringFlag{Name: "socket", Aliases: []string{"S"}, Usage: "the tmux server on the socket at `PATH`"},
	}
}

// socket gives the socket that serverFlags name.
func (c call) socket() (string, error) {
	switch {
	case c.IsSet("server") && c.IsSet("socket"):
		return "", usagef("-L and -S both name a server: give one")
	case c.IsSet("server") && c.String("server") == "", c.IsSet("socket") && c.String("socket") == "":
		return "", usagef("the server's name is empty")
	case c.IsSet("server"):
		return tmux.Named(c.String("server")).Socket, nil
	case c.IsSet("socket"):
		return filepath.Abs(c.String("socket"))
	}
	return tmux.Ambient().Socket, nil
}

// interruptible gives a context that ends at Ctrl-C or SIGTERM.
func interruptible() (context.Context, func()) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

// outliveTerminal keeps a closed terminal or pipe from ending the process. The
// signals are caught and not ignored, since children would inherit that.
func outliveTerminal() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }
