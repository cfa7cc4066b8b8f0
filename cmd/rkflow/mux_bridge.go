package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
)

func bridgeCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "name", Usage: "give a pane a label", ArgsUsage: "TARGET LABEL",
		Description: `A label is a target wherever one is taken. It belongs to one pane of a server,
and dies with it: naming a second pane moves it.

  rkflow mux name "$(rkflow mux id)" builder`,
		Flags: muxFlags(), Action: action(2, 2, muxName),
	}, {
		Name: "resolve", Usage: "print the id of the pane that a label names", ArgsUsage: "LABEL",
		Description: `Any other target works too.

  rkflow mux resolve builder`,
		Flags: muxFlags(), Action: action(1, 1, muxResolve),
	}, {
		Name: "id", Usage: "print the id of the pane that you are in",
		Description: `Outside tmux it exits 1.

  rkflow mux id`,
		Flags: muxFlags(), Action: action(0, 0, muxID),
	}, {
		Name: "list", Usage: "list panes with their pid, command, size and label",
		Description: `Each pane of the server is listed once.

  rkflow mux list -L work`,
		Flags: muxFlags(), Action: action(0, 0, muxList),
	}, {
		Name: "read", Usage: "print a pane's last lines, and allow one write to it", ArgsUsage: "TARGET [LINES]",
		Description: `LINES is 50 by default. Each type, keys or message uses up a read that the same
caller has made in the last 5 minutes. The caller is $RKFLOW_CALLER if that is
set, else your pane, else your terminal or script.

  rkflow mux read builder 20`,
		Flags: muxFlags(), Action: action(1, 2, muxRead),
	}, {
		Name: "type", Usage: "type text into a pane that you have read, with no Enter", ArgsUsage: "TARGET TEXT",
		Description: `One character is a key press, so it answers a dialog. A newline never submits:
outside an agent's input box it becomes a space.

  rkflow mux read builder && rkflow mux type builder y`,
		Flags: muxFlags(timeoutFlag(30)),
		Action: guardedWrite(func(ctx context.Context, b mux.Bridge, pane tmux.Ref, words []string) (mux.Written, error) {
			return b.Type(ctx, pane, strings.Join(words, " "))
		}),
	}, {
		Name: "keys", Usage: "press keys in a pane that you have read", ArgsUsage: "TARGET KEY...",
		Description: `Keys have their tmux names, such as Enter, Escape, Up and C-c.

  rkflow mux read builder && rkflow mux keys builder Down Enter`,
		Flags: muxFlags(timeoutFlag(30)),
		Action: guardedWrite(func(ctx context.Context, b mux.Bridge, pane tmux.Ref, words []string) (mux.Written, error) {
			return b.Keys(ctx, pane, words)
		}),
	}, {
		Name: "message", Usage: "type text after a header that says who you are, with no Enter", ArgsUsage: "TARGET TEXT",
		Description: `It needs a read, as type does. To type and submit in one step, use send --header.

  rkflow mux read reviewer && rkflow mux message reviewer "Please look at auth.go"`,
		Flags: muxFlags(timeoutFlag(30)),
		Action: guardedWrite(func(ctx context.Context, b mux.Bridge, pane tmux.Ref, words []string) (mux.Written, error) {
			return b.Message(ctx, pane, strings.Join(words, " "))
		}),
	}}
}

func muxName(c call) error {
	if err := mux.CheckLabel(c.arg(1)); err != nil {
		return err
	}
	s, place, err := c.pane()
	if err != nil {
		return err
	}
	named, err := s.Label(context.Background(), place.Ref(), c.arg(1))
	if err != nil {
		return err
	}
	if err := s.Remember(); err != nil {
		c.warn("no snapshot was saved: %v", err)
	}
	return c.say(named, "named %s %s", named.Pane, named.Label)
}

func muxResolve(c call) error {
	_, place, err := c.pane()
	if err != nil {
		return err
	}
	return c.say(mux.Labelled{Pane: place.ID, Label: place.Label}, "%s", place.ID)
}

func muxID(c call) error {
	s, err := c.server()
	if err != nil {
		return err
	}
	own, err := s.OwnPane()
	if err != nil {
		return err
	}
	return c.say(own, "%s", own.Pane)
}

func muxList(c call) error {
	s, err := c.server()
	if err != nil {
		return err
	}
	rows, err := s.List()
	if err != nil {
		return err
	}
	return c.emit(rows, func(w io.Writer) {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "PANE\tAT\tPID\tCOMMAND\tSIZE\tLABEL")
		for _, r := range rows {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%dx%d\t%s\n", r.Pane, text.Line(r.At, 100), r.PID, text.Line(r.Command, 100), r.Cols, r.Rows, text.Line(r.Label, 100))
		}
		_ = table.Flush()
	})
}

func muxRead(c call) (err error) {
	count := 50
	if len(c.args) == 2 {
		if count, err = strconv.Atoi(c.arg(1)); err != nil {
			return usagef("%q is not a number of lines", c.arg(1))
		}
	}
	s, place, err := c.pane()
	if err != nil {
		return err
	}
	excerpt, err := s.Bridge().Read(place.Ref(), count)
	if err != nil {
		return err
	}
	return c.emit(excerpt, printRows(excerpt.Lines))
}

func printRows(rows []string) func(io.Writer) {
	return func(w io.Writer) {
		for _, row := range rows {
			fmt.Fprintln(w, row)
		}
	}
}

// guardedWrite makes the action of a verb under the read guard. It prints nothing unless asked for JSON.
func guardedWrite(write func(context.Context, mux.Bridge, tmux.Ref, []string) (mux.Written, error)) cli.ActionFunc {
	return action(2, many, func(c call) error {
		return c.within(1, func(ctx context.Context, s mux.Server, pane tmux.Ref) error {
			written, err := write(ctx, s.Bridge(), pane, c.args[1:])
			if errors.Is(err, mux.ErrUnread) {
				return failure{err, "run: rkflow mux read " + c.arg(0), "unread"}
			} else if err != nil {
				return err
			}
			if written.Joined {
				c.warn("newlines were typed as spaces, since in %s one could submit the text", written.Pane)
			}
			return c.emit(written, printRows(nil))
		})
	})
}
