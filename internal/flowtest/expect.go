package flowtest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// expectation is what a case wants of its run.
type expectation struct {
	status      *yaml.Node
	error       []*yaml.Node
	path, never []key
	outputs     map[string]*yaml.Node
	contain     map[string][]*yaml.Node
}

func (f *file) readExpectation(n *yaml.Node) expectation {
	fields := f.fields(n, "expect", "status", "error", "path", "never", "outputs", "outputs_contain")
	e := expectation{
		status: fields["status"], error: f.texts(fields["error"], "error"),
		path: f.readKeys(fields["path"], "path"), never: f.readKeys(fields["never"], "never"),
		outputs: map[string]*yaml.Node{}, contain: map[string][]*yaml.Node{},
	}
	if e.status != nil {
		f.known(e.status, "status", e.status.Value, []string{string(engine.Done), string(engine.Failed)})
	}
	var names []string
	for _, b := range f.flow.Outputs {
		names = append(names, b.Name)
	}
	for name, value := range f.pairs(fields["outputs"], "outputs") {
		f.known(name, "output", name.Value, names)
		e.outputs[name.Value] = value
	}
	for name, value := range f.pairs(fields["outputs_contain"], "outputs_contain") {
		f.known(name, "output", name.Value, names)
		e.contain[name.Value] = f.texts(value, name.Value)
	}
	return e
}

// checkEnd reports whether the status is the wanted one. If not, other complaints would only follow from that.
func (e expectation) checkEnd(report *source, at *yaml.Node, got engine.Outcome) bool {
	want := engine.Done
	if e.status != nil {
		want, at = engine.Status(e.status.Value), e.status
	} else if len(e.error) > 0 {
		want, at = engine.Failed, e.error[0]
	}
	switch got.Status {
	case want:
		report.holds("the error", got.Error, e.error)
	case engine.Done:
		report.errorf(at, "the run is done, but should have failed")
	default:
		report.errorf(at, "the run failed at %s:%s", cmp.Or(got.Step, "its start or its outputs"), quoted(got.Error))
	}
	return got.Status == want
}

func (e expectation) checkPath(report *source, started []engine.Event) {
	var got []string
	for _, step := range started {
		parts := segments(step.Path)
		matches := func(k key) bool { return k.matches(parts) }
		if i := slices.IndexFunc(e.never, matches); i >= 0 {
			report.errorf(e.never[i].node, "%s started", step.Path)
		}
		if slices.ContainsFunc(e.path, matches) {
			got = append(got, step.Path)
		}
	}
	i := 0
	for i < len(got) && i < len(e.path) && e.path[i].matches(segments(got[i])) {
		i++
	}
	if i < len(got) || i < len(e.path) {
		report.errorf(e.path[min(i, len(e.path)-1)].node, "the path differs at its step %d; it was [%s]", i+1, strings.Join(got, ", "))
	}
}

func (e expectation) checkOutputs(report *source, outcome engine.Outcome) {
	var outputs workflow.Inputs
	_ = json.Unmarshal(outcome.Outputs, &outputs) // with none, each compares as null
	for name, n := range e.outputs {
		value := data(n)
		if _, isText := outputs[name].(string); isText && n.Kind == yaml.ScalarNode {
			value = n.Value // a commit such as 1234567 needs no quotes
		}
		got, _ := workflow.EncodeJSON(outputs[name])
		if want, _ := workflow.EncodeJSON(value); string(got) != string(want) {
			report.errorf(n, "the output %s is %s, not %s", name, got, want)
		}
	}
	for name, wanted := range e.contain {
		report.holds("the output "+name, workflow.AsText(outputs[name]), wanted)
	}
}
