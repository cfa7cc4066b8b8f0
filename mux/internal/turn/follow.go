package turn

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Follow tracks one pane's state option from look to look for mux await, the values in between included.
type Follow struct {
	Last    Pane
	Active  bool // it has been active
	Written bool // its state has been written
}

// Advance takes a later look, and gives the first state since the last one that is among until.
// The state that the agent is in now comes last.
func (f *Follow) Advance(p Pane, now programs.State, until []programs.State, afterActive bool) programs.State {
	var passed []programs.State
	written := p.since(f.Last.Writes)
	f.Written, f.Last = f.Written || written != "" || p.Option != f.Last.Option, p
	if p.Told != programs.Unknown && written != "" && (p.Told != programs.Active || now != programs.Idle) { // the last is weighed in now
		written = strings.TrimSuffix(written, string(p.Told[:1]))
	}
	for _, letter := range written {
		passed = append(passed, map[rune]programs.State{'i': programs.Idle, 'a': programs.Active, 'w': programs.Waiting}[letter])
	}
	for _, s := range append(passed, now) {
		if f.Active = f.Active || s == programs.Active; slices.Contains(until, s) && (f.Active || !afterActive) {
			return s
		}
	}
	return programs.Unknown
}

// AwaitedState is StateOf for a wait on the end of a turn outside any run. Nobody can ask an agent
// there whether it waits for its background work, so that has a while to wake it before it counts as idle.
func AwaitedState(t Target, o Observation, now time.Time) programs.State {
	state, patience := StateOf(t, o, now), t.Timings.Wake
	if n := len(o.Files.Recorded); n > 0 && o.Files.Recorded[n-1].Kind == programs.Prompt { // Esc has taken it back, or its status lags
		patience = t.Timings.Unrecorded
	}
	if state == programs.Idle && o.Pane.Told == programs.Active && o.Pane.Reading.Ending == nil && now.Sub(o.Pane.ToldAt).Abs() < patience {
		return programs.Active
	}
	return state
}
