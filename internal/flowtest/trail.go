package flowtest

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/rkflow/rkflow/workflow/engine"
)

// trail is a journal that knows where each step of the run stands.
type trail struct {
	engine.Memory
	mu     sync.Mutex
	starts map[string]start // by path
}

type start struct {
	engine.Event
	lane string // its path without rounds and attempts: what shares a lane never overlaps
}

func (t *trail) Put(records []engine.Record, events []engine.Event) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, e := range events {
		switch lane := t.starts[e.Parent].lane; e.Kind { //nolint:exhaustive // the others start nothing
		case engine.StepStarted:
			t.starts[e.Path] = start{e, lane + "/" + e.Site}
		case engine.ItemStarted:
			t.starts[e.Path] = start{e, lane + "/" + strconv.Itoa(index(e))}
		case engine.RoundStarted:
			t.starts[e.Path] = start{e, lane}
		}
	}
	return t.Memory.Put(records, events)
}

func (t *trail) at(path string) start {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.starts[path]
}

func index(e engine.Event) int {
	parts := segments(e.Path)
	n, _ := strconv.Atoi(parts[len(parts)-1].index)
	return n
}

// started lists the attempts of steps as if nothing had run side by side.
func (t *trail) started() (list []engine.Event) {
	inside, rank := map[string][]engine.Event{}, map[string]int{}
	var visit func(parent string)
	for _, e := range t.Events() {
		if e.Kind == engine.StepStarted || e.Kind == engine.RoundStarted || e.Kind == engine.ItemStarted {
			rank[e.Path] = max(e.Attempt, 1)
			e.Parent += "@" + strconv.Itoa(rank[e.Parent])
			inside[e.Parent] = append(inside[e.Parent], e)
		}
	}
	visit = func(parent string) {
		events := inside[parent]
		for _, e := range events {
			if e.Kind == engine.StepStarted {
				list = append(list, e)
			}
			name := e.Path + "@" + strconv.Itoa(max(e.Attempt, 1))
			if e.Kind == engine.StepStarted && (e.Verb == "parallel" || e.Verb == "each") {
				slices.SortStableFunc(inside[name], func(a, b engine.Event) int {
					return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column, index(a)-index(b))
				})
			}
			visit(name)
		}
	}
	visit("@0")
	return list
}
