package agent

import (
	"cmp"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

const (
	// lingering bounds how long a program's status may say busy after its reply.
	// It does while its other stop hooks run, and one of those may send it back to work.
	lingering = 30 * time.Second

	// unknownLimit is the wait after a usage limit that does not say when it ends.
	unknownLimit = 30 * time.Minute
)

// evidence is what an agent has said since the mark: by its hooks, and in its files.
type evidence struct {
	seq   uint64
	heard []Event
	told  account // of heard

	transcript string
	offset     int64
	recalled   []Event
	written    account // of recalled
	memory     program.Memory
	recalledAt time.Time
	pids       []int
	pidsAt     time.Time

	returned bool // the prompt was put back in the input box
}

// account is what a list of events says of one prompt.
type account struct {
	taken   bool
	final   *Event // the end of its turn
	crossed bool   // somebody else's prompt came before that end
	over    bool   // somebody else's prompt came after it
	orphan  *Event // an end with no prompt before it
}

// judge finds a prompt among events, and the end of its turn. An agent that
// goes on after a reply has not ended yet.
func judge(events []Event, ours func(Event) bool) (a account) {
	foreign := false
	for i := range events {
		e := &events[i]
		switch ends := e.Kind != program.Ready && stateAfter(e.Kind) == program.Idle; {
		case !a.taken && e.Kind == program.Prompt:
			a.taken, foreign = ours(*e), true
		case !a.taken:
			if ends && !foreign {
				a.orphan = e
			}
		case e.Kind == program.Prompt && a.final != nil:
			a.over = true
			return a
		case e.Kind == program.Prompt:
			a.crossed = true
		case ends && (a.final == nil || a.final.Kind == program.Reply):
			a.final = e
		case e.Kind == program.Working && a.final != nil && a.final.Kind == program.Reply:
			a.final = nil
		}
	}
	if foreign {
		a.orphan = nil
	}
	return a
}

func (l *leg) ours(e Event) bool { return program.Same(l.courier.Text, e.Text) }

// listen reads the agent's record and its new events.
func (l *leg) listen() error {
	if len(spooled(l.Run)) > 0 {
		if err := l.Run.Update(func(tx *state.Tx) error { unspool(tx, l.Run); return nil }); err != nil {
			return err
		}
	}
	known := len(l.heard)
	err := l.Run.View(func(tx *state.Tx) error {
		l.agent, _ = records.Get(tx, l.Agent.Name)
		events := eventsOf(l.Agent.Name)
		if l.Parcel == nil && l.seq == 0 {
			l.seq = max(events.Last(tx), 8) - 8 // the last ones may be requests that are still open
		}
		for _, e := range events.After(tx, l.seq) {
			l.heard, l.seq = append(l.heard, e), e.Seq
		}
		return nil
	})
	if len(l.heard) > known {
		if l.Parcel != nil {
			l.told = judge(l.heard, l.ours)
		}
		if last := l.heard[len(l.heard)-1]; stateAfter(last.Kind) != program.Active && !last.Settled {
			l.busy = time.Now() // the screen is about to change
		} else if l.told.taken {
			l.busy = time.Time{}
		}
	}
	return err
}

// recall reads the program's own files, which stand in for hooks that go missing.
func (l *leg) recall(now bool) {
	p := l.agent.program()
	if !mux.Known(p) || !now && time.Since(l.recalledAt) < 10*time.Millisecond {
		return
	}
	if l.pids == nil || l.memory.Session == "" && time.Since(l.pidsAt) > 2*time.Second {
		l.pids, l.pidsAt = proc.TableBelow(l.agent.Pane.PID).Below(l.agent.Pane.PID), time.Now()
	}
	c := program.Conversation{
		PIDs: l.pids, Dir: l.agent.Scope.Dir, Session: l.agent.Session, Transcript: l.agent.Transcript,
		Offset: -1, Getenv: l.Agent.getenv,
	}
	if l.Parcel != nil {
		c.Offset, c.Prompt, c.Sent = l.offset, l.courier.Text, l.Mark.Time
	}
	m, err := p.Recall(c)
	if err == nil && l.Parcel != nil && m.Transcript != l.transcript && l.offset > 0 && m.Transcript != "" {
		c.Offset, l.recalled = 0, nil // another conversation's file
		m, err = p.Recall(c)
	}
	if l.recalledAt = time.Now(); err != nil {
		l.memory.State = program.Unknown
		return
	}
	l.memory = m
	if m.Transcript != "" {
		l.transcript, l.offset = m.Transcript, m.Size
	}
	for _, e := range m.Events {
		l.recalled = append(l.recalled, Event{Event: e, Time: time.Now()})
	}
	if len(m.Events) > 0 {
		l.written = judge(l.recalled, l.ours)
	}
}

// arrived reports whether the agent has said that it took the prompt.
func (l *leg) arrived() bool {
	return l.told.taken || l.written.taken || l.entered && (l.Mark.Answer || !l.agent.Prompts) && l.stirred()
}

// stirred reports whether the agent has shown any sign of work since the mark.
func (l *leg) stirred() bool {
	return slices.ContainsFunc(l.heard, func(e Event) bool { return e.Kind != program.Ready }) ||
		!l.agent.Hooked && (l.view.Writes > l.Mark.Writes || l.view.State != l.Mark.State)
}

// verdict gives the outcome that the agent's own word calls for, if any.
func (l *leg) verdict() *Outcome {
	if l.Parcel == nil {
		return nil
	}
	told, written := l.told, l.written
	if !mux.Known(l.agent.program()) {
		return l.customVerdict()
	}
	final := told.final
	switch {
	case told.crossed && l.recalledAt.IsZero():
		return nil
	case told.crossed && written.final != nil:
		final = written.final // Esc runs no hook, so the end that they told of may be the other prompt's
	case told.crossed && final != nil:
		if !l.lasted("crossed", true, 3*time.Second) {
			return nil
		}
		return takenOver()
	case final == nil && l.deferred() && (written.final == nil || written.final.Kind == program.Reply):
		return nil
	case final == nil:
		// Its stop hook comes a little after its transcript, and knows more.
		if !l.lasted("written", written.final != nil && l.memory.State != program.Active, l.hookGrace()) && !written.over {
			return nil
		}
		final = written.final
	}
	if final == nil {
		return nil
	}
	if final.Kind == program.Reply && !told.over && !written.over {
		if l.recalledAt.Before(final.Time) {
			l.recall(true)
		}
		if l.memory.State == program.Active && age(final.Time) < lingering {
			l.recall(false)
			return nil
		}
	}
	l.returned = l.returned || final.Withdrawn
	return outcomeOf(final.Event)
}

// deferred reports whether the agent has stopped with work in the background,
// which will wake it. To its transcript and its status that is a reply.
func (l *leg) deferred() bool {
	n := len(l.heard)
	return n > 0 && l.heard[n-1].Kind == program.Working && (l.heard[n-1].Shells || l.heard[n-1].Text != "")
}

func (l *leg) hookGrace() time.Duration {
	if l.agent.Hooked && l.view.ID != "" && !l.view.Dead {
		return 500 * time.Millisecond
	}
	return 0
}

// customVerdict is verdict for a program that has only its hooks to speak by.
func (l *leg) customVerdict() *Outcome {
	told := l.told
	if !told.taken && l.entered { // it may report a prompt in words of its own
		told = judge(l.heard, func(Event) bool { return true })
		l.told = told
	}
	switch {
	case told.final != nil && told.crossed && l.Mark.Answer:
		return outcomeOf(told.final.Event)
	case told.final != nil && told.crossed:
		return takenOver()
	case told.final != nil:
		return outcomeOf(told.final.Event)
	case told.orphan == nil || !l.entered || l.Mark.Cut:
		return nil
	case l.agent.Prompts && !l.Mark.Answer && (age(told.orphan.Time) < 2*time.Second || l.courier.Unsent(l.view)):
		return nil // its prompt hook may be late rather than lost
	}
	return outcomeOf(told.orphan.Event)
}

func takenOver() *Outcome {
	return &Outcome{Ending: Interrupted, Text: "was given another prompt in its pane before it had answered"}
}

func outcomeOf(e program.Event) *Outcome {
	switch e.Kind {
	case program.Reply:
		return &Outcome{Ending: Replied, Text: e.Text}
	case program.Limited:
		until := e.Until
		if time.Until(until) < -time.Hour { // none, or a notice that has outlived its time
			until = time.Now().Add(unknownLimit)
		} else if time.Until(until) < 0 {
			until = time.Now().Add(time.Minute)
		}
		return &Outcome{Ending: limited, Text: e.Text, Next: goOn, Until: until}
	case program.Interrupted:
		return &Outcome{Ending: Interrupted, Text: "was interrupted in its pane"}
	default:
		return &Outcome{Ending: Errored, Text: cmp.Or(e.Text, "it gave no message")}
	}
}
