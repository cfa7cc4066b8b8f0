package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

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
	spends      bool     // its end, unless another leg follows, is the end of the turn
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

	heard := l.seq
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
	switch {
	case l.entered:
		return l.await()
	case l.Parcel == nil && l.seq != heard: // the view may be older than the event that opens the gate
		return nil
	}
	return l.deliver()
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
