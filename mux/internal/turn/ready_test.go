package turn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// watchedReady is a Ready whose last value a test can read, and whose observations it can change.
type watchedReady struct {
	*Ready
	alter func(*Pane)
}

func (m watchedReady) Step(o Observation, now time.Time) (watchedReady, []Action) {
	if m.alter != nil {
		m.alter(&o.Pane)
	}
	next, actions := m.Ready.Step(o, now)
	*m.Ready = next
	return m, actions
}

func TestReady(t *testing.T) {
	wall := func(w *world) { w.show(screen.Dialog{Kind: screen.Wall, Question: "Log in?"}, nil) }
	deaf := func(w *world) { w.deafTo = w.now.Add(time.Hour) }
	for name, c := range map[string]struct {
		kind            kind
		set             func(*world)
		alter           func(*Pane)
		actions, result string
	}{
		"by its state":              {result: "ready state"},
		"a wall outweighs a state":  {set: wall, result: "parked  the reply of the turn before\nLog in?"},
		"by its input box":          {kind: unhooked, result: "ready echo"},
		"a box that is drawn late":  {kind: unhooked, set: func(w *world) { w.state = programs.Unknown; w.after(time.Minute, w.rest) }, result: "ready echo"},
		"a box that is never drawn": {kind: unhooked, set: func(w *world) { w.state = programs.Unknown }, result: "time up"},
		"a blank screen":            {kind: silent, set: func(w *world) { w.state, w.rows = programs.Unknown, nil }, result: "time up"},
		"too narrow":                {kind: silent, alter: func(p *Pane) { p.Width = 79 }, result: "narrow 79x40"},
		"too low":                   {kind: silent, alter: func(p *Pane) { p.Height = 19 }, result: "narrow 120x19"},
		"by the word":               {kind: silent, actions: "Paste Clear", result: "ready echo"},
		"the word never shows":      {kind: silent, set: deaf, actions: "Paste Clear", result: "parked  the reply of the turn before\n>"},
		"it prints meanwhile": {kind: silent, set: func(w *world) {
			w.deafTo = w.now.Add(time.Second)
			w.after(time.Second, func() { w.rows = append(w.rows, "Loaded.") })
		}, actions: "Paste Clear Paste Clear", result: "ready echo"},
		"the word stays": {kind: silent, set: func(w *world) {
			w.refuse = func() bool {
				if w.draft != "" {
					deaf(w)
				}
				return false
			}
		}, actions: "Paste Clear", result: "left the probe #rk-ready-probe stands in builder"},
		"input is off": {kind: silent, set: func(w *world) { w.inputOff = true; w.after(time.Minute, func() { w.inputOff = false }) }, actions: "Paste Clear", result: "ready echo"},
		"the time ends during the probe": {kind: silent, set: func(w *world) {
			w.lag = 500 * time.Millisecond
			w.refuse = func() bool { w.deadline = w.now; return false }
		}, actions: "Paste Clear", result: "ready echo"},
		"no probe once the time is up": {kind: silent, set: func(w *world) { w.deadline = w.now.Add(timings.ReadyStill) }, result: "time up"},
		"gone":                         {kind: silent, set: func(w *world) { w.after(100*time.Millisecond, func() { w.gone = true }) }, result: "gone"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(c.kind, nil, func(w *world) { w.deadline = w.now.Add(10 * time.Minute) })
			if c.set != nil {
				c.set(w)
			}
			m := watchedReady{&Ready{tracker: tracker{Target: w.target}}, c.alter}
			drive(w, func() watchedReady { return m }, w.ended)
			result := fmt.Sprint(m.Found.Word, " ", m.Found.Detail, " ", m.Found.Screen)
			if w.left != nil && w.left.Error != "" {
				result = w.result()
			} else if m.Found.Word == "" {
				result = "time up"
			}
			expect(t, w, c.actions, result, c.result)
			if len(w.buffers) > 0 || w.draft != "" && !strings.HasPrefix(result, "left") {
				t.Errorf("it left the buffers %q and the draft %q", w.buffers, w.draft)
			}
		})
	}
}
