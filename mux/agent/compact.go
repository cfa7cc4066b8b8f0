package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// Sizes are an agent's context before and after a compaction, in tokens; 0 if unknown.
type Sizes struct {
	Before int `json:"before,omitempty"`
	After  int `json:"after,omitempty"`
}

// compaction is what a turn decided about compacting, and what came of it.
type compaction struct {
	Sizes
	Due     bool   `json:"due,omitempty"` // and not yet over
	Failure string `json:"failure,omitempty"`
}

// compactions is keyed by the turn's address.
const compactions state.Table[compaction] = "compactions"

// Compact has an agent compact its conversation, once, and then gives it the turn's prompt if there is one.
func (c *Crew) Compact(ctx context.Context, t Turn) (Sizes, error) {
	defer c.release(ctx, t)
	done, err := c.compact(ctx, t, 0)
	switch {
	case err != nil:
		return Sizes{}, err
	case done.Failure != "":
		return Sizes{}, fmt.Errorf("%s did not compact: %s", t.Agent.Name, done.Failure)
	case strings.TrimSpace(t.Prompt) == "":
		return done.Sizes, nil
	}
	out, err := c.Ask(ctx, t)
	if err != nil {
		return Sizes{}, err
	}
	return done.Sizes, out.Err(t.Agent.Name)
}

// makeRoom compacts before a turn, if the agent has reached its CompactAt. A
// compaction that fails is logged, and the turn is still worth trying.
func (c *Crew) makeRoom(ctx context.Context, t Turn) error {
	if t.Agent.CompactAt <= 0 || t.Fresh || t.Force || t.Knows != "" {
		return nil
	}
	_, err := c.compact(ctx, t, t.Agent.CompactAt)
	return err
}

// compact compacts a context of at least so many tokens.
func (c *Crew) compact(ctx context.Context, t Turn, from int) (compaction, error) {
	plan, found, err := compactions.Read(c.Run.File, t.Desk.Address)
	if err == nil && !found && ctx.Err() != nil {
		return plan, context.Cause(ctx)
	} else if err == nil && !found {
		if plan.Before, err = c.size(t); err == nil {
			plan.Due = plan.Before >= from
			err = compactions.Write(c.Run.File, t.Desk.Address, plan)
		}
	}
	if err != nil || !plan.Due {
		return plan, err
	}
	out := Outcome{Ending: unsent}
	for n := 1; out.Ending == unsent; n++ {
		if out, err = c.compactOnce(ctx, t, legKey(t.Desk.Address+"/compact", n)); err != nil {
			return plan, err
		}
	}
	entry := state.Entry{Kind: state.AgentChanged, Agent: t.Agent.Name, Text: "compacted"}
	switch plan.Due = false; out.Ending {
	case Replied:
		plan.After = out.Tokens
	case Skipped:
		plan.Failure = "it was skipped"
	case Errored:
		plan.Failure = out.Text
	default:
		plan.Failure = "it " + out.Text
	}
	if plan.Failure != "" {
		entry.Text = "did not compact: " + plan.Failure
	}
	defer c.Bell.Wake(state.Logged)
	return plan, c.Run.Update(func(tx *state.Tx) error {
		r, _ := records.Get(tx, t.Agent.Name)
		entry.Verb, entry.Detail = r.Program, r.Pane.ID
		state.Log(tx, entry)
		compactions.Put(tx, t.Desk.Address, plan)
		return nil
	})
}

// size gives the tokens in an agent's context, and refuses an agent that cannot compact.
func (c *Crew) size(t Turn) (int, error) {
	l, err := c.observer(t)
	if err != nil {
		return 0, err
	}
	if l.agent.program().Traits().Compact == "" {
		return 0, fmt.Errorf("%s cannot be compacted: rkflow knows no such command of its program; use `fresh: true` on an ask, or send it the command yourself", t.Agent.Name)
	}
	if err := l.glance(); err != nil && !errors.Is(err, mux.ErrGone) {
		return 0, err
	}
	for l.lagging() {
		time.Sleep(20 * time.Millisecond)
	}
	if l.recall(true); l.memory.Tokens == nil || l.agent.Ended {
		return 0, nil
	}
	return *l.memory.Tokens, nil
}

// lagging reports whether the transcript may still lack the reply that a hook has just told of.
func (l *leg) lagging() bool {
	n := len(l.heard)
	if n == 0 || l.heard[n-1].Kind != program.Reply || age(l.heard[n-1].Time) > time.Second {
		return false
	}
	info, err := os.Stat(cmp.Or(l.memory.Transcript, l.agent.Transcript))
	return err != nil || info.ModTime().Before(l.heard[n-1].Time)
}

// compactOnce is the leg that carries the command.
func (c *Crew) compactOnce(ctx context.Context, t Turn, key string) (Outcome, error) {
	r, _, err := records.Read(c.Run.File, t.Agent.Name)
	if err != nil {
		return Outcome{}, err
	}
	l, err := c.leg(t, key, r.program().Traits().Compact)
	if err != nil {
		return Outcome{}, err
	}
	l.verbatim = true
	var progress mux.Compaction
	var failure error
	err = l.drive(ctx, func() (over bool) {
		if !l.entered || l.courier.Unsent(l.view) {
			return false
		}
		var events []program.Event
		for _, e := range slices.Concat(l.heard, l.recalled) {
			events = append(events, e.Event)
		}
		over, failure = progress.Over(r.program(), l.view, l.doing() == program.Idle, events)
		return over
	})
	switch {
	case err != nil:
	case l.Outcome != nil:
	case failure != nil:
		err = l.finish(Outcome{Ending: Errored, Text: failure.Error()})
	default:
		l.recall(true)
		err = l.finish(Outcome{Ending: Replied})
	}
	if err != nil {
		return Outcome{}, err
	}
	return *l.Outcome, nil
}
