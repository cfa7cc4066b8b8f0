package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/fleet"
)

func msgCommand() *cli.Command {
	return &cli.Command{
		Name:  "msg",
		Usage: "message agents through a durable outbox",
		Description: `TO is a target, an agent's name or its session id. With HOST/ before it, the agent is on
that host, and -L names the tmux server there.

  rkflow msg send reviewer "The branch is ready" --no-wait
  rkflow msg last devbox/reviewer`,
		Subcommands: []*cli.Command{{
			Name: "send", Usage: "store a message, and deliver it when its agent can take it", ArgsUsage: "TO TEXT|-",
			Description: `Messages to one agent arrive in order, once. One that is still queued when the wait ends
is delivered all the same. With - the text is read from standard input.

  rkflow msg send %5 "When you are done, update the changelog" --no-wait
  rkflow msg send reviewer "Leave the generated files out" --steer`,
			Flags: append(serverFlags(), timeoutFlag(300),
				&cli.BoolFlag{Name: "steer", Usage: "deliver it during the turn, to Claude Code and Codex"},
				&cli.BoolFlag{Name: "no-wait", Usage: "return once it is stored"}),
			Action: action(2, 2, withOutbox(msgSend)),
		}, {
			Name: "status", Usage: "show a message, or list the outbox", ArgsUsage: "[ID]",
			Description: `HOST/ID asks another host's outbox.

  rkflow msg status
  rkflow msg status m-k3v7q2xw5bne --json`,
			Flags: serverFlags(), Action: action(0, 1, withOutbox(msgStatus)),
		}, {
			Name: "release", Usage: "let two agents that were held go on", ArgsUsage: "ID",
			Description: `Queues every held message between the two, in order.

  rkflow msg release m-k3v7q2xw5bne`,
			Flags: serverFlags(), Action: action(1, 1, withOutbox(msgRelease)),
		}, {
			Name: "last", Usage: "print an agent's last replies", ArgsUsage: "TO",
			Description: `Reads the program's own transcript. The newest reply comes last.

  rkflow msg last reviewer -n 3`,
			Flags:  append(serverFlags(), &cli.IntFlag{Name: "n", Value: 1, Usage: "print `N` replies, at most 20"}),
			Action: action(1, 1, withOutbox(msgLast)),
		}, {
			Name: "info", Usage: "describe an agent, and what is queued for it", ArgsUsage: "TO",
			Description: `What is not known is left out, or null with --json.

  rkflow msg info reviewer`,
			Flags: serverFlags(), Action: action(1, 1, withOutbox(msgInfo)),
		}},
	}
}

func withOutbox(do func(call, fleet.Outbox) error) func(call) error {
	return func(c call) error {
		s, err := c.server()
		if err != nil {
			return err
		}
		return do(c, fleet.Outbox{Server: s, FarServer: c.String("server")})
	}
}

func msgSend(c call, o fleet.Outbox) (err error) {
	p := fleet.Post{To: c.arg(0), Text: c.arg(1), Steer: c.Bool("steer")}
	if p.Text == "-" {
		if p.Text, err = readText("-"); err != nil {
			return usage(err)
		}
	}
	if p.Wait, err = c.timeout(); err != nil {
		return err
	} else if p.Wait = cmp.Or(p.Wait, 1<<60); c.Bool("no-wait") {
		p.Wait = 0
	}
	ctx, stop := interruptible()
	defer stop()
	m, err := o.Send(ctx, p)
	if err != nil {
		return err
	} else if m.Status == fleet.Failed {
		return partial{fmt.Errorf("the message %s failed: %s", m.ID, m.Reason), m}
	}
	if m.Reason != "" {
		note("%s", m.Reason)
	}
	return c.say(m, "%s %s", m.Status, m.ID)
}

func msgStatus(c call, o fleet.Outbox) error {
	if len(c.args) == 0 {
		all, err := o.Messages()
		if err != nil {
			return err
		}
		return c.emit(all, func(w io.Writer) { printMessages(w, all...) })
	}
	m, err := o.Status(c.Context.Context, c.arg(0))
	if err != nil {
		return err
	}
	return c.emit(m, func(w io.Writer) { printMessages(w, m) })
}

func msgRelease(c call, o fleet.Outbox) error {
	released, err := o.Release(c.arg(0))
	if err != nil {
		return err
	}
	return c.emit(released, func(w io.Writer) { printMessages(w, released...) })
}

func printMessages(w io.Writer, messages ...fleet.Message) {
	if len(messages) == 0 {
		note("The outbox is empty.")
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTATUS\tFROM\tTO\tTEXT")
	for _, m := range messages {
		if m.Summary = fmt.Sprintf("%.40s", m.Summary); m.Reason != "" {
			m.Summary += "  (" + strings.Join(strings.Fields(m.Reason), " ") + ")"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", m.ID, m.Status, text.Safe(m.From), text.Safe(m.To), text.Safe(m.Summary))
	}
	_ = table.Flush()
}

func msgLast(c call, o fleet.Outbox) error {
	r, err := o.Last(c.Context.Context, c.arg(0), c.Int("n"))
	if err != nil {
		return err
	}
	return c.emit(r, func(w io.Writer) {
		if len(r.Replies) == 0 {
			note("The agent in %s has not replied yet.", r.Pane)
		} else {
			fmt.Fprintln(w, text.Safe(strings.Join(r.Replies, "\n\n---\n\n")))
		}
	})
}

func msgInfo(c call, o fleet.Outbox) error {
	i, err := o.Info(c.Context.Context, c.arg(0))
	if err != nil {
		return err
	}
	return c.emit(i, func(w io.Writer) {
		printFact(w, "pane", &i.Pane)
		printFact(w, "label", i.Label)
		printFact(w, "name", i.Name)
		printFact(w, "program", i.Program)
		printFact(w, "session", i.SessionID)
		printFact(w, "folder", i.Dir)
		printFact(w, "state", i.State)
		printFact(w, "dialog", i.Dialog)
		printFact(w, "tokens", i.Tokens)
		printFact(w, "goal", i.Goal)
		printFact(w, "queued", &i.Queued)
		printFact(w, "held", &i.Held)
	})
}

func printFact[T any](w io.Writer, name string, value *T) {
	if value != nil {
		fmt.Fprintf(w, "%-8s %s\n", name, text.Safe(fmt.Sprint(*value)))
	}
}
