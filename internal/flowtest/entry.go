package flowtest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/workflow"
)

// cue is a key of a script, with what it answers.
type cue struct {
	key
	entries  []*yaml.Node
	repeats  bool // it is one entry, not a list
	optional bool // it need not be used
}

// entry is what one effect gets back.
type entry struct {
	result       map[string]any // with the fields of the step's result
	expect       []*yaml.Node
	error, fault string
}

func (e entry) text(field string) string { return workflow.AsText(e.result[field]) }

// needsEntry reports whether a verb's result is more than the news that it was done.
func needsEntry(verb string) bool {
	return slices.Contains([]string{"ask", "run", "human", "loop", "await", "classify", "capture"}, verb)
}

// shape gives the fields that a step's entry takes, with their zero values, and
// the one that a plain value stands for. It is nil for a step that takes no entry.
func shape(s *workflow.Step) (fields map[string]any, plain string) {
	switch {
	case s.Loop != nil:
		return map[string]any{"answer": ""}, "answer"
	case s.Call != nil && s.Call.Worktree != nil:
		return map[string]any{"branch": "", "dir": ""}, "branch"
	case !s.IsEffect() || s.Verb == "fail":
		return nil, ""
	}
	fields = s.Unrun()
	for _, derived := range []string{"ran", "ok", "error", "verdict"} {
		delete(fields, derived)
	}
	for _, name := range []string{"report", "reply", "stdout", "answer", "state", "text", "pane"} {
		if _, ok := fields[name]; ok {
			return fields, name
		}
	}
	return fields, ""
}

// usual gives the result that a step has when all goes well and its entry says no more.
func usual(s *workflow.Step) map[string]any {
	switch written := s.Written(); {
	case s.Verb == "await" || s.Words("report") == nil:
		return map[string]any{}
	case written["keys"] != "" || written["choose"] != "":
		return map[string]any{"report": "sent"}
	case written["enter"] == "false":
		return map[string]any{"report": "staged"}
	}
	return map[string]any{"report": s.Words("report")[0]}
}

func (f *file) readCue(name, n *yaml.Node) *cue {
	c := &cue{key: f.readKey(name), entries: n.Content}
	if n.Kind != yaml.SequenceNode {
		c.entries, c.repeats = []*yaml.Node{n}, true
	}
	// Steps of several flows may have the name. An entry has to fit one of them.
	for _, n := range c.entries {
		var fewest workflow.Problems
		for i, s := range c.steps {
			trial := source{path: f.path, lines: f.lines}
			if trial.readEntry(n, s); i == 0 || len(trial.problems) < len(fewest) {
				fewest = trial.problems
			}
		}
		f.problems = append(f.problems, fewest...)
	}
	return c
}

func (s *source) readEntry(n *yaml.Node, step *workflow.Step) entry {
	e := entry{result: usual(step)}
	zero, plain := shape(step)
	given := map[string]*yaml.Node{}
	switch {
	case zero == nil:
		s.errorf(n, "%s is a %s step, which takes no entry; script the steps that act", step.Segment, step.Verb)
	case n.Kind != yaml.ScalarNode || plain == "" || absent(n):
		given = s.fields(n, "this entry", append(slices.Sorted(maps.Keys(zero)), "expect", "error", "fault")...)
	default:
		given[plain] = n
	}
	for name, value := range given {
		switch name {
		case "expect":
			e.expect = s.texts(value, name)
		case "error":
			e.error = cmp.Or(s.text(value, name), "scripted error")
		case "fault":
			e.fault = value.Value
			s.checkFault(value, step)
		default:
			e.result[name] = s.typed(value, name, zero[name])
			if words := step.Words(name); words != nil && value.Value != "" {
				s.known(value, name, value.Value, words)
			}
		}
	}
	if e.error != "" && e.fault != "" {
		s.errorf(n, "an entry has an error or a fault, not both")
	}
	if word, _, _ := strings.Cut(e.text("answer"), " "); step.Loop != nil && e.error+e.fault == "" {
		s.known(n, "answer", word, []string{"more", "stop"})
	}
	return e
}

func (s *source) checkFault(n *yaml.Node, step *workflow.Step) {
	switch {
	case !s.known(n, "fault", n.Value, []string{"death", "timeout"}):
	case n.Value == "timeout" && (step.Timeout == nil || !step.IsEffect()):
		s.errorf(n, "%s has no timeout of its own, so it cannot time out", step.Segment)
	}
}

// typed reads a value of the type that zero has.
func (s *source) typed(n *yaml.Node, name string, zero any) any {
	value := data(n)
	switch zero.(type) {
	case string:
		return s.text(n, name)
	case int:
		if _, ok := value.(int); !ok {
			s.errorf(n, "%s must be a whole number", name)
		}
	case bool:
		if _, ok := value.(bool); !ok {
			s.errorf(n, "%s must be true or false", name)
		}
	}
	return value
}
