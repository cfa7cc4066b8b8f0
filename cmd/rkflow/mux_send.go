package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
)

func sendCommand() *cli.Command {
	return &cli.Command{
		Name:      "send",
		Usage:     "deliver a message to a pane's agent",
		ArgsUsage: "TARGET [TEXT | -]",
		Description: `Pastes the text, and presses Enter once it shows. It refuses an agent that is active or
waiting, a dialog and a draft. With - the text is read from standard input.

  rkflow mux send %5 "Review this plan" --await
  rkflow mux send %5 "Yes, go ahead" --answer
  rkflow mux send %5 --key Down --key Enter --answer`,
		Flags: muxFlags(
			&cli.StringSliceFlag{Name: "key", Usage: "press a key by its tmux `NAME`, in place of text", KeepSpace: true},
			&cli.BoolFlag{Name: "answer", Usage: "the message answers a waiting agent"},
			&cli.BoolFlag{Name: "force", Usage: "send whatever the agent is doing"},
			&cli.BoolFlag{Name: "no-enter", Usage: "leave the text in the input box"},
			&cli.BoolFlag{Name: "header", Usage: "put your name and reply address first"},
			&cli.GenericFlag{Name: "await", Value: &optional{}, Usage: "then wait for idle or waiting; --await=`STATES` names others"},
			timeoutFlag(300),
		),
		Action: action(1, 2, send),
	}
}

// message reads what send is to send.
func message(c call) (m mux.Message, err error) {
	m = mux.Message{
		Text: c.arg(1), Keys: c.StringSlice("key"), NoEnter: c.Bool("no-enter"), Answer: c.Bool("answer"), Force: c.Bool("force"),
		Warn: func(warning string) { c.warn("%s", warning) },
	}
	if m.Text == "-" {
		if m.Text, err = readText("-"); err != nil {
			return m, usage(err)
		}
	}
	return m, cmp.Or(mux.CheckTarget(c.arg(0)), m.Check())
}

func send(c call) error {
	m, err := message(c)
	if err != nil {
		return err
	}
	await := c.Generic("await").(*optional)
	if await.given && m.NoEnter {
		return usagef("--await and --no-enter exclude each other: nothing would be submitted")
	}
	until, err := mux.States(cmp.Or(await.value, "idle,waiting"))
	timeout, badTimeout := c.timeout()
	if err := cmp.Or(err, badTimeout); err != nil {
		return err
	}
	s, place, err := c.pane()
	if err == nil && await.given {
		err = s.Tmux.Do(tmux.Instrument()...)
	}
	if err != nil {
		return err
	}
	if c.Bool("header") && m.Text != "" {
		m.Text = s.Header() + " " + m.Text
	}

	ctx, cancel := mux.Bounded(context.Background(), timeout)
	defer cancel()
	receipt, err := s.Send(ctx, place.Pane, m)
	if failed, ok := errors.AsType[mux.SendError](err); ok {
		if failed.Reason == "submit_unverified" && !c.Bool("json") {
			fmt.Println("unverified", place.ID)
		}
		return failure{err, "", failed.Reason}
	} else if err != nil {
		return err
	}
	if !await.given {
		return c.say(receipt, "%s %s", receipt.Report, place.ID)
	}

	waited, err := s.Await(context.Background(), mux.Wait{Panes: []tmux.Pane{receipt.Before}, Until: until, AfterSend: true, Timeout: timeout})
	if err != nil { // a failed wait does not hide the delivery
		if !c.Bool("json") {
			fmt.Println(receipt.Report, place.ID)
		}
		return partial{err, receipt}
	}
	receipt.Await = &waited
	return c.reportWait(waited, receipt, waited.Report+" "+place.ID)
}
