package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Report words of a wait, beside the states.
const (
	ReportFile    = "file"
	ReportRunning = "running" // the time ran out
	ReportGone    = "gone"
)

// startGrace is how long an agent has, after a send, to show that it has started.
const startGrace = 10 * time.Second

// Wait is what to wait for. The first of its conditions to hold ends it.
type Wait struct {
	Panes       []tmux.Pane // as they were when the wait began, or just before the send
	Until       []program.State
	AfterActive bool // a state counts only once the pane has been active
	AfterSend   bool // a state counts only if it was written since, or startGrace has passed
	File        string
	Timeout     time.Duration // 0 for none
}

// Waited is how a wait ended.
type Waited struct {
	Report    string `json:"report"`
	Target    string `json:"target,omitempty"`
	ElapsedMS int64  `json:"elapsed_ms"`
	Detail    string `json:"detail,omitempty"`
	Hint      string `json:"hint,omitempty"`

	Screen string `json:"-"` // of a parked pane
}

// States reads a list such as "idle,waiting".
func States(list string) ([]program.State, error) {
	var states []program.State
	for word := range strings.SplitSeq(list, ",") {
		s := parseState(strings.TrimSpace(word) + ":0").State
		if s == program.Unknown || slices.Contains(states, s) {
			return nil, usagef("invalid states %q: name each of idle, waiting and active at most once", list)
		}
		states = append(states, s)
	}
	return states, nil
}

// tracker follows one pane's states from look to look, those in between included.
type tracker struct {
	Pane    tmux.Pane // at the last look
	Active  bool      // it has been active
	Written bool      // its state has been written
}

// advance takes a later look at the pane, and gives the first state since the
// last one that is among until. The state that it is in now comes last.
func (t *tracker) advance(now tmux.Pane, until []program.State, afterActive bool) program.State {
	states := map[rune]program.State{'i': program.Idle, 'a': program.Active, 'w': program.Waiting}
	var passed []program.State
	for _, letter := range now.Since(t.Pane.Writes) {
		passed = append(passed, states[letter])
	}
	t.Written = t.Written || len(passed) > 0 || now.State != t.Pane.State
	t.Pane = now
	for _, s := range append(passed, StateOf(now).State) {
		if t.Active = t.Active || s == program.Active; slices.Contains(until, s) && (t.Active || !afterActive) {
			return s
		}
	}
	return program.Unknown
}

// agentLeft reports whether a pane's program has died, or the agent that wrote its state.
func agentLeft(p tmux.Pane) bool { return p.Dead || parseState(p.State).left(p) }

// Await waits. It is one wait however many panes it is on, and is woken by the
// write of a state, whoever makes that.
func (s Server) Await(ctx context.Context, w Wait) (result Waited, err error) {
	start := time.Now()
	trackers := make([]tracker, len(w.Panes))
	for i, p := range w.Panes {
		trackers[i] = tracker{Pane: p, Active: !w.AfterSend && StateOf(p).State == program.Active}
		if !w.AfterSend && w.File == "" && !p.Dead && p.PID != 0 && StateOf(p).State == program.Unknown {
			return result, unobservable(p.ID)
		}
	}
	if w.AfterSend && w.Timeout > 0 && StateOf(w.Panes[0]).State == program.Unknown {
		w.Timeout += startGrace
	}
	ctx, cancel := Bounded(ctx, w.Timeout)
	defer cancel()
	if w.File != "" {
		go func() {
			for ctx.Err() == nil && !exists(w.File) {
				time.Sleep(20 * time.Millisecond)
			}
			cancel()
		}()
	}

	ended := s.Watch(ctx, func(panes []tmux.Pane) bool {
		result, err = w.judge(trackers, panes, time.Since(start) > startGrace)
		return result.Report != "" || err != nil
	})
	switch {
	case w.File != "" && exists(w.File):
		result = Waited{Report: ReportFile}
	case errors.Is(ended, errTimeUp):
		result = Waited{Report: ReportRunning, Hint: "call again"}
	case ended != nil:
		err = ended
	}
	result.ElapsedMS = time.Since(start).Milliseconds()
	return result, err
}

// judge looks at all panes. A state that has come beats a death.
func (w Wait) judge(trackers []tracker, panes []tmux.Pane, graceOver bool) (result Waited, _ error) {
	byRef := make(map[tmux.Ref]*tmux.Pane, len(panes))
	for i := range panes {
		byRef[panes[i].Ref()] = &panes[i]
	}
	for i := range trackers {
		t := &trackers[i]
		now := byRef[t.Pane.Ref()]
		if now != nil {
			reached := t.advance(*now, w.Until, w.AfterActive || w.AfterSend && !graceOver && StateOf(w.Panes[i]).State == program.Unknown)
			if reached != program.Unknown && (!w.AfterSend || t.Written || graceOver) {
				return Waited{Report: string(reached), Target: now.ID}, nil
			}
			if w.AfterSend && graceOver && !t.Written && StateOf(*now).State == program.Unknown {
				return result, unobservable(now.ID)
			}
		}
		watched := t.Written || StateOf(w.Panes[i]).State != program.Unknown || w.File == "" && !w.AfterSend
		if result.Report == "" && (now == nil || now.Dead || watched && agentLeft(*now)) {
			result = Waited{Report: ReportGone, Target: t.Pane.ID}
		}
	}
	return result, nil
}

func unobservable(pane string) error {
	return fmt.Errorf("nothing observable to wait on: pane %s has no %s; use --file, --ready or `rkflow mux wait`, or see `rkflow setup`", pane, tmux.StateOption)
}

var errTimeUp = errors.New("the time is up")

// Bounded gives a context that ends after a time, unless that is 0.
func Bounded(ctx context.Context, timeout time.Duration) (context.Context, func()) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, errTimeUp)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Arm finds the panes of a wait, on a server that from now on records their states.
// A pane id that is not there is kept, to be reported as gone.
func (s Server) Arm(targets ...string) ([]tmux.Pane, error) {
	for _, target := range targets {
		if err := CheckTarget(target); err != nil {
			return nil, err
		}
	}
	if err := s.Tmux.Do(tmux.Instrument()...); err != nil {
		return nil, err
	}
	places, err := s.Tmux.Places()
	if err != nil {
		return nil, err
	}
	var panes []tmux.Pane
	for _, target := range targets {
		place, err := resolve(places, target)
		if err != nil && target[0] != '%' {
			return nil, err
		} else if err != nil {
			place.ID = target
		}
		if slices.ContainsFunc(panes, func(p tmux.Pane) bool { return p.ID == place.ID }) {
			return nil, usagef("two targets name the pane %s", place.ID)
		}
		panes = append(panes, place.Pane)
	}
	return panes, nil
}
