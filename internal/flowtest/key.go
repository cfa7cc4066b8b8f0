package flowtest

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/workflow"
)

// segment is a part of a step's path, such as rounds[2].
type segment struct{ name, index string }

// segments splits a path, and drops the marks of second attempts.
func segments(path string) []segment {
	var list []segment
	for part := range strings.SplitSeq(path, ".") {
		name, index, _ := strings.Cut(part, "[")
		name, _, _ = strings.Cut(name, "~")
		list = append(list, segment{name, strings.TrimSuffix(index, "]")})
	}
	return list
}

// key names steps: by the last segment of their paths, after any of those before it.
type key struct {
	node  *yaml.Node
	parts []segment
	steps []*workflow.Step // those that it can name
}

func (k key) matches(path []segment) bool {
	fits := func(want, got segment) bool {
		return want.name == got.name && (want.index == "" || want.index == got.index || got.index == anyIndex)
	}
	last, next := len(k.parts)-1, 0
	for _, got := range path[:len(path)-1] {
		if next < last && fits(k.parts[next], got) {
			next++
		}
	}
	return next == last && fits(k.parts[last], path[len(path)-1])
}

// narrowness ranks the keys that match one step: first by rounds and items, then by length.
func (k key) narrowness() int {
	n := len(k.parts)
	for _, part := range k.parts {
		if part.index != "" {
			n += 1000
		}
	}
	return n
}

const anyIndex = "*"

// place is a step of the flow, or of one that it calls.
type place struct {
	path []segment
	step *workflow.Step
}

func places(flow *workflow.Flow, prefix []segment) (all []place) {
	repeats := map[string]bool{}
	for s := range flow.AllSteps() {
		path, site := slices.Clone(prefix), ""
		for _, part := range segments(s.Site) {
			if site += part.name; repeats[site] {
				part.index = anyIndex
			}
			path, site = append(path, part), site+"."
		}
		repeats[s.Site] = s.Loop != nil || s.Each != nil
		if all = append(all, place{path, s}); s.Call != nil {
			all = append(all, places(s.Call.Flow, path)...)
		}
	}
	return all
}

func (f *file) readKey(n *yaml.Node) key {
	k := key{node: n, parts: segments(n.Value)}
	var names []string
	for _, p := range f.places {
		if k.matches(p.path) {
			k.steps = append(k.steps, p.step)
		}
		for _, part := range p.path {
			names = append(names, part.name)
		}
	}
	if k.steps != nil || n.Kind != yaml.ScalarNode {
		return k
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if !slices.ContainsFunc(k.parts, func(part segment) bool { return !f.known(n, "step", part.name, names) }) {
		f.errorf(n, "no step has the path %s; write the enclosing steps first, with [N] only after an enclosing loop or each", n.Value)
	}
	return k
}

func (f *file) readKeys(n *yaml.Node, what string) (keys []key) {
	for _, item := range f.texts(n, what) {
		keys = append(keys, f.readKey(item))
	}
	return keys
}
