package mux

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

const (
	echoPatience   = 3 * time.Second
	submitPatience = 3 * time.Second // for any sign, from a program that does not react to a nudge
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
func (s Server) Send(ctx context.Context, pane tmux.Pane, m Message) (r Receipt, err error) {
	r = Receipt{Target: pane.ID, Server: s.Tmux.Name()}
	if err := m.Check(); err != nil {
		return r, err
	}
	release, err := s.hold(ctx, pane, func(p tmux.Pane) bool {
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

	p := ProgramIn(proc.TreeOf(pane.PID))
	v, err := s.View(pane.Ref(), p)
	if warmup := p.Traits().Warmup; err == nil && m.Text != "" && !strings.Contains(v.Trail, "a") && v.Quiet() < warmup {
		time.Sleep(warmup) // it has taken no turn, and may only just have started
		v, err = s.View(pane.Ref(), p)
	}
	if err != nil {
		return r, err
	}
	if r.Before = v.Pane; !m.Force {
		if err := m.gate(v); err != nil {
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
	if c.Reports = StateOf(v.Pane).State != program.Unknown; !m.Plain {
		c.Text = screen.Sanitize(m.Text)
	}
	if !v.Reading.Box && v.Reading.Dialog == nil || m.Force && v.Reading.Dialog != nil {
		c.Program, c.heedless = Custom(), m.Force && v.Reading.Dialog != nil // only the echo can tell
	}
	why := c.Obstacle(v)
	if why == "" && Drafted(v) {
		why = "its input box holds a draft"
	}
	if why != "" && (!m.Force || v.InputOff) {
		return r, fmt.Errorf("refusing to send text to %s: %s; press keys with --key, or override with --force", v.ID, why)
	}
	if r.Report, r.Enter = "delivered", !m.NoEnter; m.NoEnter {
		r.Report = "staged"
	}
	return r, c.carry(v, r.Enter)
}

// gate refuses a message by the state of the pane's agent.
func (m Message) gate(v View) error {
	switch written := parseState(v.State); StateOf(v.Pane).State {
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

// carry takes a text all the way in this process.
func (c *Courier) carry(v View, enter bool) error {
	if err := c.Stage(v, "rkflow-send-"+Token()); err != nil {
		return err
	}
	if pasted, err := c.Paste(v); !pasted {
		c.Discard()
		return errors.Join(fmt.Errorf("pane %s changed just before the paste, so nothing was sent", v.ID), err)
	}
	before := v.Pane
	v, done, err := c.until(v, echoPatience, func(v View) (bool, error) {
		if !enter {
			return c.Echoed(v), nil
		}
		return c.Submit(v)
	})
	if !done || !enter {
		c.Server.Tmux.Discard(c.Parcel.Enter)
	}
	switch {
	case err != nil:
		return SendError{"staged_send_failure", fmt.Errorf("the text was pasted, but its Enter was not sent: %w", err)}
	case !done:
		return SendError{"probe_failure", fmt.Errorf("the text does not show in %s, so no Enter was sent; look at the pane before you send it again", before.ID)}
	case !enter:
		return nil
	}
	return c.verify(before, v)
}

// verify waits for a sign that the Enter was taken, and presses it again where it provably was not.
func (c *Courier) verify(before tmux.Pane, staged View) error {
	moved, hopeful := false, true
	_, taken, err := c.until(staged, 5*submitPatience, func(v View) (_ bool, err error) {
		moved = moved || v.Capture != staged.Capture || v.CursorY != staged.CursorY
		if v.Writes != before.Writes || v.State != before.State || moved && !c.Unsent(v) {
			return true, nil
		}
		if c.nudge.count == 0 && c.nudge.moved.IsZero() && time.Since(c.entered) > submitPatience {
			hopeful = moved // it is not reading; a changed screen is all there is to go by
			return true, nil
		}
		hopeful, err = c.Nudge(v)
		return !hopeful, err
	})
	if errors.Is(err, ErrGone) || err == nil && taken && hopeful { // the text may have been "exit"
		return nil
	}
	return SendError{"submit_unverified", errors.Join(fmt.Errorf("%s shows no sign of having taken the text; look at the pane before you send it again", before.ID), err)}
}

// until looks at a pane again and again until done says so, or for so long.
func (c *Courier) until(v View, patience time.Duration, done func(View) (bool, error)) (_ View, ok bool, err error) {
	ref := v.Ref()
	for start := time.Now(); !ok && err == nil && time.Since(start) < patience; {
		time.Sleep(min(time.Since(start)/4, 50*time.Millisecond))
		if v, err = c.Server.View(ref, c.Program); err == nil {
			if c.heedless {
				v.Reading.Dialog = nil
			}
			ok, err = done(v)
		}
	}
	return v, ok, err
}
