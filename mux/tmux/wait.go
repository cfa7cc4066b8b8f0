package tmux

import (
	"context"
	"strings"
)

const (
	channel    = "rkflow"
	tickOption = "@rkflow_tick" // counts the signals on the channel

	// slot is rkflow's place in each hook's array, clear of a user's own.
	slot = "[7246]"
)

// Instrument gives the commands that make a server count the writes of each
// pane's state, keep the last 64 of them, and wake waiters at each of them, at a
// change of claim and at a pane's end. A waiter that looks late still sees
// every state that it missed.
func Instrument() []Command {
	count := func(scope, option string) Command {
		return Command{"set-option", scope + "F", option, "#{e|+:0#{" + option + "},1}"}
	}
	wake := []Command{count("-s", tickOption), signal()}
	record := []Command{
		count("-p", writesOption),
		{"set-option", "-pF", trailOption, "#{=-63:" + trailOption + "}#{?#{m/r:^(idle|active|waiting):[0-9],#{hook_argument_1}},#{=1:hook_argument_1},-}"},
	}
	list := []Command{{"set-hook", "-g", "after-set-option" + slot, Script(
		If("#{&&:#{hook_flag_p},#{m:@rk_*agent_state,#{hook_argument_0}}}", append(record, wake...)...),
		If(Equal("#{hook_argument_0}", ClaimOption), wake...),
	)}}
	for _, hook := range []string{"pane-exited", "pane-died", "after-kill-pane", "window-unlinked"} {
		list = append(list, Command{"set-hook", "-g", hook + slot, Script(wake...)})
	}
	return list
}

// signal wakes every waiter.
func signal() Command { return Command{"wait-for", "-S", channel} }

// Pulse is a short text that differs whenever a pane has come, gone or died, or
// its state or claim has changed. It costs a fraction of a listing.
func (c Client) Pulse() (string, error) {
	return c.Run(Command{"list-panes", "-a", "-F", "#{pane_pid}#{pane_dead}" + stateFormat + "#{" + ClaimOption + "}"})
}

// Change lists the panes once the server has moved on from a tick, and gives
// the new tick. With "" it instruments the server and lists them at once. The
// test and the start of the wait are one act, so no signal falls between them.
func (c Client) Change(ctx context.Context, tick string) (list []Pane, next string, err error) {
	const format = "t#{" + tickOption + "}"
	first, run := Instrument(), c.Run
	if tick != "" {
		first = []Command{If(Equal(format, tick), Command{"wait-for", channel})}
		run = func(list ...Command) (string, error) { return c.Block(ctx, list...) }
	}
	list, err = c.panes(func(list ...Command) (string, error) {
		out, err := run(list...)
		next, out, _ = strings.Cut(out, "\n")
		return out, err
	}, append(first, Command{"display-message", "-p", format}))
	if err == nil && next == "" { // a waiter exits 0 when its server is killed
		err = ErrNoAnswer
	}
	return list, next, err
}
