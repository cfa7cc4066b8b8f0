package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// journal is what survives of a leg. It is first written just before the paste.
type journal struct {
	Token   string      `json:"token"`  // the launch that it went to
	Memory  string      `json:"memory"` // Record.Memory then
	Parcel  *mux.Parcel `json:"parcel,omitempty"`
	Mark    mark        `json:"mark,omitzero"`
	History string      `json:"history,omitempty"` // the pane's text before the paste, if the reply may have to be read from it
	Denial  string      `json:"denial,omitempty"`  // what to tell the agent if its turn ends at a request that was denied
	Arrived bool        `json:"arrived,omitempty"`
	Outcome *Outcome    `json:"outcome,omitempty"`
}

// mark is where each source of evidence stood before the paste. Only what comes after counts.
type mark struct {
	Seq        uint64    `json:"seq,omitempty"`
	Writes     int       `json:"writes,omitempty"`
	State      string    `json:"state,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Offset     int64     `json:"offset,omitempty"`
	Time       time.Time `json:"time"`
	Cut        bool      `json:"cut,omitempty"`    // the turn before may still report its end
	Lines      bool      `json:"lines,omitempty"`  // the program reads by lines, so the text went as one
	Answer     bool      `json:"answer,omitempty"` // the text answers the agent's question, inside its turn
}

const legs state.Table[journal] = "legs"

func legKey(address string, n int) string { return fmt.Sprintf("%s#%d", address, n) }

// leg is one prompt on its way to an agent, and the wait for its end. It keeps no
// place of its own: each pass works out from the evidence what is to be done, so
// a resumed leg is like any other.
type leg struct {
	journal
	*Crew
	Turn
	key, prompt string
	follows     bool // it is not its turn's first
	passive     bool // once the Enter has gone it only looks: its flow sees to dialogs and questions
	sending     bool // it is passive, and its step ends when the agent has the text
	noEnter     bool
	last        sent     // for an observer
	only        int      // if set, the one dialog that it may answer
	response    Response // to that dialog
	verbatim    bool     // its text is a command to the program

	agent   Record
	server  mux.Server
	courier *mux.Courier
	view    mux.View
	viewed  time.Time
	seen    bool // this process has seen the agent alive
	entered bool // the Enter is known to have gone
	worked  bool // its screen has matched busy

	evidence
	timers      map[string]time.Time
	lastCapture string
	changed     time.Time     // when the screen last changed
	was         program.State // on the pass before
	life        string        // a digest of its last sign of life
	busy        time.Time     // when it last did something whose effect is due at once
}

// leg opens a leg of a turn.
func (c *Crew) leg(t Turn, key, prompt string) (*leg, error) {
	l := &leg{Crew: c, Turn: t, key: key, prompt: prompt, timers: map[string]time.Time{}, busy: time.Now()}
	c.claims.Store(c.claim(t), true)
	var err error
	if l.journal, _, err = legs.Read(c.Run.File, l.key); err != nil {
		return nil, err
	}
	return l, nil
}

// open finds the agent: the one that the prompt went to, or before that any that runs.
func (l *leg) open(ctx context.Context) (err error) {
	if l.agent, _, err = records.Read(l.Run.File, l.Agent.Name); err != nil {
		return err
	}
	if l.Parcel == nil && ctx.Err() != nil {
		return l.finish(Outcome{Ending: Stopped, Text: "was not given its prompt"})
	}
	if l.Parcel == nil && (l.agent.Pane.ID == "" || l.agent.Ended) {
		if l.agent, err = l.Start(l.Agent); err != nil {
			return err
		}
		l.seen = true
	}
	return l.bind()
}

// bind readies a leg for its agent.
func (l *leg) bind() (err error) {
	l.server = mux.At(l.Run.Home, l.agent.Socket)
	if l.courier, err = mux.NewCourier(l.server, l.agent.program(), l.prompt); err != nil {
		return err
	}
	if l.verbatim {
		l.courier.Text = l.prompt
	}
	if l.Parcel != nil {
		l.courier.Parcel = *l.Parcel
	}
	if l.Mark.Lines {
		l.flatten()
	}
	l.evidence = evidence{seq: l.Mark.Seq, transcript: l.Mark.Transcript, offset: l.Mark.Offset}
	return nil
}

// drive makes passes until the leg has an outcome, or enough says to stop.
func (l *leg) drive(ctx context.Context, enough func() bool) error {
	if l.Outcome != nil && l.Outcome.Ending == Stopped {
		return cmp.Or(context.Cause(ctx), l.Outcome.Err(l.Agent.Name))
	} else if l.Outcome != nil {
		return nil
	}
	rung, stop := l.Bell.Subscribe(l.Agent.Name, state.Answered)
	defer stop()
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	watched := false

	for {
		over := ctx.Err() != nil // read first, so that one whole pass looks for evidence after it
		if errors.Is(context.Cause(ctx), ErrLeft) {
			return ErrLeft
		}
		err := l.pass(ctx, over)
		if errors.Is(err, tmux.ErrNoAnswer) && !over {
			l.busy, err = time.Time{}, l.Desk.Explain(err.Error())
		}
		switch {
		case err != nil:
			return errors.Join(err, l.Desk.Clear())
		case l.Outcome != nil && l.Outcome.Ending == Stopped:
			return context.Cause(ctx)
		case l.Outcome != nil || enough():
			return nil
		}
		if !watched && l.view.State != "" && !l.agent.Prompts {
			watched = true
			go l.relay(watching, l.server, l.agent.Pane)
		}
		pause := mux.Backoff(time.Since(l.busy))
		if pause == time.Millisecond && !l.entered {
			continue // a call of tmux takes longer
		}
		select {
		case <-rung:
			l.viewed = time.Time{}
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// relay rings the bell for an agent that only writes its pane's state.
func (l *leg) relay(ctx context.Context, s mux.Server, ref tmux.Ref) {
	writes := -1
	_ = s.Watch(ctx, func(panes []tmux.Pane) bool {
		for _, p := range panes {
			if p.Ref() == ref && p.Writes != writes {
				writes = p.Writes
				l.Bell.Wake(l.Agent.Name)
			}
		}
		return false
	})
}

// pass looks at the evidence once, and does the one thing that it calls for.
// Once the leg's time is over, that is to finish or to stop.
func (l *leg) pass(ctx context.Context, over bool) error {
	if l.courier == nil {
		if err := l.open(ctx); err != nil || l.Outcome != nil {
			return err
		}
	}
	if err := l.listen(); err != nil {
		return err
	}
	if out := l.verdict(); out != nil {
		return l.finish(*out)
	}

	err := l.look(over)
	gone := errors.Is(err, mux.ErrGone)
	if err != nil && !gone {
		return err
	}
	// What an agent said just before it died, or before the look, still counts.
	if err := l.listen(); err != nil {
		return err
	}
	l.recall(gone || over)
	if out := l.verdict(); out != nil {
		return l.finish(*out)
	}
	switch {
	case gone:
		return l.mourn(over)
	case l.entered:
		if out, err := l.observe(); err != nil {
			return err
		} else if out != nil {
			return l.finish(*out)
		}
	}
	if over {
		return l.stop()
	}
	if l.passive && l.entered && (!l.sending || l.submitted() || l.doubtful()) {
		return l.confirm()
	}
	if attending, err := l.attend(); attending || err != nil {
		return err
	}
	if !l.entered {
		return l.deliver()
	}
	return l.await()
}

// look takes a fresh view, unless the agent is at work and its window has printed nothing new.
func (l *leg) look(over bool) (err error) {
	if l.Parcel != nil && l.Token != l.agent.Token {
		return mux.ErrGone
	}
	if l.arrived() && !over && !l.viewed.IsZero() && l.view.Reading.Dialog == nil && l.agent.Prompts {
		p, alive := l.survey.find(l.server, l.agent.Pane)
		if alive && int64(p.Activity) < l.viewed.Unix()-1 && p.Command == l.view.Command {
			return nil
		}
	}
	viewed := time.Now()
	if l.view, err = l.agent.view(l.server); err != nil {
		return err
	}
	l.viewed, l.seen = viewed, true
	l.entered = l.Parcel != nil && l.Parcel.Phase(l.view) == mux.Entered
	l.courier.Reports = l.agent.Prompts || strings.Contains(l.view.Trail, "a") || l.Agent.Busy != "" ||
		l.agent.Turns <= 1 && (l.agent.Hooked || l.view.State != "")
	return nil
}

// lasted reports whether a condition has held, on every pass, for so long.
func (l *leg) lasted(name string, holds bool, long time.Duration) bool {
	if !holds {
		delete(l.timers, name)
		return false
	}
	if l.timers[name].IsZero() {
		l.timers[name] = time.Now()
	}
	return time.Since(l.timers[name]) >= long
}

// finish journals the outcome. If no hook told of the end, it does so in the hook's stead.
func (l *leg) finish(out Outcome) error {
	if out.Ending == Interrupted && l.Denial != "" {
		out = Outcome{Ending: denied, Next: l.Denial}
	}
	if out.Memory = l.Memory; l.memory.Tokens != nil {
		out.Tokens = *l.memory.Tokens
	}
	arrived := l.Arrived || l.arrived() && !l.returned || out.Ending == Replied
	silent := l.agent.Hooked && l.entered && out.Ending != asked && out.Ending != Died && stateAfter(l.agent.Last) != program.Idle
	if silent {
		_, _ = l.server.Tmux.Guarded(l.view.Unchanged(), mux.SetState(l.view.ID, program.Idle, mux.StateOf(l.view.Pane).PID))
	}
	if err := l.Desk.Clear(); err != nil {
		return err
	}
	done := journal{Token: l.Token, Memory: l.Memory, Arrived: arrived, Outcome: &out}
	err := l.Run.Update(func(tx *state.Tx) error {
		legs.Put(tx, l.key, done)
		if arrived && out.Tokens > 0 {
			state.Spend(tx, out.Tokens)
		}
		if r, found := records.Get(tx, l.Agent.Name); found && r.Token == l.agent.Token {
			if silent && eventsOf(r.Name).Last(tx) == l.seq {
				r.Last, r.Cut = program.Interrupted, out.Ending != Replied
			}
			if l.entered && out.Ending == Stopped && r.Hooked && !r.Prompts && !mux.Known(r.program()) && eventsOf(r.Name).Last(tx) == l.Mark.Seq {
				r.Cut = true
			}
			if l.memory.Transcript != "" && r.Transcript == "" {
				r.Session, r.Transcript = l.memory.Session, l.memory.Transcript
			}
			r.Dialog = dialog{Count: r.Dialog.Count, Done: l.seq, Given: r.Dialog.Given}
			records.Put(tx, r.Name, r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if l.Parcel != nil && !l.entered { // only now: with its buffers gone, a prompt reads as sent
		l.courier.Discard()
	}
	l.journal = done
	return nil
}
