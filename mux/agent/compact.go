package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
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
	out := Outcome{Ending: Ending(turn.Unsent)}
	for n := 1; out.Ending == Ending(turn.Unsent); n++ {
		r, _, err := records.Read(c.Run.File, t.Agent.Name)
		if err != nil {
			return plan, err
		}
		x, err := c.run(ctx, t, turn.Prompt{Goal: turn.Compact, Key: exchangeKey(t.Desk.Address+"/compact", n), Text: r.program().Traits().Compact})
		if err != nil {
			return plan, err
		}
		out = x.outcome()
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
	defer c.keepAwake(t.Agent)()
	w, err := c.watcher(t)
	if err != nil {
		return 0, err
	}
	if w.agent.program().Traits().Compact == "" {
		return 0, fmt.Errorf("%s cannot be compacted: rkflow knows no such command of its program; use `fresh: true` on an ask, or send it the command yourself", t.Agent.Name)
	}
	if err := w.until(context.Background(), func(turn.Sight) (bool, error) { return !w.lagging(), nil }); err != nil && !errors.Is(err, mux.ErrGone) {
		return 0, err
	}
	if w.readFiles(); w.files.Tokens == nil || w.agent.Ended {
		return 0, nil
	}
	return *w.files.Tokens, nil
}

// lagging reports whether the transcript may still lack the reply that a hook has just told of.
func (w watcher) lagging() bool {
	n := len(w.hooks)
	if n == 0 || w.hooks[n-1].Kind != program.Reply || time.Since(w.hooks[n-1].Time).Abs() > w.machine.Timings.Transcript {
		return false
	}
	info, err := os.Stat(cmp.Or(w.files.Transcript, w.agent.Transcript))
	return err != nil || info.ModTime().Before(w.hooks[n-1].Time)
}
