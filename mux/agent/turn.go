package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
)

// ErrLeft, as the cause of a turn's context, means that the runner is leaving
// and the agent is to go on working. Any other cause interrupts the agent.
var ErrLeft = errors.New("the runner has left")

// Turn is one prompt and its answer. Its Desk's address names it: the same turn
// can be taken any number of times, and its prompt is still sent once.
type Turn struct {
	Agent   Spec
	Prompt  string
	Form    string   // follows the prompt, and says what shape the reply is to have
	Fresh   bool     // start a new conversation first
	Force   bool     // send although the agent is busy
	Knows   string   // the Memory of an earlier turn, without which the prompt makes no sense
	Earlier []string // the addresses of earlier attempts at this turn
	Stall   time.Duration
	Desk    *desk.Desk `json:"-"`
}

// Ending is how a turn ended.
type Ending string

// The endings. Only Replied has a reply.
const (
	Replied     Ending = "replied"
	Errored     Ending = "error"       // the agent reported an error
	Interrupted Ending = "interrupted" // by a person, in the pane
	Died        Ending = "gone"
	Stalled     Ending = "stalled" // and a person gave it up
	Skipped     Ending = "skipped" // its fate is unknown, and a person said to go on
	Stopped     Ending = "stopped" // by rkflow: a timeout or a cancel
)

// Outcome is the end of a turn.
type Outcome struct {
	Ending Ending `json:"ending"`
	Text   string `json:"text,omitempty"`   // the reply, or what went wrong
	Tokens int    `json:"tokens,omitempty"` // the size of the agent's context, if known

	Memory string    `json:"memory,omitempty"` // names what the agent knew
	At     time.Time `json:"at,omitzero"`      // when the agent reported its reply, if it did

	Next  string    `json:"next,omitempty"` // the prompt of the next exchange
	Until time.Time `json:"until,omitzero"` // when to send it
}

// Err says what went wrong, if anything did.
func (o Outcome) Err(agent string) error {
	switch o.Ending {
	case Replied, Skipped:
		return nil
	case Errored:
		return fmt.Errorf("%s ended its turn with an error: %s", agent, o.Text)
	default:
		return fmt.Errorf("%s %s", agent, o.Text)
	}
}

// takeUp stands before the prompt for one that may have lost its task.
const takeUp = "Earlier work on the task below was cut short. See what has been done, and finish it.\n\n"

// Ask takes a turn. It runs as exchanges, each a prompt sent once and its end: after the
// first comes one for each answer of a person's, each usage limit, and an ending with no words.
func (c *Crew) Ask(ctx context.Context, t Turn) (Outcome, error) {
	spent := false
	defer func() {
		if spent {
			go c.release(ctx, t) // the next agent's prompt does not wait for it
		} else {
			c.release(ctx, t)
		}
	}()
	if err := c.makeRoom(ctx, t); err != nil {
		return Outcome{}, err
	}
	prompt, err := c.opening(ctx, t)
	if err != nil {
		return Outcome{}, err
	}
	for n, p := 1, (turn.Prompt{Goal: turn.Converse, Text: prompt}); ; n++ {
		p.Key, p.Follows = exchangeKey(t.Desk.Address, n), n > 1
		x, err := c.run(ctx, t, p)
		if err != nil {
			return Outcome{}, err
		}
		out, ending := x.outcome(), x.journal.Outcome.Ending
		switch {
		case ending == turn.Unsent:
		case out.Next == "":
			spent = true
			return out, nil
		case ending == turn.Limited && x.agent.program().Traits().Forgets:
			p.Text = takeUp + t.Prompt + t.Form
		default:
			p.Text, t.Knows, p.AfterEmpty = out.Next, out.Memory, p.AfterEmpty || ending == turn.Empty
		}
		if _, begun, err := journals.Read(c.Run.File, exchangeKey(t.Desk.Address, n+1)); err != nil {
			return out, err
		} else if !begun {
			if err := sleepUntil(ctx, t, out.Until); err != nil {
				return out, err
			}
		}
	}
}

// sleepUntil waits out a usage limit. It goes by the wall clock, which unlike a
// timer also runs while the machine sleeps.
func sleepUntil(ctx context.Context, t Turn, until time.Time) error {
	for time.Now().Before(until) {
		why := fmt.Sprintf("%s has reached its usage limit, and goes on at %s", t.Agent.Name, until.Local().Format("Jan 2 15:04"))
		if err := t.Desk.Hold(why); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), t.Desk.Clear())
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

func (c *Crew) claim(t Turn) mux.Claim { return mux.RunClaim(c.Run.ID, turn.Digest(t.Desk.Address)) }

// release gives the pane up. A claim that stays behind harms nothing: the run's
// next turn takes it over, and it lapses with the run.
func (c *Crew) release(ctx context.Context, t Turn) {
	c.claims.Delete(c.claim(t))
	r, found, _ := records.Read(c.Run.File, t.Agent.Name)
	if found && r.Pane.ID != "" && !errors.Is(context.Cause(ctx), ErrLeft) {
		_ = mux.At(c.Run.Home, r.Socket).Release(r.Pane, c.claim(t))
	}
}
