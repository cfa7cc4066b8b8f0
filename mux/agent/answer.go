package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/state"
)

// Response is an answer to what an agent asks: one of its fields.
type Response struct {
	Choose string // policy, allow, always, deny, or an option's text
	Text   string
	Keys   []string
}

// answering holds, by an answer's address, the number of the dialog that it is for.
const answering state.Table[int] = "answering"

// Answer answers an agent's dialog or plain question. It looks again first, and
// fails if that is gone or is not the one that the flow has seen.
func (c *Crew) Answer(ctx context.Context, t Turn, r Response) error {
	if r.Keys != nil {
		return c.keys(ctx, t, r.Keys, func(l *leg) (bool, error) { return l.lasted("settle", true, dialogSettle), l.unchanged() })
	}
	count, begun, err := answering.Read(c.Run.File, t.Desk.Address)
	if err != nil {
		return err
	}
	l, err := c.observer(t)
	if err != nil {
		return err
	}
	if !begun {
		if err := l.glance(); err != nil {
			return err
		}
		if err := errors.Join(l.unchanged(), r.fits(l.view.Reading.Dialog)); err != nil {
			return err
		}
		if l.view.Reading.Dialog != nil {
			l.only = -1
			if _, err := l.attend(); err != nil { // numbers it
				return err
			}
			count = l.agent.Dialog.Count
		}
		if err := errors.Join(l.noteAnswered(), answering.Write(c.Run.File, t.Desk.Address, count)); err != nil {
			return err
		}
	}
	if count == 0 {
		t.Prompt, t.Force = r.Text, true
		return c.send(ctx, t, func(l *leg) { l.follows = true })
	}
	l.only, l.response = count, r
	return l.seeThrough(ctx)
}

// unchanged fails unless the agent still asks what the flow last saw it ask.
func (l *leg) unchanged() error {
	switch now := l.question(); {
	case now == "":
		return fmt.Errorf("%s is not asking anything now; nothing was pressed", l.Agent.Name)
	case l.agent.Saw != "" && l.agent.Saw != now:
		return fmt.Errorf("what %s asks has changed since the flow looked; nothing was pressed", l.Agent.Name)
	}
	return nil
}

// fits refuses a response that the dialog, or its absence, cannot take.
func (r Response) fits(d *screen.Dialog) error {
	switch {
	case d == nil && r.Choose != "":
		return errors.New("choose needs a dialog, and there is none; answer a plain question with text or keys")
	case d == nil || r.Choose == "policy":
		return nil
	case r.Choose == "":
		if _, ok := program.FreeText(*d); !ok {
			return errors.New("the dialog takes no text, and the Enter would pick an option; use choose or keys")
		}
	case r.option(*d) < 0:
		return fmt.Errorf("the dialog has no one option for %q; it has: %s", r.Choose, strings.Join(d.Options, " | "))
	}
	return nil
}

// option finds the option by its meaning, its text, or the start of its text alone.
func (r Response) option(d screen.Dialog) int {
	if i, ok := program.Option(d, r.Choose); ok {
		return i
	}
	if i := slices.IndexFunc(d.Options, func(o string) bool { return strings.EqualFold(o, r.Choose) }); i >= 0 {
		return i
	}
	starts := func(o string) bool { return strings.HasPrefix(strings.ToLower(o), strings.ToLower(r.Choose)) }
	if i := slices.IndexFunc(d.Options, starts); i >= 0 && !slices.ContainsFunc(d.Options[i+1:], starts) {
		return i
	}
	return -1
}

// respond stages the keys of a response that the flow has chosen.
func (l *leg) respond(shown screen.Dialog) error {
	if l.response.Choose == "" {
		return l.write(shown, l.response.Text)
	}
	option := l.response.option(shown)
	return l.choose(shown, option, func(tx *state.Tx) {
		if deny, ok := program.Option(shown, "deny"); ok && option == deny {
			l.noteDenial(tx, "the flow denied it")
		}
	})
}

// seeThrough attends to one dialog until it has gone.
func (l *leg) seeThrough(ctx context.Context) error {
	rung, stop := l.Bell.Subscribe(l.Agent.Name, state.Answered)
	defer stop()
	for {
		err := l.glance()
		d := l.agent.Dialog
		switch {
		case d.Count != l.only || d.Print == "" || errors.Is(err, mux.ErrGone) && d.Keys != nil:
			if l.response.Choose != "policy" && d.Given != l.only {
				return fmt.Errorf("the dialog of %s went before it could be answered; nothing was pressed", l.Agent.Name)
			}
			return l.Desk.Clear()
		case errors.Is(context.Cause(ctx), ErrLeft):
			return ErrLeft
		case err == nil && ctx.Err() == nil:
			_, err = l.attend()
		case err == nil:
			err = context.Cause(ctx)
		}
		if err != nil {
			return errors.Join(err, l.Desk.Clear())
		}
		select {
		case <-rung:
			l.busy = time.Now()
		case <-ctx.Done():
		case <-time.After(mux.Backoff(time.Since(l.busy))):
		}
	}
}
