package agent

import (
	"context"
	"errors"
	"strings"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/state"
)

// opening is how a turn begins, where that depends on what came before it.
type opening struct {
	Before string `json:"before,omitempty"` // stands before the prompt
	GoOn   bool   `json:"go_on,omitempty"`  // the prompt is not repeated
}

// openings is keyed by the turn's address, so that every walk sends the same text.
const openings state.Table[opening] = "openings"

// opening readies the agent, and gives the text of a turn's first exchange. A prompt
// that reached the agent in an earlier attempt is not repeated, unless the
// agent may no longer know it.
func (c *Crew) opening(ctx context.Context, t Turn) (string, error) {
	if strings.TrimSpace(t.Prompt) == "" {
		return "", errors.New("the prompt is blank")
	}
	if !t.Fresh && len(t.Earlier) == 0 {
		return t.Prompt + t.Form, nil
	}
	o, found, err := openings.Read(c.Run.File, t.Desk.Address)
	if err == nil && !found && ctx.Err() == nil {
		if o, err = c.open(ctx, t); err == nil {
			err = openings.Write(c.Run.File, t.Desk.Address, o)
		}
	}
	if o.GoOn {
		return turn.GoOn + t.Form, err
	}
	return o.Before + t.Prompt + t.Form, err
}

func (c *Crew) open(ctx context.Context, t Turn) (o opening, err error) {
	knows := map[string]bool{} // the memories that hold the prompt
	err = c.Run.View(func(tx *state.Tx) error {
		for _, address := range t.Earlier {
			for _, l := range journals.Scan(tx, address+"#") {
				if l.Arrived {
					knows[l.Memory] = true
				}
			}
		}
		return nil
	})
	if err != nil {
		return o, err
	}
	if len(knows) == 0 {
		if t.Fresh {
			err = c.refresh(ctx, t)
		}
		return o, err
	}
	r, err := c.Start(t.Agent)
	if knows[r.Memory] && !r.program().Traits().Forgets {
		return opening{GoOn: true}, err
	}
	return opening{Before: takeUp}, err
}

// refresh gives an agent a new conversation: a launched one by launching it
// again, which works on any program, and an adopted one by its own command.
func (c *Crew) refresh(ctx context.Context, t Turn) error {
	if t.Agent.Pane == "" {
		r, _, err := records.Read(c.Run.File, t.Agent.Name)
		if err != nil || r.Turns == 0 || r.Ended {
			return err
		}
		return c.end(r, true)
	}
	r, err := c.Start(t.Agent)
	if err != nil {
		return err
	}
	command := r.program().Traits().Fresh
	if command == "" {
		return errors.New("fresh needs an agent that rkflow launched, or a program whose command for a new conversation it knows")
	}
	x, err := c.run(ctx, t, turn.Prompt{Goal: turn.Command, Key: t.Desk.Address + "/fresh", Text: command})
	if err == nil {
		err = x.outcome().Err(t.Agent.Name)
	}
	if err != nil {
		return err
	}
	_, err = records.Change(c.Run.File, r.Name, func(now *Record) {
		if now.Memory = mux.Token(); now.Session == r.Session {
			now.Session, now.Transcript = "", ""
		}
	})
	return err
}
