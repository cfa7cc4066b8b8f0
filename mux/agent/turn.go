package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/usage"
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

	MaxQuota  float64      // as in state.Budget
	ExactCost bool         // the outcome waits for a cost that comes a moment after the reply
	Tells     []Tell       // for an agent on another host
	Prices    usage.Prices // likewise

	Desk *desk.Desk `json:"-"`
	Next *Spec      `json:"-"` // an agent to start beside this one. One of the same program waits until this is at work, so that one answer about trusting the folder serves both

	startNext func()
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

	Usage   usage.Usage `json:"usage,omitzero"`
	Program string      `json:"program,omitempty"` // that has ended the turn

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

// Ask takes a turn. It runs as exchanges, each a prompt sent once and its end: after the first comes
// one for each answer or tell of a person's, each error or usage limit, and an ending with no words.
func (c *Crew) Ask(ctx context.Context, t Turn) (Outcome, error) {
	spent := false
	defer func() {
		if spent {
			go c.release(ctx, t) // the next agent's prompt does not wait for it
		} else {
			c.release(ctx, t)
		}
	}()
	if t.Next != nil {
		var starting sync.WaitGroup
		defer starting.Wait()
		t.startNext = sync.OnceFunc(func() { starting.Go(func() { c.startEarly(*t.Next) }) })
	}
	mark, err := c.markUsage(t)
	if err == nil {
		err = errors.Join(c.adoptTells(t), c.makeRoom(ctx, t))
	}
	if err != nil {
		return Outcome{}, err
	}
	prompt, err := c.opening(ctx, t)
	if err != nil {
		return Outcome{}, err
	}
	out, err := c.converse(ctx, t, prompt)
	if spent = err == nil && out.Ending != Errored; err == nil {
		out.Usage, err = c.usageSince(mark, t.Agent.Name, t.ExactCost)
	}
	return out, err
}

// converse runs a turn's exchanges.
func (c *Crew) converse(ctx context.Context, t Turn, prompt string) (Outcome, error) {
	known := false // the agent's thread has the prompt
	for n, p := 1, (turn.Prompt{Goal: turn.Converse, Text: prompt}); ; n++ {
		p.Key, p.Follows = exchangeKey(t.Desk.Address, n), n > 1
		if err := c.spareQuota(ctx, t, p.Key); err != nil {
			return Outcome{}, err
		}
		x, err := c.run(ctx, t, p)
		if err != nil {
			return Outcome{}, err
		}
		out, result := *x.journal.Outcome, x.outcome()
		_, followed, err := journals.Read(c.Run.File, exchangeKey(t.Desk.Address, n+1))
		goOn, cutShort := true, slices.Contains([]turn.Ending{turn.Limited, turn.Failing, turn.LockedOut}, out.Ending)
		switch {
		case followed || err != nil:
		case cutShort:
			if goOn, err = c.recover(ctx, t, p.Key, out); !goOn {
				result = Outcome{Ending: Errored, Text: out.Text, Program: out.Program}
			}
		case out.Ending == turn.Replied && ctx.Err() == nil:
			goOn, err = c.missedTell(ctx, t.Agent.Name, out.At)
		default:
			goOn = out.Next != "" || out.Ending == turn.Unsent
		}
		if !goOn || err != nil {
			return result, err
		}
		known, p.Failures = known || x.journal.Arrived, out.Failures
		switch {
		case out.Ending == turn.Unsent, out.Ending == turn.Replaced && !known:
		case out.Ending == turn.Replied:
			p.Text, t.Knows = heedTell+t.Form, out.Memory
		case cutShort && (Record{Program: cmp.Or(out.Program, x.agent.Program)}).program().Traits().Forgets:
			p.Text = takeUp + t.Prompt + t.Form
		default:
			p.Text, t.Knows, p.AfterEmpty = out.Next, out.Memory, p.AfterEmpty || out.Ending == turn.Empty
		}
	}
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
