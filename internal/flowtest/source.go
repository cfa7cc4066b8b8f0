package flowtest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/workflow"
)

// source is a test file's text, and the problems that point into it.
type source struct {
	path     string
	lines    []string
	problems workflow.Problems
}

func (s *source) errorf(n *yaml.Node, format string, args ...any) {
	p := workflow.Problem{Pos: workflow.Pos{File: s.path, Line: n.Line, Column: n.Column}, Message: fmt.Sprintf(format, args...)}
	if n.Line >= 1 && n.Line <= len(s.lines) {
		p.Source = s.lines[n.Line-1]
	}
	s.problems = append(s.problems, p)
}

func (s *source) sorted() workflow.Problems {
	slices.SortFunc(s.problems, func(a, b workflow.Problem) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(s.problems)
}

// known reports whether a name is one of the valid ones, and complains at n if it is not.
func (s *source) known(n *yaml.Node, what, name string, valid []string) bool {
	if slices.Contains(valid, name) {
		return true
	}
	hint := "the choices are " + strings.Join(valid, ", ")
	if near := workflow.Nearest(name, valid); near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	} else if len(valid) == 0 {
		hint = "there are none"
	}
	s.errorf(n, "unknown %s %q; %s", what, name, hint)
	return false
}

func absent(n *yaml.Node) bool { return n == nil || n.ShortTag() == "!!null" }

// pairs yields the keys and values of a map that may be absent.
func (s *source) pairs(n *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if absent(n) {
			return
		} else if n.Kind != yaml.MappingNode {
			s.errorf(n, "%s must be a map of keys", what)
			return
		}
		for i := 0; i+1 < len(n.Content) && yield(n.Content[i], n.Content[i+1]); {
			i += 2
		}
	}
}

// fields reads a map with fixed keys.
func (s *source) fields(n *yaml.Node, what string, keys ...string) map[string]*yaml.Node {
	fields := map[string]*yaml.Node{}
	for key, value := range s.pairs(n, what) {
		if s.known(key, "key", key.Value, keys) {
			fields[key.Value] = value
		}
	}
	return fields
}

func (s *source) text(n *yaml.Node, what string) string {
	if n == nil {
		return ""
	} else if n.Kind != yaml.ScalarNode {
		s.errorf(n, `%s must be text; put it in quotes if it has ": " or starts with [ or {`, what)
	}
	return n.Value
}

// texts reads one text or a list of them.
func (s *source) texts(n *yaml.Node, what string) []*yaml.Node {
	if n == nil {
		return nil
	}
	list := n.Content
	if n.Kind != yaml.SequenceNode {
		list = []*yaml.Node{n}
	}
	for _, item := range list {
		if s.text(item, what) == "" && item.Kind == yaml.ScalarNode {
			s.errorf(item, "%s is empty, so it would check nothing", what)
		}
	}
	return list
}

// data gives a value as JSON has it: a key or a date is text.
func data(n *yaml.Node) (value any) {
	switch {
	case n.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range n.Content {
			list = append(list, data(item))
		}
		return list
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		for i := 0; i+1 < len(n.Content); i += 2 {
			object[n.Content[i].Value] = data(n.Content[i+1])
		}
		return object
	case n.ShortTag() == "!!timestamp" || n.Decode(&value) != nil:
		return n.Value
	}
	return value
}

// holds complains about each wanted text that is not in got.
func (s *source) holds(what, got string, wanted []*yaml.Node) {
	for _, n := range wanted {
		if !strings.Contains(got, n.Value) {
			s.errorf(n, "%s does not hold %q; it is:%s", what, n.Value, quoted(got))
		}
	}
}

func quoted(text string) string {
	return strings.ReplaceAll(fmt.Sprintf("\n%.4000s", strings.TrimRight(text, "\n")), "\n", "\n  | ")
}
