package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// sent is the last text that an agent was sent by a step that did not wait for the answer.
type sent struct {
	Leg     string `json:"leg"`
	Text    string `json:"text"`
	History string `json:"history"`          // the pane's text before it
	Staged  bool   `json:"staged,omitempty"` // it was left in the input box
	Taker   string `json:"taker,omitempty"`  // the address of the await that took the turn's end
}

// sents is keyed by the agent's name.
const sents state.Table[sent] = "sent"

// Send is the first half of Ask: it returns once the agent has taken the
// prompt, or without enter once that shows in its input box.
func (c *Crew) Send(ctx context.Context, t Turn, enter bool) error {
	last, _, err := sents.Read(c.Run.File, t.Agent.Name)
	if err == nil && !last.Staged { // the command would join the flow's own draft
		err = c.makeRoom(ctx, t)
	}
	if err != nil {
		c.release(ctx, t)
		return err
	}
	return c.send(ctx, t, func(l *leg) { l.noEnter = !enter })
}

func (c *Crew) send(ctx context.Context, t Turn, adjust func(*leg)) error {
	defer c.release(ctx, t)
	last, _, err := sents.Read(c.Run.File, t.Agent.Name)
	for n := 1; err == nil; n++ {
		var l *leg
		if l, err = c.leg(t, legKey(t.Desk.Address, n), t.Prompt); err != nil {
			break
		}
		l.passive, l.sending, l.Force = true, true, t.Force || last.Staged // that draft is the flow's own
		adjust(l)
		if err = l.drive(ctx, l.submitted); err != nil {
			break
		}
		switch {
		case l.Outcome == nil && l.noEnter:
			return l.finish(Outcome{Ending: Skipped})
		case l.Outcome == nil:
			return t.Desk.Clear()
		case l.Arrived || l.Outcome.Ending == Died && l.entered:
			return nil // how the turn ended is for an await to say
		case l.Outcome.Ending != unsent:
			return l.Outcome.Err(t.Agent.Name)
		}
	}
	return err
}

// submitted reports whether the text has left the input box, or is in it where it is to stay there.
func (l *leg) submitted() bool {
	if l.Parcel == nil || l.view.ID == "" {
		return false
	}
	phase := l.Parcel.Phase(l.view)
	if l.noEnter {
		return phase == mux.Entered || phase == mux.Pasted && l.courier.Echoed(l.view)
	}
	hidden := mux.Known(l.agent.program()) && l.agent.Hooked && !l.verbatim && !l.view.Reading.Box // it may still be in the box
	return l.arrived() || phase == mux.Entered && !l.courier.Unsent(l.view) && !hidden
}

// Keys presses keys, by their tmux names, once. It waits for a program that is
// starting, and without Force refuses one that is at work.
func (c *Crew) Keys(ctx context.Context, t Turn, keys []string) error {
	if _, err := c.Start(t.Agent); err != nil {
		return err
	}
	return c.keys(ctx, t, keys, func(l *leg) (bool, error) {
		switch doing := l.doing(); {
		case doing == program.Active && !t.Force:
			return false, fmt.Errorf("%s is at work; add `force: true` to press keys all the same", t.Agent.Name)
		case doing == program.Unknown && l.agent.Turns == 0 && l.view.Reading.Dialog == nil:
			return l.unready() == "", nil
		}
		return true, nil
	})
}

// keysOption holds a digest of the address whose keys were pressed last. It is
// set in the same act as they are pressed.
const keysOption = "@rkflow_keys"

func (c *Crew) keys(ctx context.Context, t Turn, keys []string, may func(*leg) (bool, error)) error {
	l, err := c.observer(t)
	if err := cmp.Or(mux.CheckKeys(keys), err); err != nil {
		return err
	}
	token := digest(c.Run.ID, t.Desk.Address)
	for start := time.Now(); ; time.Sleep(mux.Backoff(time.Since(start))) {
		if err := l.glance(); errors.Is(err, mux.ErrGone) && t.Desk.Resumed {
			return fmt.Errorf("%s is gone, and it is not known whether it got the keys", t.Agent.Name)
		} else if err != nil {
			return err
		}
		last, err := l.server.Tmux.PaneOption(0, l.view.ID, keysOption)
		if err != nil {
			return err
		}
		pressed := last == token
		if !pressed && ctx.Err() != nil {
			return context.Cause(ctx)
		} else if !pressed {
			if pressed, err = may(l); pressed && err == nil {
				if err = l.noteAnswered(); err == nil {
					list := append([]tmux.Command{tmux.SetPane(l.view.ID, keysOption, token)}, mux.KeyCommands(l.view.ID, keys)...)
					pressed, err = l.server.Tmux.Guarded(l.view.Unchanged().And("#{"+keysOption+"}", last), list...)
				}
			}
		}
		if pressed || err != nil {
			return err
		}
	}
}

// Kill removes an agent's pane, also an adopted one. Without force it spares one that works or waits.
func (c *Crew) Kill(t Turn) error {
	if r, found, err := records.Read(c.Run.File, t.Agent.Name); err != nil || r.Ended || !found && t.Agent.Pane == "" {
		return err
	}
	l, err := c.observer(t)
	if err != nil {
		return err
	}
	switch err := l.glance(); {
	case errors.Is(err, mux.ErrGone):
	case err != nil:
		return err
	case t.Force:
	case l.state() == program.Active || l.state() == program.Waiting:
		return fmt.Errorf("%s is %s; add `force: true` to kill it all the same", t.Agent.Name, l.state())
	case l.agent.Adopted:
		if _, err := l.server.Kill(l.view.Pane, false); err != nil {
			return err
		}
	}
	return c.end(l.agent, true)
}
