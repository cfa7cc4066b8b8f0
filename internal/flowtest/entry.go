package flowtest

import (
	"cmp"
	"fmt"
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
		return map[string]any{"answer": "", "note": "", "by": ""}, "answer"
	case s.Call != nil && s.Call.Worktree != nil:
		return map[string]any{"branch": "", "dir": "", "outputs": nil}, "branch"
	case s.Call != nil:
		return map[string]any{"outputs": nil}, ""
	case !s.IsEffect() || s.Verb == "fail":
		return nil, ""
	}
	fields = s.Unrun()
	for _, derived := range []string{"ran", "ok", "error", "verdict"} {
		delete(fields, derived)
	}
	if standsForCommand(s) {
		maps.Copy(fields, map[string]any{"stdout": "", "output": "", "exit_code": 0})
		return fields, mainField(s)
	}
	for _, name := range []string{"report", "reply", "stdout", "answer", "state", "text", "pane"} {
		if _, ok := fields[name]; ok {
			return fields, name
		}
	}
	return fields, ""
}

// standsForCommand reports whether a step also takes the entries of a run step. The
// built-in flows once had git commands in these steps' places, and tests script those.
func standsForCommand(s *workflow.Step) bool { return s.Verb == "checkpoint" || s.Verb == "commit" }

// mainField names the field that a checkpoint or a commit is there for.
func mainField(s *workflow.Step) string {
	switch written := s.Written(); {
	case written["edits"] == "list":
		return "edits"
	case s.Verb == "checkpoint" && written["since"] != "":
		return "summary"
	}
	return "commit"
}

// usual gives the result that a step has when all goes well and its entry says no more.
func usual(s *workflow.Step) map[string]any {
	switch written := s.Written(); {
	case s.Verb == "checkpoint":
		return map[string]any{"commit": "checkpoint", "files": []any{"file"}, "summary": " file | 1 +"}
	case s.Verb == "commit":
		return map[string]any{"commit": "1234567"}
	case s.Verb == "queue":
		return map[string]any{"branch": "rkflow/test", "commit": "1234567", "base": "main"}
	case s.Verb == "pull_request":
		return map[string]any{"number": 1, "url": "https://example.com/pull/1", "commit": "1234567"}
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
		case "outputs":
			e.result[name] = s.readOutputs(value, step)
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
	if standsForCommand(step) {
		e.fromCommand(step)
	}
	if step.Call != nil && step.Call.Worktree == nil && e.error == "" && e.result["outputs"] == nil {
		s.errorf(n, "an entry for a call needs outputs or an error; or script the steps inside it")
	}
	if word, _, _ := strings.Cut(e.text("answer"), " "); step.Loop != nil && step.Loop.Offer == nil && e.error+e.fault == "" {
		s.known(n, "answer", word, []string{"more", "stop"})
	}
	return e
}

// fromCommand turns the fields of a run step into those of a step that stands for one.
func (e *entry) fromCommand(step *workflow.Step) {
	printed := strings.TrimSuffix(cmp.Or(e.text("stdout"), e.text("output")), "\n")
	if code, _ := e.result["exit_code"].(int); code != 0 {
		e.error = strings.TrimSuffix(fmt.Sprintf("exit code %d:\n%s", code, cmp.Or(e.text("output"), printed)), ":\n")
	} else if e.result["stdout"] != nil || e.result["output"] != nil || e.result["exit_code"] != nil {
		e.result[mainField(step)] = printed
	}
	e.result[mainField(step)] = strings.TrimSuffix(e.text(mainField(step)), "\n")
	if e.text("summary") == "" {
		delete(e.result, "files")
	}
	if e.text("rejection") != "" || e.error+e.fault != "" {
		e.result["commit"] = ""
	}
}

// readOutputs reads the outputs that stand in for a call. Those that are not given have zero values.
func (s *source) readOutputs(n *yaml.Node, step *workflow.Step) map[string]any {
	outputs, _ := step.Unrun()["outputs"].(map[string]any)
	for name, value := range s.fields(n, "outputs", slices.Sorted(maps.Keys(outputs))...) {
		outputs[name] = s.typed(value, name, outputs[name])
	}
	return outputs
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
