package workflow

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/mux/approve"
)

// field is a key of some map in a flow. The checker, the JSON Schema and the
// reference are all made from fields.
type field struct {
	key, doc string
	shape    shape
	index    []int // of its struct field, if it has one

	required, agent, shellAgent, file bool
	pattern                           bool // text that must be a valid pattern
	argv                              bool // a list whose single text must be one word
	positive                          bool
	oneOf, atMost, words, in          string
	enum                              []string
}

// shape is the kind of value that a key takes.
type shape int

const (
	textShape shape = iota
	boolShape
	intShape
	timeShape
	listShape
	mapShape
	patternShape
	labelsShape
	schemaShape
	shellShape

	// Only the language's own keys have these.
	anyShape
	nothingShape
	conditionShape
	itemsShape
	stepsShape
	casesShape
	bindingsShape
	retryShape
	worktreeShape
	policyShape
	inputsShape
	agentsShape
)

func shapeOf(t reflect.Type) (shape, bool) {
	switch reflect.Zero(t).Interface().(type) {
	case bool, *bool:
		return boolShape, true
	case int:
		return intShape, true
	case time.Duration, *time.Duration:
		return timeShape, true
	case []string:
		return listShape, true
	case map[string]string:
		return mapShape, true
	case *regexp.Regexp:
		return patternShape, true
	case []Label:
		return labelsShape, true
	case JSONSchema:
		return schemaShape, true
	case Shell:
		return shellShape, true
	case approve.Policy:
		return policyShape, true
	}
	return textShape, t.Kind() == reflect.String
}

// fieldsOf reads the flow tags of a struct. A wrong tag is a bug in the program, and panics.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, sf := range reflect.VisibleFields(t) {
		tag, ok := sf.Tag.Lookup("flow")
		if !ok {
			continue
		}
		flags := strings.Split(tag, ",")
		f := field{key: flags[0], doc: sf.Tag.Get("doc"), index: sf.Index}
		if f.shape, ok = shapeOf(sf.Type); !ok {
			panic(fmt.Sprintf("workflow: %s.%s cannot be of type %s", t, sf.Name, sf.Type))
		}
		switches := map[string]*bool{
			"required": &f.required, "agent": &f.agent, "shellagent": &f.shellAgent, "file": &f.file,
			"pattern": &f.pattern, "argv": &f.argv, "positive": &f.positive,
		}
		texts := map[string]*string{"oneof": &f.oneOf, "atmost": &f.atMost, "words": &f.words, "in": &f.in}
		for _, flag := range flags[1:] {
			switch name, value, _ := strings.Cut(flag, "="); {
			case switches[name] != nil:
				*switches[name] = true
			case texts[name] != nil:
				*texts[name] = value
			case name == "enum":
				f.enum = strings.Split(value, "|")
			default:
				panic(fmt.Sprintf("workflow: %s.%s has the unknown flag %q", t, sf.Name, flag))
			}
		}
		fields = append(fields, f)
	}
	return fields
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

// groupsOf returns the keys that exclude each other, and for each group whether one is needed.
func groupsOf(fields []field) (groups [][]string, needed []bool) {
	var names []string
	for _, f := range fields {
		name := f.oneOf + "," + f.atMost
		if name == "," {
			continue
		}
		i := slices.Index(names, name)
		if i < 0 {
			i, names, groups, needed = len(names), append(names, name), append(groups, nil), append(needed, f.oneOf != "")
		}
		groups[i] = append(groups[i], f.key)
	}
	return groups, needed
}

// section is a map of a flow whose keys have been checked against its fields.
type section struct {
	fields []field
	nodes  map[string]*yaml.Node
}

// section reports unknown, missing and clashing keys. A missing key that a
// misspelt one was meant to be is not reported again.
func (s *source) section(n *yaml.Node, what string, fields []field) section {
	sec := section{fields, map[string]*yaml.Node{}}
	if !s.expect(n, yaml.MappingNode, what) {
		return sec
	}
	keys, meant, written := keysOf(fields), map[string]bool{}, map[string]*yaml.Node{}
	for key, value := range pairs(n) {
		switch {
		case slices.Contains(keys, key.Value):
			sec.nodes[key.Value], written[key.Value], meant[key.Value] = value, key, true
		case strings.HasPrefix(key.Value, "x-"):
		case n.Style&yaml.FlowStyle != 0 && isEmpty(value):
			s.errorf(key, "inside { }, YAML ends a value at a comma and reads %q as a key; put the value in quotes", key.Value)
		default:
			s.errorf(key, "%s has no key %q%s", what, key.Value, suggest(key.Value, keys))
			meant[nearest(key.Value, keys)] = true
		}
	}
	for _, f := range fields {
		if f.required && !meant[f.key] {
			s.errorf(n, "%s needs the key %q: %s", what, f.key, f.doc)
		}
	}
	groups, needed := groupsOf(fields)
	for i, group := range groups {
		given := slices.DeleteFunc(slices.Clone(group), func(key string) bool { return written[key] == nil })
		if len(given) > 1 {
			s.errorf(written[given[1]], "%s takes only one of %s", what, strings.Join(given, " and "))
		} else if needed[i] && !slices.ContainsFunc(group, func(key string) bool { return meant[key] }) {
			s.errorf(n, "%s needs %s", what, strings.Join(group, " or "))
		}
	}
	return sec
}
