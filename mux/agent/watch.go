package agent

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Wait is what Await waits for. The first condition to hold ends it.
type Wait struct {
	Until       []program.State
	File        string
	Match       *regexp.Regexp // in what the pane has printed since the last Send, or else on its screen
	Quiet       time.Duration
	Ready       bool
	AfterActive bool
}

// Woken is how an Await ended.
type Woken struct {
	Report string
	Agent  int // an index of the turns; -1 for none
	Reply  string
}

// watched is how far an await has followed an agent, so that a resume misses no state in between.
type watched struct {
	Writes int  `json:"writes"`
	Active bool `json:"active,omitempty"`
}

const watches state.Table[watched] = "watches"

// watch is an await on one agent.
type watch struct {
	*leg
	from *watched
}

// Await waits on the agents of the turns, which share one desk. After a Send,
// idle is the end of that turn. When ctx ends it returns its cause.
func (c *Crew) Await(ctx context.Context, turns []Turn, w Wait) (Woken, error) {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	all, topics := make([]*watch, len(turns)), []string{state.Answered}
	for i, t := range turns {
		l, err := c.observer(t)
		if err != nil {
			return Woken{}, err
		}
		all[i], topics = &watch{leg: l}, append(topics, t.Agent.Name)
		if !l.agent.Prompts {
			go l.relay(watching, l.server, l.agent.Pane)
		}
	}
	rung, stop := c.Bell.Subscribe(topics...)
	defer stop()
	slowest := mux.Sweep
	if w.File != "" || w.Match != nil || w.Quiet > 0 {
		slowest = 200 * time.Millisecond
	}
	for since := time.Now(); ; {
		over := ctx.Err() != nil
		woken, err := w.pass(ctx, all)
		switch {
		case errors.Is(err, tmux.ErrNoAnswer) && !over:
			if err := turns[0].Desk.Explain(err.Error()); err != nil {
				return woken, err
			}
		case woken.Report != "" || err != nil:
			return woken, errors.Join(err, turns[0].Desk.Clear())
		case errors.Is(context.Cause(ctx), ErrLeft):
			return woken, ErrLeft
		case over:
			return woken, errors.Join(context.Cause(ctx), turns[0].Desk.Clear())
		}
		select {
		case <-rung:
			since = time.Now()
		case <-ctx.Done():
		case <-time.After(min(mux.Backoff(time.Since(since)), slowest)):
		}
	}
}

// pass looks at everything once. What has come beats a death.
func (w Wait) pass(ctx context.Context, all []*watch) (woken Woken, err error) {
	if _, err := os.Stat(w.File); err == nil {
		return Woken{Report: mux.ReportFile, Agent: -1}, nil
	}
	woken.Agent = -1
	for i, a := range all {
		report, err := a.check(ctx, w)
		if report != "" && report != mux.ReportGone || err != nil {
			return Woken{report, i, a.reply(report)}, err
		} else if report != "" && woken.Report == "" {
			woken = Woken{Report: report, Agent: i}
		}
	}
	if a := all[0]; len(all) == 1 && woken.Report == "" && a.Outcome == nil && w.Quiet == 0 {
		if err = a.idle("", false); a.Outcome != nil {
			err = a.Outcome.Err(a.Agent.Name)
		}
	}
	return woken, err
}

// check gives the report that one agent calls for, or "".
func (a *watch) check(ctx context.Context, w Wait) (report string, err error) {
	turn := a.key == a.last.Leg
	if turn && a.Outcome == nil && !a.agent.Ended {
		a.seen = true // whenever it died, the flow is there to be told
		if err := a.pass(context.WithoutCancel(ctx), false); err != nil {
			return "", err
		}
	}
	if turn && a.Outcome != nil && a.Outcome.Ending != Died && slices.Contains(w.Until, program.Idle) {
		return string(program.Idle), a.take()
	}
	err = a.glance()
	gone := errors.Is(err, mux.ErrGone)
	if err != nil && !gone {
		return "", err
	}
	if matched, err := a.matches(w.Match); matched || err != nil {
		return "match", errors.Join(err, a.noteSeen())
	} else if gone || turn && a.Outcome != nil && a.Outcome.Ending == Died {
		return mux.ReportGone, nil
	}
	reached, err := a.reached(w, turn)
	switch {
	case reached != program.Unknown || err != nil:
		report = string(reached)
	case w.Quiet > 0 && (a.still(w.Quiet) || a.view.Quiet() >= w.Quiet && age(a.Mark.Time) >= w.Quiet):
		report = "quiet"
	case w.Ready && a.view.Reading.Dialog != nil && a.view.Reading.Dialog.Kind == screen.Wall:
		report = "parked"
	case w.Ready && (a.doing() != program.Unknown || a.unready() == ""):
		report = "ready"
	default:
		return "", nil
	}
	return report, errors.Join(err, a.noteSeen())
}

// take uses up the end of the turn that a Send began. Only a reply, or a request that the flow denied, is idle.
func (a *watch) take() error {
	_, err := sents.Change(a.Run.File, a.Agent.Name, func(s *sent) { s.Taker = a.Desk.Address })
	if out := *a.Outcome; err == nil && out.Ending != denied {
		if out.Ending == limited {
			out.Ending = Errored
		}
		err = out.Err(a.Agent.Name)
	}
	return err
}

// reached gives the state waited for that the agent is in, or has passed through.
func (a *watch) reached(w Wait, turn bool) (program.State, error) {
	key := a.Desk.Address + "/" + a.Agent.Name
	if a.from == nil {
		from, found, err := watches.Read(a.Run.File, key)
		if !found && err == nil {
			from = watched{Writes: a.view.Writes, Active: turn}
			err = watches.Write(a.Run.File, key, from)
		}
		if a.from = &from; err != nil {
			return program.Unknown, err
		}
	}
	now := a.state()
	if !a.from.Active && (now == program.Active || strings.Contains(a.view.Since(a.from.Writes), "a")) {
		a.from.Active = true
		if err := watches.Write(a.Run.File, key, *a.from); err != nil {
			return program.Unknown, err
		}
	}
	if now == program.Unknown && a.Agent.Ready == "" && !mux.Known(a.agent.program()) && a.still(stillSilent) {
		now = program.Idle
	}
	// What is read from a screen may be one frame of many.
	same := now == a.was
	a.was = now
	steady := a.lasted("steady", same, dialogSettle) || a.view.State != "" && !mux.Known(a.agent.program())
	switch {
	case slices.Contains(w.Until, program.Active) && a.from.Active:
		return program.Active, nil
	case !slices.Contains(w.Until, now) || !steady || w.AfterActive && !a.from.Active || a.deciding():
	case now == program.Idle && turn && a.Outcome == nil: // the turn's own evidence says when
	case now == program.Waiting && a.Mark.Answer && a.view.Reading.Dialog == nil && !a.stirred() && !a.asking():
	default:
		return now, nil
	}
	return program.Unknown, nil
}

func (a *watch) matches(pattern *regexp.Regexp) (bool, error) {
	if pattern == nil || a.view.ID == "" {
		return false, nil
	}
	history := 0
	if a.last.Leg != "" {
		history = -1
	}
	text, err := a.server.Tmux.Capture(a.view.ID, history, true)
	if a.last.Leg != "" { // neither old output nor the echo
		text = screen.Since(strings.Split(a.last.History, "\n"), strings.Split(text, "\n"), a.last.Text)
		if row := beforeCursor(a.view); !screen.AtCursor(a.view.Screen, a.last.Text) && !a.view.Dead {
			text += "\n" + row
		}
	}
	if tmux.Gone(err) {
		err = nil
	}
	return matches(pattern.String(), strings.Split(text, "\n")), err
}

// reply gives the reply that goes with a report.
func (a *watch) reply(report string) string {
	switch n := len(a.heard); {
	case report != string(program.Idle):
	case a.Outcome != nil && a.Outcome.Ending == Replied:
		return a.Outcome.Text
	case a.Outcome == nil && n > 0 && a.heard[n-1].Kind == program.Reply:
		return a.heard[n-1].Text
	}
	return ""
}
