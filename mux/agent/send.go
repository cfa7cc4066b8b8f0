package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// sent is the last text that an agent was sent by a step that did not wait for the answer.
type sent struct {
	Exchange string `json:"leg"` // its key
	Text     string `json:"text"`
	History  string `json:"history"`          // the pane's text before it
	Staged   bool   `json:"staged,omitempty"` // it was left in the input box
	Taker    string `json:"taker,omitempty"`  // the address of the await that took the turn's end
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
	if enter {
		return c.send(ctx, t, turn.Prompt{Goal: turn.Submit})
	}
	return c.send(ctx, t, turn.Prompt{Goal: turn.Draft})
}

func (c *Crew) send(ctx context.Context, t Turn, p turn.Prompt) error {
	defer c.release(ctx, t)
	last, _, err := sents.Read(c.Run.File, t.Agent.Name)
	p.Text, p.Force = t.Prompt, last.Staged // that draft is the flow's own
	for n := 1; err == nil; n++ {
		var x *exchange
		p.Key = exchangeKey(t.Desk.Address, n)
		x, err = c.run(ctx, t, p)
		switch out := x.journal.Outcome; {
		case err != nil:
		case out == nil:
			return c.Run.Update(func(tx *state.Tx) error { x.heard(tx, ""); return nil })
		case x.journal.Arrived || out.Ending == turn.Died && x.entered:
			return nil // how the turn ended is for an await to say
		case out.Ending != turn.Unsent:
			return x.outcome().Err(t.Agent.Name)
		}
	}
	return err
}

// Keys presses keys, by their tmux names, once. It waits for a program that is
// starting, and without Force refuses one that is at work.
func (c *Crew) Keys(ctx context.Context, t Turn, keys []string) error {
	if _, err := c.Start(t.Agent); err != nil {
		return err
	}
	return c.keys(ctx, t, keys, func(w watcher, sight turn.Sight) (bool, error) {
		if sight.Doing == program.Active && !t.Force {
			return false, fmt.Errorf("%s is at work; add `force: true` to press keys all the same", t.Agent.Name)
		}
		return sight.Started || w.agent.Warm || w.pane.Reading.Dialog != nil, nil
	})
}

// keysOption holds a digest of the address whose keys were pressed last. It is
// set in the same act as they are pressed.
const keysOption = "@rkflow_keys"

// keys presses keys once may allows it.
func (c *Crew) keys(ctx context.Context, t Turn, keys []string, may func(watcher, turn.Sight) (bool, error)) error {
	defer c.keepAwake(t.Agent)()
	w, err := c.watcher(t)
	if err := cmp.Or(mux.CheckKeys(keys), err); err != nil {
		return err
	}
	token := turn.Digest(c.Run.ID, t.Desk.Address)
	err = w.until(ctx, func(sight turn.Sight) (bool, error) {
		look := w.terminal.Last
		last, err := w.terminal.Tmux.PaneOption(0, look.ID, keysOption)
		if last == token || err != nil {
			return true, err
		} else if ctx.Err() != nil {
			return true, context.Cause(ctx)
		}
		if allowed, err := may(w, sight); !allowed || err != nil {
			return false, err
		}
		if err := w.noteAnswered(sight); err != nil {
			return false, err
		}
		list := append([]tmux.Command{tmux.SetPane(look.ID, keysOption, token)}, mux.KeyCommands(look.ID, keys)...)
		return w.terminal.Tmux.Guarded(look.Unchanged().And("#{"+keysOption+"}", last), list...)
	})
	if errors.Is(err, mux.ErrGone) && t.Desk.Resumed {
		return fmt.Errorf("%s is gone, and it is not known whether it got the keys", t.Agent.Name)
	}
	return err
}

// Kill removes an agent's pane, also an adopted one. Without force it spares one that works or waits.
func (c *Crew) Kill(t Turn) error {
	defer c.keepAwake(t.Agent)()
	if r, found, err := records.Read(c.Run.File, t.Agent.Name); err != nil || r.Ended || !found && t.Agent.Pane == "" {
		return err
	} else if r.Asleep {
		return c.end(r, true)
	}
	w, err := c.watcher(t)
	if err != nil {
		return err
	}
	switch sight, err := w.see(); {
	case errors.Is(err, mux.ErrGone):
	case err != nil:
		return err
	case t.Force:
	case sight.State == program.Active || sight.State == program.Waiting:
		return fmt.Errorf("%s is %s; add `force: true` to kill it all the same", t.Agent.Name, sight.State)
	case w.agent.Adopted:
		if _, err := w.server().Kill(w.terminal.Last.Pane, false); err != nil {
			return err
		}
	}
	return c.end(w.agent, true)
}
