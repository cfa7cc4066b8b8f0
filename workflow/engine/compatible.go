package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/rkflow/rkflow/workflow"
)

// Compatible checks that edited.Flow can take over the journal of a run of old.
// It needs only the Flow, Inputs, Journal, RunID, Dir and Env of edited, and
// writes nothing. A failed run is judged as it will be after [Reopen].
//
// It replays both flows without effects. The edited one must reach all that has
// happened, by the same path. A step that has run must keep its verb and the
// verb's value, unless it is the one that failed; its other options, such as a
// prompt, may change.
func Compatible(old *workflow.Flow, edited Config) error {
	before := edited
	before.Flow = old
	was, err := rehearse(before)
	if err != nil {
		return err
	}
	is, err := rehearse(edited)
	if err != nil {
		return err
	}
	for _, key := range was.order {
		if why := was.differs(key, is); why != "" {
			return fmt.Errorf("the edit does not fit this run: %s %s; undo that change, or start a new run", was.visits[key].path, why)
		}
	}
	for _, key := range was.order {
		if was.endings[key] != is.endings[key] {
			return fmt.Errorf("the edit does not fit this run: %s has ended, and would not end in the same way; undo that change, or start a new run", was.visits[key].path)
		}
	}
	if was.endings[bodyKey] != is.endings[bodyKey] {
		return fmt.Errorf("the edit does not fit this run: its steps have ended, so only finally and outputs can change")
	}
	return nil
}

// trace is what a replay without effects has reached. Its methods do nothing on nil.
type trace struct {
	flow *workflow.Flow

	mu      sync.Mutex
	visits  map[string]visit
	order   []string                // the keys of visits, as they were reached
	endings map[string]string       // how each thing that has ended came out this time
	failed  map[*workflow.Step]bool // those with a void attempt
}

type visit struct {
	path     string
	step     *workflow.Step
	detail   string // must stay the same
	inFlight bool
}

func rehearse(cfg Config) (*trace, error) {
	s := newStore(cfg.Journal)
	s.dry = true
	reopen(s)
	ctx, stop := context.WithCancelCause(context.Background())
	stop(ErrStopped)
	cfg.OnBlocked = nil
	w, err := newWalk(ctx, ctx, cfg, s)
	if err != nil {
		return nil, err
	}
	w.trace = &trace{flow: cfg.Flow, visits: map[string]visit{}, endings: map[string]string{}, failed: map[*workflow.Step]bool{}}
	w.top(ctx)
	return w.trace, s.flush()
}

func (t *trace) change(change func()) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		change()
	}
}

func (t *trace) visit(key string, v visit) {
	t.change(func() { t.visits[key], t.order = v, append(t.order, key) })
}

func (t *trace) voided(s *workflow.Step) { t.change(func() { t.failed[s] = true }) }

func (t *trace) item(key, path string, item any) {
	if t != nil {
		t.visit(key, visit{path: path, detail: workflow.AsText(item)})
	}
}

func (t *trace) attempt(a *attempt) {
	t.change(func() {
		v := visit{path: a.path, step: a.step, inFlight: a.record.End == nil}
		if call := a.step.Call; call != nil {
			v.detail = fmt.Sprint(call.Flow.Name, call.Agents)
		}
		t.visits[a.key], t.order = v, append(t.order, a.key)
	})
}

func (t *trace) replayed(key string, out outcome) {
	t.change(func() { t.endings[key] = fmt.Sprint(out.failure == nil, out.jump) })
}

// differs says how the edited replay departs from this one at key, if it does.
func (t *trace) differs(key string, edited *trace) string {
	was := t.visits[key]
	is, reached := edited.visits[key]
	switch {
	case !reached:
		return "has been reached, and the edited flow does not get there: a step before it is new, or it is renamed, moved, removed or under another condition"
	case was.detail != is.detail && was.step == nil:
		return "has started with another item"
	case was.step == nil:
		return ""
	case was.step.Verb != is.step.Verb:
		return fmt.Sprintf("has run as %s, and is now %s", was.step.Verb, is.step.Verb)
	case was.detail != is.detail:
		return "has started with another flow or other lent agents"
	}
	before, after, verb := was.step.Written(), is.step.Written(), was.step.Verb
	hasResult := len(was.step.Unrun()) > len([]string{"ran", "ok", "error"})
	switch {
	case maps.Equal(before, after):
	case before[verb] != after[verb] && (was.inFlight || hasResult && !t.failed[was.step]):
		return fmt.Sprintf("has run as %q, and is now %q", verb+": "+cut(before[verb], 60), verb+": "+cut(after[verb], 60))
	case was.inFlight && !slices.Equal(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))):
		return "is under way, so it cannot gain or lose an option"
	case was.step.ID == "" && (t.moved(was.step, edited) || edited.moved(is.step, t)):
		return "has run, and another step of its kind has taken its place"
	}
	return ""
}

// moved reports whether the other flow has a step written like s where this
// flow has none. Steps without an id are known only by their place, so that is
// how an insertion or a removal is told from a mended prompt.
func (t *trace) moved(s *workflow.Step, other *trace) bool {
	hash, sites := writtenHash(s), map[string]bool{}
	for _, flow := range []*workflow.Flow{t.flow, other.flow} {
		for _, called := range flow.Flows() {
			for step := range called.AllSteps() {
				if step.Verb != s.Verb || writtenHash(step) != hash {
					continue
				}
				if flow == other.flow && !sites[step.Site] {
					return true
				}
				sites[step.Site] = true
			}
		}
	}
	return false
}
