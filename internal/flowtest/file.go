package flowtest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/workflow"
)

// file is a test file that has passed its checks.
type file struct {
	source
	flow   *workflow.Flow
	places []place
	cases  []testCase
}

type testCase struct {
	node   *yaml.Node
	name   string
	inputs workflow.Inputs
	env    map[string]string
	script []*cue
	expect expectation
}

func readFile(flow *workflow.Flow, path string, content []byte) (*file, error) {
	root, err := workflow.ParseYAML(path, content)
	if err != nil {
		return nil, err
	}
	text, err := workflow.DecodeText(content)
	if err != nil {
		return nil, err
	}
	f := &file{source: source{path: path, lines: strings.Split(text, "\n")}, flow: flow, places: places(flow, nil)}
	top := f.fields(root, "a test file", "defaults", "cases")
	defaults := testCase{inputs: workflow.Inputs{}, env: map[string]string{}}
	f.readGiven(&defaults, f.fields(top["defaults"], "defaults", "inputs", "env", "script"))
	for _, c := range defaults.script {
		c.optional = true
	}
	if list := top["cases"]; list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		f.errorf(cmp.Or(list, root), "a test file needs cases: a list with at least one")
	} else {
		for _, n := range list.Content {
			f.cases = append(f.cases, f.readCase(n, defaults))
		}
	}
	if len(f.problems) > 0 {
		return nil, f.sorted()
	}
	return f, nil
}

func (f *file) readCase(n *yaml.Node, defaults testCase) testCase {
	before := len(f.problems)
	fields := f.fields(n, "a case", "name", "inputs", "env", "script", "expect")
	c := testCase{node: n, inputs: maps.Clone(defaults.inputs), env: maps.Clone(defaults.env), script: slices.Clone(defaults.script)}
	c.name = cmp.Or(f.text(fields["name"], "name"), fmt.Sprint("case ", len(f.cases)+1))
	f.readGiven(&c, fields)
	var err error
	c.inputs, err = f.flow.Complete(c.inputs)
	if missing, ok := errors.AsType[workflow.MissingInputs](err); ok && len(f.problems) == before {
		f.errorf(n, "the flow needs the input %s; give it under inputs", missing[0].Name)
	}
	c.expect = f.readExpectation(fields["expect"])
	return c
}

// readGiven adds inputs, env and script to what a case has.
func (f *file) readGiven(c *testCase, fields map[string]*yaml.Node) {
	var names []string
	for _, in := range f.flow.Inputs {
		names = append(names, in.Name)
	}
	for name, n := range f.pairs(fields["inputs"], "inputs") {
		if !f.known(name, "input", name.Value, names) {
			continue
		}
		in, _ := f.flow.Input(name.Value)
		if c.inputs[in.Name] = data(n); in.Type != "list" {
			c.inputs[in.Name] = f.text(n, "the input "+in.Name)
		}
		alone := workflow.Flow{Inputs: []workflow.Input{in}}
		if _, err := alone.Complete(c.inputs); err != nil {
			f.errorf(n, "%v", err)
		}
	}
	for name, n := range f.pairs(fields["env"], "env") {
		c.env[name.Value] = f.text(n, name.Value)
	}
	for name, n := range f.pairs(fields["script"], "script") {
		c.script = slices.DeleteFunc(c.script, func(old *cue) bool { return old.node.Value == name.Value })
		c.script = append(c.script, f.readCue(name, n))
	}
}
