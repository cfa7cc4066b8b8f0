package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// observer gives a leg that only looks: the one that Send left open, or else one
// with no prompt. It starts an agent that has not been used, and none that has gone.
func (c *Crew) observer(t Turn) (*leg, error) {
	r, found, err := records.Read(c.Run.File, t.Agent.Name)
	if err == nil && (!found || r.Pane.ID == "" && !r.Ended) {
		r, err = c.Start(t.Agent)
	}
	last, open, unreadable := sents.Read(c.Run.File, t.Agent.Name)
	if err := cmp.Or(err, unreadable); err != nil {
		return nil, err
	}
	key := t.Desk.Address + "/" + t.Agent.Name
	if open = open && !last.Staged && (last.Taker == "" || last.Taker == t.Desk.Address); open {
		key = last.Leg
	}
	l, err := c.leg(t, key, cmp.Or(last.Text, "no prompt"))
	if err != nil {
		return nil, err
	}
	c.claims.Delete(c.claim(t))
	l.passive, l.agent, l.last = true, r, last
	return l, l.bind()
}

// glance reads all sources once.
func (l *leg) glance() error {
	if l.agent.Ended {
		return fmt.Errorf("%s is %w", l.Agent.Name, mux.ErrGone)
	}
	l.viewed = time.Time{}
	err := l.look(false)
	if err := l.listen(); err != nil {
		return err
	}
	l.recall(true)
	return err
}

// state is doing for a step that asks: a dialog is waiting, and the patterns have a say.
func (l *leg) state() program.State {
	switch doing := l.doing(); {
	case l.view.Reading.Dialog != nil:
		return program.Waiting
	case doing == program.Waiting && (mux.Known(l.agent.program()) || l.agent.Answered == l.moment()):
		return program.Active // nothing reports that an answer was taken
	case doing != program.Unknown || mux.Known(l.agent.program()):
		return doing
	case l.showsBusy():
		return program.Active
	case l.Agent.Ready != "" && l.showsReady(), l.agent.Shell && mux.AtShell(l.view.Pane):
		return program.Idle
	case l.agent.Shell:
		return program.Active
	}
	return program.Unknown
}

// moment differs between any two things that an agent waits for.
func (l *leg) moment() string {
	if l.view.State != "" {
		return digest(fmt.Sprint(l.view.Writes), l.view.State)
	}
	return digest(screen.Words(l.view.Screen.Lines), fmt.Sprint(l.view.CursorY))
}

func (l *leg) noteAnswered() (err error) {
	l.agent, err = records.Change(l.Run.File, l.Agent.Name, func(r *Record) { r.Answered, r.Saw = l.moment(), "" })
	return err
}

// question names what the agent is asking now, or is "".
func (l *leg) question() string {
	if d := l.view.Reading.Dialog; d != nil {
		request, seq := l.requested(*d, l.agent.Dialog.Done)
		return fingerprint(*d, request, seq)
	}
	found := screen.Classify(l.lastRows())
	if l.state() != program.Waiting && (found.Reason != "" || l.state() == program.Active) {
		return ""
	}
	return digest(found.Snippet, beforeCursor(l.view), fmt.Sprint(l.view.Writes))
}

// noteSeen keeps what a step has been shown, so that an answer can tell if it has changed.
func (l *leg) noteSeen() (err error) {
	if saw := l.question(); saw != l.agent.Saw {
		_, err = records.Change(l.Run.File, l.Agent.Name, func(r *Record) { r.Saw = saw })
	}
	return err
}

// Capture gives the last lines of an agent's pane, also of a dead one.
func (c *Crew) Capture(t Turn, lines int) (string, error) {
	l, err := c.observer(t)
	if err != nil {
		return "", err
	}
	if err := l.glance(); l.view.ID == "" {
		return "", err
	}
	return l.tail(lines)
}

func (l *leg) tail(lines int) (string, error) {
	capture, err := l.server.Tmux.Capture(l.view.ID, lines, true)
	rows := strings.Split(strings.TrimRight(capture, " \n"), "\n")
	rows = rows[max(0, len(rows)-lines):]
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.Join(rows, "\n"), err
}

// Sight is what an agent's pane shows.
type Sight struct {
	State    string // a program.State, or unknown or gone
	Lines    []string
	Question screen.Classification
	Dialog   *screen.Dialog
	Request  string          // of a permission dialog
	Verdict  approve.Verdict // likewise
}

// Classify looks at the last lines of an agent's pane.
func (c *Crew) Classify(t Turn, lines int) (s Sight, err error) {
	l, err := c.observer(t)
	if err != nil {
		return s, err
	}
	for err = l.glance(); err == nil && l.deciding(); err = l.glance() {
		time.Sleep(keyGap)
	}
	gone := errors.Is(err, mux.ErrGone)
	if err != nil && !gone {
		return s, err
	}
	if l.view.ID != "" {
		text, err := l.tail(lines)
		if err != nil && !tmux.Gone(err) {
			return s, err
		}
		s.Lines = strings.Split(text, "\n")
	}
	if gone {
		return Sight{State: mux.ReportGone, Lines: s.Lines, Question: screen.Classify(nil)}, nil
	}
	s.State, s.Question, s.Dialog = cmp.Or(string(l.state()), "unknown"), screen.Classify(slices.Clone(s.Lines)), l.view.Reading.Dialog
	if s.Dialog != nil && s.Dialog.Kind == screen.Permission {
		request, _ := l.requested(*s.Dialog, l.agent.Dialog.Done)
		s.Request = describe(request)
		if s.Verdict, err = l.judged(request); err != nil {
			return s, err
		}
	}
	return s, l.noteSeen()
}

// deciding reports whether a permission dialog may be one that its hook is about to answer.
func (l *leg) deciding() bool {
	d := l.view.Reading.Dialog
	untold := d != nil && d.Kind == screen.Permission && l.agent.Hooked && mux.Known(l.agent.program())
	if untold {
		_, seq := l.requested(*d, l.agent.Dialog.Done)
		untold = seq == 0
	}
	return !l.lasted("deciding", untold, hookWait) && untold
}
