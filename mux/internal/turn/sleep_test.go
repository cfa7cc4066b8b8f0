package turn

import (
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

func TestWhenAnAgentMaySleep(t *testing.T) {
	type world struct {
		Sleeper
		Target
		Observation
	}
	now := time.Unix(1e9, 0)
	hook := func(e programs.Event, ago time.Duration) func(*world) {
		return func(w *world) {
			w.Hooks, w.Observation.Agent.Last = append(w.Hooks, Event{Event: e, Time: now.Add(-ago)}), e.Kind
		}
	}
	reply, pause := programs.Event{Kind: programs.Reply}, programs.Event{Kind: programs.Working, Shells: true}
	failed := hook(programs.Event{Kind: programs.Failed}, time.Hour)
	child := func(w *world) { w.Child = "vite" }
	reports := func(w *world) { w.Traits.ReportsWork = true }
	type changes = []func(*world)
	const background, vite = "it has work in the background", "it has started vite, which still runs"
	for name, c := range map[string]struct {
		changes changes
		wait    time.Duration
		why     string
	}{
		"idle for long":         {},
		"used just now":         {changes{func(w *world) { w.Used = now.Add(-time.Minute) }}, 9 * time.Minute, ""},
		"a person's turn":       {changes{hook(reply, 2*time.Minute)}, 8 * time.Minute, ""},
		"the clock set back":    {changes{hook(reply, -time.Hour)}, 0, ""},
		"unsaved":               {changes{func(w *world) { w.Saved = false }}, time.Minute, "rkflow could not bring its conversation back"},
		"unreadable":            {changes{func(w *world) { w.Readable = false }}, time.Minute, "rkflow could not bring its conversation back"},
		"reply not taken":       {changes{func(w *world) { w.Expected = true }}, time.Minute, "the flow has yet to take its reply"},
		"a dialog":              {changes{func(w *world) { w.Pane.Reading.Dialog = &screen.Dialog{Question: "Trust?"} }}, time.Minute, "it shows a dialog: Trust?"},
		"a draft":               {changes{func(w *world) { w.Pane.Reading.Draft = "half" }}, time.Minute, "its input box holds a draft"},
		"at work":               {changes{func(w *world) { w.Files.State = programs.Active }}, time.Minute, "it is at work"},
		"only its hook says so": {changes{hook(programs.Event{Kind: programs.Prompt}, time.Hour)}, time.Minute, "it is at work"},
		"background work":       {changes{hook(pause, time.Hour)}, time.Minute, background},
		"an error after that":   {changes{hook(pause, time.Hour), failed}, time.Minute, background},
		"a reply after that":    {changes{hook(pause, time.Hour), hook(reply, time.Hour)}, 0, ""},
		"a recurring prompt":    {changes{hook(programs.Event{Kind: programs.Reply, Recurs: true}, time.Hour)}, time.Minute, background},
		"a child":               {changes{child}, time.Minute, vite},
		"a child that is none":  {changes{child, reports}, 0, ""},
		"a child, and no reply": {changes{child, reports, failed}, time.Minute, vite},
	} {
		w := world{
			Sleeper{After: 10 * time.Minute, Used: now.Add(-time.Hour), Saved: true},
			Target{Readable: true, Timings: Default()},
			Observation{Looked: true, Agent: Agent{Hooked: true, Prompts: true}, Pane: Pane{Reading: programs.Reading{State: programs.Idle, Box: true}}},
		}
		for _, change := range append(changes{hook(reply, time.Hour)}, c.changes...) {
			change(&w)
		}
		if wait, why := w.Wait(w.Target, w.Observation, now); wait != c.wait || why != c.why {
			t.Errorf("%s: wait %s and %q, want %s and %q", name, wait, why, c.wait, c.why)
		}
	}
}
