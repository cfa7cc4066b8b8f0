package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
)

func statusCommand() *cli.Command {
	return &cli.Command{
		Name:      "status",
		Usage:     "show where a run stands, and what it waits for",
		ArgsUsage: "[RUN]",
		Description: `RUN defaults to this directory's latest.

  rkflow status
  rkflow status review-k3x9qa --json`,
		Action: action(0, 1, func(c call) error {
			run, err := c.run(c.arg(0))
			if err != nil {
				return err
			}
			status, err := runner.StatusOf(run)
			if err != nil {
				return err
			}
			return c.emit(status, func(w io.Writer) { view.Status(w, status) })
		}),
	}
}

func runsCommand() *cli.Command {
	return &cli.Command{
		Name:        "runs",
		Usage:       "list runs, newest first",
		Description: "  rkflow runs",
		Action: action(0, 0, func(c call) error {
			rows, err := runner.Rows(c.home)
			if err != nil {
				return err
			}
			return c.emit(rows, func(w io.Writer) { view.Runs(w, rows) })
		}),
	}
}

func logCommand() *cli.Command {
	return &cli.Command{
		Name:      "log",
		Usage:     "print a run's log, with its prompts and replies",
		ArgsUsage: "[RUN]",
		Description: `With --json it prints an object a line.

  rkflow log
  rkflow log review-k3x9qa --follow`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "follow", Aliases: []string{"f"}, Usage: "go on printing while the run has a runner"}},
		Action: action(0, 1, printLog),
	}
}

func printLog(c call) error {
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	for seq := uint64(0); ; time.Sleep(100 * time.Millisecond) {
		more := c.Bool("follow") && run.HasRunner()
		seq, err = run.ReadLog(seq, func(e state.Entry) {
			if e = runner.Whole(run, e); c.Bool("json") {
				_ = printJSON(os.Stdout, e, "")
			} else {
				fmt.Print(view.Line(run.ID, e, true))
			}
		})
		if err != nil || !more {
			return err
		}
	}
}

func attachCommand() *cli.Command {
	return &cli.Command{
		Name:      "attach",
		Usage:     "watch or take over a run's agent",
		ArgsUsage: "[RUN] [AGENT]",
		Description: `Ctrl-b d leaves it again, and the run goes on.

  rkflow attach
  rkflow attach review-k3x9qa builder`,
		Action: action(0, 2, attach),
	}
}

func attach(c call) error {
	id, name := c.arg(0), c.arg(1)
	if _, err := c.home.Run(id); err != nil && name == "" {
		if _, err := c.run(""); err == nil {
			id, name = "", id
		}
	}
	run, err := c.run(id)
	if err != nil {
		return err
	}
	a, err := agent.Choose(run, name)
	if err == nil && a.State == agent.Asleep {
		a, err = agent.Wake(run, a.Name)
	}
	if guest, found, _ := steps.Guests.Read(run.File, name); found {
		return failure{fmt.Errorf("%s runs on %s", name, guest.Host), fmt.Sprintf("attach there: ssh -t %s rkflow attach %s", guest.Host, guest.ID), ""}
	} else if err != nil {
		return err
	}
	client := tmux.Client{Socket: a.Socket}
	if c.Bool("json") {
		return c.emit(struct {
			Socket string `json:"socket"`
			agent.Standing
		}{a.Socket, a}, nil)
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return failure{fmt.Errorf("attach needs a terminal"), fmt.Sprintf("read the pane with `rkflow mux capture -S %s %s`", a.Socket, a.Pane), ""}
	}
	cmd, err := client.Attach(a.Pane)
	if err != nil {
		return err
	}
	if os.Getenv("TMUX") != "" && tmux.Ambient() != client {
		note("This is a tmux inside your tmux. To get back, press Ctrl-b twice (once, if your own prefix is another key), and then d.")
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
