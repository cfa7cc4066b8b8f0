package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// journals is keyed by exchangeKey.
const journals state.Table[turn.Journal] = "legs"

// exchangeKey names the nth exchange of the turn at an address.
func exchangeKey(address string, n int) string { return fmt.Sprintf("%s#%d", address, n) }

// exchange is the world of a [turn.Exchange]: one agent of a run, and the journal of one text to it.
type exchange struct {
	*Crew
	Turn
	prompt   turn.Prompt // with the text as the flow gave it
	journal  turn.Journal
	machine  turn.Exchange
	preface  preface
	replaced bool // the agent is to have another program, so this one's turn is stopped

	wanted   Spec // as the flow gives it; Agent is for the program in effect
	agent    Record
	terminal pane.Terminal
	launched bool
	over     bool
	entered  bool // at its end, its Enter had gone
	history  int  // how many rows of the pane's history a scrollback has; negative for all

	hooks  []turn.Event
	seq    uint64
	files  pane.Files
	pids   []int
	pidsAt time.Time
	pane   turn.Pane
	looked time.Time // zero once a hook has reported since
	held   heldVerdict
}

// exchange reads an exchange's journal. It starts no agent.
func (c *Crew) exchange(t Turn, p turn.Prompt) (x *exchange, err error) {
	p.Force, p.Knows = p.Force || t.Force, t.Knows
	x = &exchange{Crew: c, Turn: t, prompt: p, history: -1}
	err = c.Run.View(func(tx *state.Tx) error {
		x.journal, _ = journals.Get(tx, p.Key)
		x.agent, _ = records.Get(tx, t.Agent.Name)
		x.wanted, x.Agent = t.Agent, t.Agent.inEffect(tx)
		return nil
	})
	return x, err
}

// bind makes the machine, once the agent is known.
func (x *exchange) bind() error {
	program, p := x.agent.program(), x.prompt
	courier, err := mux.NewCourier(x.server(), program, p.Text)
	if err != nil {
		return err
	}
	if p.Goal != turn.Command && p.Goal != turn.Compact {
		p.Text = courier.Text
	}
	target := pane.Target(x.Agent.Name, program)
	target.Run, target.Ready, target.Busy, target.Stall = x.Run.ID, cmp.Or(x.Agent.Ready, target.Traits.Ready), cmp.Or(x.Agent.Busy, target.Traits.Busy), x.Stall
	target.Patience, target.TrustDir = x.Agent.Policy.Patience, x.Agent.TrustDir
	x.machine, x.seq = turn.NewExchange(target, p), x.journal.Mark.Seq
	x.terminal = pane.Terminal{Tmux: x.server().Tmux, Ref: x.agent.Pane, Program: program}
	return nil
}

func (x *exchange) server() mux.Server { return mux.At(x.Run.Home, x.agent.Socket) }

// run takes an exchange to its goal. It starts the agent, unless the text has gone to one already.
func (c *Crew) run(ctx context.Context, t Turn, p turn.Prompt) (*exchange, error) {
	defer c.keepAwake(t.Agent)()
	c.claims.Store(c.claim(t), true)
	x, err := c.exchange(t, p)
	switch {
	case err != nil || x.journal.Outcome != nil:
	case errors.Is(context.Cause(ctx), ErrLeft):
		return x, ErrLeft
	case x.journal.Parcel == nil && ctx.Err() != nil:
		err = x.finish(turn.Finish{Outcome: turn.Outcome{Ending: turn.Stopped, Text: "was not given its prompt"}})
	default:
		if err = x.prepare(ctx); err == nil {
			err = x.drive(ctx, func() (time.Duration, bool, error) { return pane.Pass(&x.machine, x) })
		}
	}
	if err == nil && x.outcome().Ending == Stopped {
		err = cmp.Or(context.Cause(ctx), x.outcome().Err(t.Agent.Name))
	}
	return x, err
}

// prepare readies the agent, the text and the machine.
func (x *exchange) prepare(ctx context.Context) (err error) {
	if x.journal.Parcel != nil {
		x.replaced = x.prompt.Goal == turn.Converse && x.agent.replacedBy(x.Agent)
	} else if err = x.steer(ctx, x.Agent.Name, false); err == nil && (x.agent.Pane.ID == "" || x.agent.Ended || x.agent.outdatedBy(x.Agent) || x.agent.needsStart(x.Agent)) {
		err = x.launch()
	}
	if err == nil {
		err = x.addPreface()
	}
	if err != nil {
		return err
	}
	return x.bind()
}

// outcome is zero until the exchange has ended.
func (x *exchange) outcome() Outcome {
	out := cmp.Or(x.journal.Outcome, &turn.Outcome{})
	return Outcome{Ending: Ending(out.Ending), Text: out.Text, Tokens: out.Tokens, Memory: out.Memory, At: out.At, Next: out.Next, Until: out.Until, Program: out.Program}
}

// drive makes passes until one reports an end. The agent's hooks and a person's answers wake it.
func (x *exchange) drive(ctx context.Context, pass func() (time.Duration, bool, error)) error {
	rung, unsubscribe := x.Bell.Subscribe(x.Agent.Name, state.Answered)
	defer unsubscribe()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	relayed := false
	err := pane.Loop(ctx, rung, func(over bool) (time.Duration, bool, error) {
		if x.over = over || x.replaced; errors.Is(context.Cause(ctx), ErrLeft) {
			return 0, true, ErrLeft
		}
		pause, ended, err := pass()
		if errors.Is(err, tmux.ErrNoAnswer) && !over {
			return turn.Sweep, false, x.Desk.Explain(err.Error())
		}
		if x.startNext != nil && (x.machine.Phase == turn.Working || x.Next.Use != x.Agent.Use) {
			x.startNext()
		}
		if !relayed && x.pane.Option != "" && !x.agent.Prompts {
			relayed = true
			x.relay(watching)
		}
		return pause, ended, err
	})
	if err != nil && !errors.Is(err, ErrLeft) {
		return errors.Join(err, x.Desk.Clear())
	}
	return err
}

// relay rings the bell, until ctx ends, for an agent that only writes its pane's state.
func (x *exchange) relay(ctx context.Context) {
	server, ref, writes := x.server(), x.agent.Pane, -1
	go func() {
		_ = server.Watch(ctx, func(panes []tmux.Pane) bool { // without it, the pauses are left
			for _, p := range panes {
				if p.Ref() == ref && p.Writes != writes {
					writes = p.Writes
					x.Bell.Wake(x.Agent.Name)
				}
			}
			return false
		})
	}()
}
