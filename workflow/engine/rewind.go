package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Rewinding is what a [Rewind] to before a step discards.
type Rewinding struct {
	Path    string    // of the step
	Time    time.Time // when it began
	Steps   []string  // the paths of all the steps that go
	Spared  []string  // the paths of items beside it, which stay, as they have worktrees of their own
	Closed  string    // the path of a call round it whose worktree or agents are gone, so that it cannot be rewound
	Reached []string  // the calls that go, and have opened worktrees
}

// history is a journal's records, by key.
type history map[string]record

func readHistory(s *store) history {
	h := history{}
	for _, key := range s.journal.Keys() {
		if !strings.HasPrefix(key, textKey) {
			h[key] = s.get(key)
		}
	}
	return h
}

// pathOf gives the place in the run that a key is about.
func pathOf(key string) string {
	_, name, _ := strings.Cut(key, " ")
	path, _, _ := strings.Cut(name, "@")
	return strings.TrimSuffix(path, ".")
}

// within reports whether a path is another, or lies inside it.
func within(path, outer string) bool {
	rest, found := strings.CutPrefix(path, outer)
	return outer == "" || found && (rest == "" || strings.ContainsAny(rest[:1], ".[~"))
}

func (r record) rewound() bool { return r.End != nil && r.End.Rewound }

// find gives when a step, a round or an item began. It is named by its path, or by the end of that for the last of its kind.
func (h history) find(name string) (path string, began time.Time) {
	first := map[string]time.Time{}
	for key, r := range h {
		kind, _, _ := strings.Cut(key, " ")
		if p := pathOf(key); slices.Contains([]string{stepKey, roundKey, itemKey}, kind+" ") && r.exists() && !r.rewound() && strings.HasSuffix("."+p, "."+name) {
			if earlier, known := first[p]; !known || r.Started.Before(earlier) {
				first[p] = r.Started
			}
		}
	}
	if began, exact := first[name]; exact || len(first) == 0 {
		return name, began
	}
	path = slices.MaxFunc(slices.Collect(maps.Keys(first)), func(a, b string) int { return first[a].Compare(first[b]) })
	return path, first[path]
}

func (h history) plan(name string) (p Rewinding, err error) {
	if p.Path, p.Time = h.find(name); p.Time.IsZero() {
		return p, fmt.Errorf("no step %q has begun in this run", name)
	}
	var opened []string
	for key, r := range h {
		if path := pathOf(key); strings.Contains(key, "@open.") && !r.rewound() {
			opened = append(opened, path)
		} else if strings.Contains(key, "@close.") && within(p.Path, path) && path != p.Path {
			p.Closed = path
		}
	}
	for key := range h {
		item, isItem := strings.CutPrefix(key, itemKey)
		if isItem && !within(p.Path, item) && strings.HasPrefix(p.Path, item[:strings.LastIndexByte(item, '[')+1]) &&
			slices.ContainsFunc(opened, func(call string) bool { return within(call, item) }) {
			p.Spared = append(p.Spared, item)
		}
	}
	for key, r := range h {
		if strings.HasPrefix(key, stepKey) && p.discards(key, r) {
			p.Steps = append(p.Steps, pathOf(key))
		} else if strings.Contains(key, "@open.") && p.discards(key, r) {
			p.Reached = append(p.Reached, pathOf(key))
		}
	}
	return p, nil
}

func (p Rewinding) discards(key string, r record) bool {
	return r.exists() && !r.Started.Before(p.Time) && !r.rewound() && !p.spares(key)
}

func (p Rewinding) spares(key string) bool {
	return slices.ContainsFunc(p.Spared, func(item string) bool { return within(pathOf(key), item) })
}

// PlanRewind says what [Rewind] would discard now. It writes nothing.
func PlanRewind(j Journal, step string) (Rewinding, error) {
	s := newStore(j)
	p, err := readHistory(s).plan(step)
	return p, cmp.Or(s.err, err)
}

// Rewind voids a step and all that began after it, in a run that has failed or been stopped with [ErrRewinding].
// The next [Run] does each of those steps again as a new attempt, so no address is used twice. It makes one Put.
func Rewind(j Journal, step string) error {
	s := newStore(j)
	h := readHistory(s)
	p, err := h.plan(step)
	if err != nil {
		return err
	}
	s.dry = true
	reopen(s)
	for key, before := range h {
		kind, _, _ := strings.Cut(key, " ")
		kind += " "
		ended := before.End != nil && !before.End.Time.Before(p.Time)
		switch discarded := p.discards(key, before); {
		case discarded && (kind == stepKey || kind == effectKey):
			s.update(key, func(r *record) {
				*r = record{Started: r.Started, Written: r.Written, End: cmp.Or(before.End, &ending{Time: now()})}
				r.End.Whole, r.End.Void, r.End.Rewound = true, true, true
			})
		case discarded:
			s.update(key, func(r *record) { *r = record{} })
		case ended && !p.spares(key) && (!before.End.Whole || kind == stepKey && within(p.Path, pathOf(key))): // it was under way round the step
			s.update(key, func(r *record) {
				if r.End != nil && !before.End.Void {
					*r = record{Started: r.Started, Slot: r.Slot, Generation: r.Generation + 1}
				}
			})
		}
	}
	s.dry = false
	return s.close(ErrAbandoned)
}
