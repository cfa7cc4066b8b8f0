package flowtest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// stage is one run of a case. It hands the script's entries out.
type stage struct {
	*file
	testCase
	trail trail

	mu     sync.Mutex
	report source
	taken  map[turn]int
	used   map[*cue]int // the most entries that any lane has taken
}

type turn struct {
	cue  *cue
	lane string
}

// errScript ends a run whose script does not fit, where no check or retry can catch it.
var errScript = errors.New("the script does not fit the run")

// run runs a case, and gives the steps that started and what is wrong.
func (f *file) run(ctx context.Context, c testCase) ([]engine.Event, workflow.Problems) {
	s := &stage{
		file: f, testCase: c, trail: trail{starts: map[string]start{}},
		report: source{path: f.path, lines: f.lines}, taken: map[turn]int{}, used: map[*cue]int{},
	}
	var env []string
	for name, value := range c.env {
		env = append(env, name+"="+value)
	}
	outcome, err := engine.Run(ctx, engine.Config{
		Flow: f.flow, Inputs: c.inputs, Steps: steps.All(&steps.World{Double: s.effect}), Journal: &s.trail, Host: s,
		RunID: "test", Dir: "/test", Env: env, SkipDelays: true,
	})
	started := s.trail.started()
	switch {
	case errors.Is(err, errScript):
	case err != nil:
		s.report.errorf(c.node, "the run could not go on: %v", err)
	case c.expect.checkEnd(&s.report, c.node, outcome):
		c.expect.checkPath(&s.report, started)
		c.expect.checkOutputs(&s.report, outcome)
		s.checkUnused()
	}
	return started, s.report.sorted()
}

// take gives the step at path its next entry, and checks the text that it came with.
func (s *stage) take(path, text string) (entry, error) {
	at, step := s.trail.at(path), s.stepAt(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	c, rival := s.cueFor(path)
	before, place := len(s.report.problems), turn{c, at.lane}
	switch n := s.taken[place]; {
	case !needsEntry(step.Verb) && (c == nil || s.meantForAnother(c, step)):
		return entry{result: usual(step)}, nil
	case c == nil:
		s.report.errorf(s.node, "the script has no entry for %s (%s, at %s), which came with:%s", path, step.Verb, step.Pos, quoted(text))
	case rival != nil:
		s.report.errorf(rival.node, "both %s and %s name %s; narrow one of them", c.node.Value, rival.node.Value, path)
	case n >= len(c.entries) && (!c.repeats || step.Loop != nil):
		s.report.errorf(c.node, "%s needs entry %d of %s, which has %d; it came with:%s", path, n+1, c.node.Value, len(c.entries), quoted(text))
	default:
		s.taken[place], s.used[c] = n+1, max(s.used[c], n+1)
		if e := s.report.readEntry(c.entries[min(n, len(c.entries)-1)], step); len(s.report.problems) == before {
			s.report.holds("the text of "+path, text, e.expect)
			return e, nil
		}
	}
	return entry{}, engine.Abort(errScript)
}

// meantForAnother reports whether a key's entries are for a step of the same name and another verb, in another flow.
func (s *stage) meantForAnother(c *cue, step *workflow.Step) bool {
	return !standsForCommand(step) && slices.ContainsFunc(c.steps, func(other *workflow.Step) bool { return needsEntry(other.Verb) })
}

func (s *stage) stepAt(path string) *workflow.Step {
	at := s.trail.at(path)
	return s.places[slices.IndexFunc(s.places, func(p place) bool { return p.step.Pos == at.Pos && p.step.Site == at.Site })].step
}

// peek gives the entry that take would, and reports whether there is one that fits the step.
// An entry that does not is meant for a step of the same name in another flow.
func (s *stage) peek(path string) (entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, _ := s.cueFor(path)
	if c == nil || len(c.entries) == 0 {
		return entry{}, false
	}
	n, trial := s.taken[turn{c, s.trail.at(path).lane}], source{path: s.path, lines: s.lines}
	e := trial.readEntry(c.entries[min(n, len(c.entries)-1)], s.stepAt(path))
	// A call with no worktree may share its name with a step inside it, whose error this would be.
	return e, len(trial.problems) == 0 && (e.result["outputs"] != nil || len(c.steps) == 1)
}

// cueFor finds the narrowest key for a path, and another that is as narrow. A case's own beats a default.
func (s *stage) cueFor(path string) (best, rival *cue) {
	parts := segments(path)
	for _, c := range s.script {
		switch {
		case !c.matches(parts):
		case best == nil || best.optional && !c.optional || c.narrowness() > best.narrowness():
			best, rival = c, nil
		case c.narrowness() == best.narrowness():
			rival = c
		}
	}
	return best, rival
}

func (s *stage) checkUnused() {
	for _, c := range s.script {
		switch n := s.used[c]; {
		case c.optional || n >= len(c.entries):
		case n == 0:
			s.report.errorf(c.node, "nothing used the script for %s", c.node.Value)
		default:
			s.report.errorf(c.entries[n], "nothing used entry %d of %s", n+1, c.node.Value)
		}
	}
}
