package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// watcher is an exchange that only looks: the one that Send has left open, or else one with no prompt.
type watcher struct {
	*exchange
	last sent
}

// watcher starts an agent that has not been used or is asleep, and none that has died.
func (c *Crew) watcher(t Turn) (w watcher, err error) {
	r, found, err := records.Read(c.Run.File, t.Agent.Name)
	if err == nil && (!found || !r.Ended && (r.Pane.ID == "" || r.Early || r.Asleep)) {
		_, err = c.Start(t.Agent)
	}
	if err != nil {
		return w, err
	}
	var open bool
	if w.last, open, err = sents.Read(c.Run.File, t.Agent.Name); err != nil {
		return w, err
	}
	p := turn.Prompt{Goal: turn.Watch, Key: t.Desk.Address + "/" + t.Agent.Name, Text: cmp.Or(w.last.Text, "no prompt")}
	if open && !w.last.Staged && (w.last.Taker == "" || w.last.Taker == t.Desk.Address) {
		p.Key = w.last.Exchange
	}
	if w.exchange, err = c.exchange(t, p); err != nil {
		return w, err
	}
	if err = w.bind(); err == nil && !w.agent.Ended && (r.Asleep || w.agent.Turns > 0 && !w.agent.Warm) {
		err = w.awaitStart()
	}
	return w, err
}

// see reads all sources once. It fails with mux.ErrGone if the agent is.
func (w watcher) see() (sight turn.Sight, err error) {
	o, err := w.Observe()
	if err == nil {
		err = w.look(&o)
	}
	if err != nil {
		return sight, err
	}
	if w.machine, sight = w.machine.See(o, time.Now()); w.pane.Gone || w.journal.Parcel != nil && w.journal.Token != w.agent.Token {
		err = fmt.Errorf("%s is %w", w.Agent.Name, mux.ErrGone)
	}
	return sight, err
}

// until looks again and again until done says so.
func (w watcher) until(ctx context.Context, done func(turn.Sight) (bool, error)) error {
	start := time.Now()
	return pane.Loop(ctx, nil, func(bool) (time.Duration, bool, error) {
		sight, err := w.see()
		if err != nil {
			return 0, true, err
		}
		ended, err := done(sight)
		return min(turn.Backoff(time.Since(start)), 200*time.Millisecond), ended, err
	})
}

// noteSeen keeps what a step has been shown, so that an answer can tell if it has changed.
func (w watcher) noteSeen(question string) (err error) {
	if question != w.agent.Saw {
		_, err = records.Change(w.Run.File, w.Agent.Name, func(r *Record) { r.Saw = question })
	}
	return err
}

// Capture gives the last lines of an agent's pane, also of a dead one.
func (c *Crew) Capture(t Turn, lines int) (string, error) {
	defer c.keepAwake(t.Agent)()
	w, err := c.watcher(t)
	if err != nil {
		return "", err
	}
	if _, err := w.see(); w.pane.ID == "" {
		return "", err
	}
	return w.tail(lines)
}

func (w watcher) tail(lines int) (string, error) {
	capture, err := w.terminal.Tmux.Capture(w.pane.ID, lines, true)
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
	defer c.keepAwake(t.Agent)()
	w, err := c.watcher(t)
	if err != nil {
		return s, err
	}
	var seen turn.Sight
	err = w.until(context.Background(), func(sight turn.Sight) (bool, error) {
		seen = sight
		return !sight.Deciding, nil
	})
	gone := errors.Is(err, mux.ErrGone)
	if err != nil && !gone {
		return s, err
	}
	if w.pane.ID != "" {
		text, err := w.tail(lines)
		if err != nil && !tmux.Gone(err) {
			return s, err
		}
		s.Lines = strings.Split(text, "\n")
	}
	if gone {
		return Sight{State: mux.ReportGone, Lines: s.Lines, Question: screen.Classify(nil)}, nil
	}
	s.State, s.Question, s.Dialog = cmp.Or(string(seen.State), "unknown"), screen.Classify(slices.Clone(s.Lines)), w.pane.Reading.Dialog
	if s.Dialog != nil && s.Dialog.Kind == screen.Permission {
		s.Request = turn.Describe(seen.Request)
		if s.Verdict, err = w.judge(seen.Request); err != nil {
			return s, err
		}
	}
	return s, w.noteSeen(seen.Question)
}
