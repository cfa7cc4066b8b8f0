package mux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Message is what to send to a pane: text or keys.
type Message struct {
	Text    string
	Keys    []string
	NoEnter bool
	Answer  bool // it answers a waiting agent
	Force   bool // skip the gate
	Plain   bool // no agent program is to take the text for one of its commands

	Warn func(string) // may be nil
}

// Receipt says what became of a message.
type Receipt struct {
	Report string  `json:"report"` // delivered, staged or sent
	Target string  `json:"target"`
	Server string  `json:"server"`
	Enter  bool    `json:"enter"`
	Await  *Waited `json:"await,omitempty"`

	Before tmux.Pane `json:"-"` // the pane as it was just before
}

// SendError is a send that went wrong after it had begun.
type SendError struct {
	Reason string // probe_failure, staged_send_failure or submit_unverified
	error
}

func (e SendError) Unwrap() error { return e.error }

// Check refuses a message that no pane could take.
func (m Message) Check() error {
	switch {
	case m.Answer && m.Force:
		return usagef("--answer and --force exclude each other")
	case len(m.Keys) > 0 && m.Text != "":
		return usagef("give a message or keys, not both")
	case len(m.Keys) > 0:
		return CheckKeys(m.Keys)
	}
	_, err := NewCourier(Server{}, Custom(), m.Text)
	return err
}

// Send delivers a message. It waits for other senders, and for a flow's turn
// unless it is forced on that turn or answers it; ctx bounds that wait.
func (s Server) Send(ctx context.Context, to tmux.Pane, m Message) (r Receipt, err error) {
	r = Receipt{Target: to.ID, Server: s.Tmux.Name()}
	if err := m.Check(); err != nil {
		return r, err
	}
	release, err := s.hold(ctx, to, func(p tmux.Pane) bool {
		kind, _ := Claim(p.Claim).holder()
		doing := StateOf(p).State
		if kind == "queued" { // it waits for the dialog that these keys answer
			return len(m.Keys) > 0 && (m.Force || m.Answer)
		}
		return kind == "run" && (m.Force && doing == program.Active || (m.Force || m.Answer) && doing == program.Waiting)
	})
	if err != nil {
		return r, err
	}
	defer release()

	p := ProgramIn(proc.TreeOf(to.PID))
	v, err := s.View(to.Ref(), p)
	doing := StateOf(v.Pane).State
	if err == nil && doing != program.Unknown && Known(p) && !m.Force {
		doing = pane.Doing(s.Tmux, v.Pane, p, turn.StateOf)
		v, err = s.View(to.Ref(), p)
	}
	if err != nil {
		return r, err
	}
	if r.Before = v.Pane; !m.Force {
		if err := m.gate(v, doing); err != nil {
			return r, err
		}
	}
	if len(m.Keys) > 0 {
		r.Report = "sent"
		return r, s.Keys(v.Pane, m.Keys)
	}

	c, err := NewCourier(s, p, m.Text)
	if err != nil {
		return r, err
	}
	if !m.Plain {
		c.Text = screen.Sanitize(m.Text)
	}
	overDialog := m.Force && v.Reading.Dialog != nil
	if !v.Reading.Box && v.Reading.Dialog == nil || overDialog {
		c.Program = Custom() // only the echo can tell
	}
	why := c.Obstacle(v)
	if why == "" && (turn.Pane{Reading: v.Reading}).Occupied() {
		why = "its input box holds a draft"
	}
	if why != "" && (!m.Force || v.InputOff) {
		return r, fmt.Errorf("refusing to send text to %s: %s; press keys with --key, or override with --force", v.ID, why)
	}
	if r.Report, r.Enter = "delivered", !m.NoEnter; m.NoEnter {
		r.Report = "staged"
	}
	target := pane.Target(v.ID, c.Program)
	target.Traits.Suggests = p.Traits().Suggests && !overDialog // also while its input box is not read
	machine := turn.NewSend(target, turn.Sending{
		Text: c.Text, Enter: r.Enter, KeepLines: Known(p) || doing == program.Unknown && linesMatter(v.Pane, c.Text), Force: m.Force, OverDialog: overDialog,
	})
	w := &sending{Terminal: pane.Terminal{Tmux: s.Tmux, Ref: v.Ref(), Program: c.Program, Last: v.Look}, first: new(v.forMachine(c.Program))}
	err = pane.Loop(context.WithoutCancel(ctx), nil, func(bool) (time.Duration, bool, error) { return pane.Pass(&machine, w) })
	return r, w.result(err)
}

// linesMatter reports whether a pane with no agent state is to get a text line by line. In a shell's pane each
// line may be a command, even while another runs; and a terminal would cut a joined text that is too long.
func linesMatter(p tmux.Pane, text string) bool {
	return len(text) >= proc.MaxCanonicalLine || slices.ContainsFunc(proc.TreeOf(p.PID).Flat(), func(p proc.Process) bool { return proc.Interactive(p.Argv) })
}

// gate refuses a message by the state of the pane's agent.
func (m Message) gate(v View, doing program.State) error {
	switch written := pane.ParseOption(v.State); doing {
	case program.Active:
		return fmt.Errorf("refusing to send to %s: its agent is active; wait with `rkflow mux await %[1]s`, or override with --force", v.ID)
	case program.Waiting:
		if !m.Answer {
			return fmt.Errorf("refusing to send to %s: its agent is waiting for an answer; if this is the answer, add --answer", v.ID)
		}
	case program.Unknown:
		warning := "pane " + v.ID + " has no agent state; sending ungated"
		if !proc.IsShell(v.Command) {
			warning = "pane " + v.ID + " has no agent state, and foreground process " + v.Command + " running; sending ungated"
		} else if written.State != program.Unknown && len(m.Keys) == 0 && AtShell(v.Pane) {
			return fmt.Errorf("refusing to send to %s: its agent has left, and the shell would run the text; override with --force", v.ID)
		}
		if m.Warn != nil {
			m.Warn(warning)
		}
	default:
	}
	return nil
}

// sending is the world of a [turn.Send] or a [turn.Ready], whose journal is in memory.
type sending struct {
	pane.Terminal
	journal turn.Journal
	failure string     // the reason, if tmux fails now
	first   *turn.Pane // the look that the gate has passed, until it is used
	over    bool       // the time is up
}

// Observe looks at the pane.
func (w *sending) Observe() (o turn.Observation, err error) {
	o = w.Terminal.Observe(w.journal)
	o.Looked, o.Over = true, w.over
	if w.first != nil {
		o.Pane, w.first = *w.first, nil
	} else {
		o.Pane, err = w.Look()
	}
	return o, err
}

// Supply is never called: the observation is whole.
func (*sending) Supply(*turn.Observation, turn.Need) error { return errors.ErrUnsupported }

// Perform performs one action.
func (w *sending) Perform(action turn.Action) (bool, error) {
	switch a := action.(type) {
	case turn.Write:
		w.journal, w.failure = a.Journal, turn.StagedFailure
	case turn.Paste:
		done, err := w.Terminal.Perform(a)
		if done && a.Buffer == w.journal.Parcel.Enter {
			w.failure = turn.SubmitUnverified
		}
		return done, err
	case turn.Finish:
		w.journal.Outcome = &a.Outcome
	default:
		return w.Terminal.Perform(action)
	}
	return true, nil
}

// discard removes what is left of the parcel, if there is one.
func (w *sending) discard() {
	if parcel := w.journal.Parcel; parcel != nil {
		w.Tmux.Discard(parcel.Text, parcel.Enter)
	}
}

// result gives the error of a send whose loop has ended.
func (w *sending) result(err error) error {
	switch out, parcel := w.journal.Outcome, w.journal.Parcel; {
	case err != nil && parcel != nil:
		w.discard()
		return SendError{w.failure, fmt.Errorf("it is not known whether %s has the text; look at the pane before you send it again: %w", w.Ref.ID, err)}
	case err != nil:
		return asUsage(err)
	case out.Ending == turn.Replied:
		return nil
	case out.Next != "":
		return SendError{out.Next, errors.New(out.Text)}
	}
	return errors.New(w.journal.Outcome.Text)
}
