package mux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Report words of a wait, beside the states.
const (
	ReportFile    = "file"
	ReportRunning = "running" // the time ran out
	ReportGone    = "gone"
)

// Wait is what to wait for. The first of its conditions to hold ends it.
type Wait struct {
	Panes       []tmux.Pane // as they were when the wait began, or just before the send
	Until       []program.State
	AfterActive bool // a state counts only once the pane has been active
	AfterSend   bool // a state counts only if it was written since, or the agent has had its time to start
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
		s := pane.ParseOption(strings.TrimSpace(word) + ":0").State
		if s == program.Unknown || slices.Contains(states, s) {
			return nil, usagef("invalid states %q: name each of idle, waiting and active at most once", list)
		}
		states = append(states, s)
	}
	return states, nil
}

// tracker follows one pane for a wait.
type tracker struct {
	turn.Follow
	ref     tmux.Ref
	program program.Program // nil until it is needed
	command string          // in the foreground then
}

// doing gives the state of the pane's agent. Its screen and its files are read only where they could end the wait, or keep it from ending.
func (t *tracker) doing(s Server, now tmux.Pane) program.State {
	told := StateOf(now).State
	if told == program.Unknown || told != program.Idle && now.Quiet() < 0 {
		return told
	}
	if t.program == nil || now.Command != t.command {
		t.program, t.command = ProgramIn(proc.TreeOf(now.PID)), now.Command
	}
	return pane.Doing(s.Tmux, now, t.program, turn.AwaitedState)
}

// agentLeft reports whether a pane's program has died, or the agent that wrote its state.
func agentLeft(p tmux.Pane) bool { return p.Dead || pane.ParseOption(p.State).Left(p) }

// Await waits. It is one wait however many panes it is on, and is woken by the
// write of a state, whoever makes that.
func (s Server) Await(ctx context.Context, w Wait) (result Waited, err error) {
	start, startGrace := time.Now(), turn.Default().Start
	trackers := make([]tracker, len(w.Panes))
	for i, p := range w.Panes {
		trackers[i] = tracker{Follow: turn.Follow{Last: pane.Option(p), Active: !w.AfterSend && StateOf(p).State == program.Active}, ref: p.Ref()}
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
		result, err = w.judge(s, trackers, panes, time.Since(start) > startGrace)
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
func (w Wait) judge(s Server, trackers []tracker, panes []tmux.Pane, graceOver bool) (result Waited, _ error) {
	byRef := make(map[tmux.Ref]*tmux.Pane, len(panes))
	for i := range panes {
		byRef[panes[i].Ref()] = &panes[i]
	}
	for i := range trackers {
		t := &trackers[i]
		now := byRef[t.ref]
		if now != nil {
			reached := t.Advance(pane.Option(*now), t.doing(s, *now), w.Until, w.AfterActive || w.AfterSend && !graceOver && StateOf(w.Panes[i]).State == program.Unknown)
			if reached != program.Unknown && (!w.AfterSend || t.Written || graceOver) {
				return Waited{Report: string(reached), Target: now.ID}, nil
			}
			if w.AfterSend && graceOver && !t.Written && StateOf(*now).State == program.Unknown {
				return result, unobservable(now.ID)
			}
		}
		watched := t.Written || StateOf(w.Panes[i]).State != program.Unknown || w.File == "" && !w.AfterSend
		if result.Report == "" && (now == nil || now.Dead || watched && agentLeft(*now)) {
			result = Waited{Report: ReportGone, Target: t.ref.ID}
		}
	}
	return result, nil
}

func unobservable(id string) error {
	return fmt.Errorf("nothing observable to wait on: pane %s has no %s; use --file, --ready or `rkflow mux wait`, or see `rkflow setup`", id, tmux.StateOption)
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
