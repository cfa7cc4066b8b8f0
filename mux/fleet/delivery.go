package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// recipient names an agent for good, so that it can be stored.
type recipient struct {
	Socket  string   `json:"socket"`
	Pane    tmux.Ref `json:"pane"`
	Program string   `json:"program"`
	Command string   `json:"command"`           // in the pane's foreground
	Reports bool     `json:"reports,omitempty"` // it keeps the pane's state
}

func recipientOf(s mux.Server, a Agent) recipient {
	return recipient{s.Tmux.Socket, a.View.Ref(), a.Runs.Name(), a.View.Command, mux.StateOf(a.View.Pane).State != program.Unknown}
}

// delivery is one text for one agent. Its run is safe to repeat, in any process.
type delivery struct {
	ID      string // letters, digits and dashes; never used for another text
	To      recipient
	Text    string
	Command bool      // the program is to take it as one of its own commands
	Steer   bool      // it may join a turn, where the program allows that
	Claim   mux.Claim // the caller's, which the caller releases; "" to hold the pane for this text alone

	// Waiting, if set, hears why the text cannot go yet, and "" once it goes.
	Waiting func(why string)
}

// undelivered is a delivery's final failure.
type undelivered string

func (u undelivered) Error() string { return string(u) }

// journal is a delivery's [turn.Journal] as it is stored.
type journal struct {
	Parcel     turn.Parcel `json:"parcel"`
	Text       string      `json:"text,omitempty"` // as pasted, if it was made one line
	Writes     int         `json:"writes"`
	State      string      `json:"state"`
	Transcript string      `json:"transcript,omitempty"`
	Offset     int64       `json:"offset"`
	Sent       time.Time   `json:"sent"`
	Echoed     bool        `json:"echoed,omitempty"`
	Over       bool        `json:"over,omitempty"`
	Failure    string      `json:"failure,omitempty"`
}

// journals are by delivery id. The caller deletes one in the transaction that records its outcome.
const journals state.Table[journal] = "dockets"

func (j journal) forMachine() turn.Journal {
	if j.Parcel.Text == "" {
		return turn.Journal{}
	}
	mark := turn.Mark{Writes: j.Writes, State: j.State, Transcript: j.Transcript, Offset: j.Offset, Time: j.Sent, Lines: j.Text != ""}
	return turn.Journal{Parcel: &j.Parcel, Mark: mark, Echoed: j.Echoed}
}

// posting is the world of a [turn.Post].
type posting struct {
	delivery
	pane.Terminal
	server  mux.Server
	text    string // as it is pasted
	journal journal
	files   pane.Files
	told    *string // to Waiting

	agent     Agent
	described time.Time
}

// run waits until the agent can take the text, and returns nil once it has. An
// undelivered is final. After any other error, run again: that pastes nothing twice.
func (d delivery) run(ctx context.Context, home state.Home) (err error) {
	p, known := program.Named(d.To.Program)
	if !known {
		p = mux.Custom()
	}
	w := &posting{delivery: d, server: mux.At(home, d.To.Socket)}
	w.Terminal = pane.Terminal{Tmux: w.server.Tmux, Ref: d.To.Pane, Program: p}
	courier, err := mux.NewCourier(w.server, p, d.Text)
	if err != nil {
		return undelivered(err.Error())
	}
	if w.text = courier.Text; d.Command {
		w.text = screen.Sanitize(d.Text)
	}
	if w.journal, _, err = journals.Read(home.Shared(), d.ID); err == nil && !w.journal.Over {
		err = w.drive(ctx, turn.NewPost(pane.Target(d.To.Pane.ID, p), d.ID, w.text, d.Command, d.Steer))
	}
	if errors.As(err, new(pane.LongLineError)) {
		err = w.end(err.Error())
	}
	if err != nil && w.journal.Parcel.Text == "" { // nothing is on its way, so others may have the pane
		return errors.Join(err, w.release())
	}
	if err != nil {
		return err
	}
	if parcel := w.journal.Parcel; w.journal.Failure != "" && parcel.Text != "" {
		w.Tmux.Discard(parcel.Text, parcel.Enter)
	}
	if err := w.release(); err != nil || w.journal.Failure == "" {
		return err
	}
	return undelivered(w.journal.Failure)
}

// drive runs the machine. A change of the pane's state or claim wakes it, and a server that does not answer is asked again.
func (w *posting) drive(ctx context.Context, machine turn.Post) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := w.Tmux.Do(tmux.Instrument()...); err != nil && !tmux.Gone(err) {
		return err
	}
	changed := make(chan struct{}, 1)
	go func() {
		var last tmux.Pane
		_ = w.server.Watch(ctx, func(panes []tmux.Pane) bool { // without it, the pauses are left
			i := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.ID == w.To.Pane.ID })
			if i >= 0 && (panes[i].Writes != last.Writes || panes[i].Claim != last.Claim) {
				last = panes[i]
				select {
				case changed <- struct{}{}:
				default:
				}
			}
			return false
		})
	}()
	return pane.Loop(ctx, changed, func(over bool) (time.Duration, bool, error) {
		if over {
			return 0, true, context.Cause(ctx)
		}
		pause, ended, err := pane.Pass(&machine, w)
		if errors.Is(err, tmux.ErrNoAnswer) {
			return turn.Sweep, false, nil
		}
		return max(pause, 5*time.Millisecond), ended, err
	})
}

// Observe reads the pane and the program's files.
func (w *posting) Observe() (o turn.Observation, err error) {
	o = w.Terminal.Observe(w.journal.forMachine())
	if o.Pane, err = w.Look(); err != nil {
		return o, err
	}
	if o.Pane.ID == "" { // the buffers outlive the pane
		names, _ := w.Tmux.Run(tmux.Command{"list-buffers", "-F", "#{buffer_name}"})
		o.Pane.Buffers = strings.Fields(names)
	}
	o.Pane.Gone = o.Pane.Gone || w.replaced(o.Pane)
	held := mux.Claim(w.Last.Claim)
	if o.Pane.HeldByUs = held == w.claim(); held != "" && !o.Pane.HeldByUs {
		o.Pane.Holder, o.Pane.Steered = held.String(), strings.HasPrefix(string(held), "run.")
	}
	if mux.Known(w.Program) {
		w.files.Refresh(w.Program, w.describe(3*time.Second).Conversation, o.Journal, w.text)
	}
	o.Looked, o.Files = true, w.files.Files
	return o, nil
}

// Supply is never called: the observation is whole.
func (*posting) Supply(*turn.Observation, turn.Need) error { return errors.ErrUnsupported }

// describe gives the agent as it was at most so long ago.
func (w *posting) describe(within time.Duration) Agent {
	if time.Since(w.described) >= within {
		if a, err := agentAt(w.server, w.To.Pane); err == nil {
			w.agent, w.described = a, time.Now()
		}
	}
	return w.agent
}

// replaced reports whether something else has the pane now.
func (w *posting) replaced(p turn.Pane) bool {
	switch other := w.Last.Command != w.To.Command; {
	case p.AtShell:
		return true
	case mux.Known(w.Program):
		return other && w.describe(0).Runs != nil && w.agent.Runs.Name() != w.To.Program
	default:
		return other || w.To.Reports && p.Told == program.Unknown
	}
}

// Perform performs one action.
func (w *posting) Perform(action turn.Action) (bool, error) {
	switch a := action.(type) {
	case turn.Claim:
		return w.server.Take(&w.Last.Pane, w.claim())
	case turn.Release:
		return true, w.release()
	case turn.Explain:
		if w.Waiting != nil && (w.told == nil || *w.told != a.Why) {
			w.Waiting(a.Why)
		}
		w.told = &a.Why
		return true, nil
	case turn.Write:
		j, mark := a.Journal, a.Journal.Mark
		w.journal = journal{Parcel: *j.Parcel, Writes: mark.Writes, State: mark.State, Transcript: mark.Transcript, Offset: mark.Offset, Sent: mark.Time, Echoed: j.Echoed}
		if mark.Lines {
			w.journal.Text = turn.OneLine(w.text)
		}
		return true, journals.Write(w.server.Home.Shared(), w.ID, w.journal)
	case turn.Finish:
		return true, w.end(a.Outcome.Text)
	}
	return w.Terminal.Perform(action)
}

func (w *posting) end(failure string) error {
	w.journal.Over, w.journal.Failure, w.journal.Parcel.Before = true, failure, screen.Screen{}
	return journals.Write(w.server.Home.Shared(), w.ID, w.journal)
}

func (w *posting) claim() mux.Claim {
	if w.Claim != "" {
		return w.Claim
	}
	return mux.QueuedClaim(w.ID)
}

func (w *posting) release() error {
	if w.Claim != "" {
		return nil
	}
	return w.server.Release(w.To.Pane, w.claim())
}
