package workflow

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

func (c *checker) readSteps(n *yaml.Node, key string, at *place) []*Step {
	if n == nil || !c.expect(n, yaml.SequenceNode, key) {
		return nil
	}
	if len(n.Content) == 0 && key != "finally" {
		c.errorf(n, "%s has no steps", key)
	}
	var steps []*Step
	unnamed := map[string]int{}
	for _, item := range n.Content {
		if s := c.readStep(item, at, unnamed); s != nil {
			steps = append(steps, s)
		}
	}
	return steps
}

func (c *checker) readStep(n *yaml.Node, at *place, unnamed map[string]int) *Step {
	if n.Kind == yaml.ScalarNode && (n.Value == "break" || n.Value == "continue") {
		n = &yaml.Node{Kind: yaml.MappingNode, Line: n.Line, Column: n.Column, Content: []*yaml.Node{n, {Kind: yaml.ScalarNode}}}
	}
	if n.Kind == yaml.ScalarNode && !isNull(n) && n.Tag != rejected {
		c.errorf(n, "a step is a map with a verb, such as run: COMMAND")
		return nil
	}
	if !c.expect(n, yaml.MappingNode, "a step") {
		return nil
	}
	spec := c.verbOf(n)
	if spec == nil {
		for key, value := range pairs(n) {
			if key.Value == "id" {
				c.declare(value, anyType(), at)
			}
		}
		return nil
	}
	sec := c.section(n, "the step "+spec.verb, slices.Concat(spec.fields, commonFields()))
	s := &Step{Verb: spec.verb, Pos: c.pos(n), spec: spec, result: spec.resultType()}
	c.flow.size++
	if id := sec.nodes["id"]; id != nil {
		s.ID = c.declare(id, s.result, at)
	}
	if s.Segment = s.ID; s.ID == "" {
		unnamed[s.Verb]++
		s.Segment = s.Verb + "-" + strconv.Itoa(unnamed[s.Verb])
	}
	s.Site = at.site + s.Segment
	c.readCommon(s, sec, at)
	if spec.fields[0].shape == nothingShape {
		if v := sec.nodes[s.Verb]; !isNull(v) && v.Value != "true" {
			c.errorf(v, "%s takes no value; give it a condition with if", s.Verb)
		}
	}
	if spec.options != nil {
		s.options = c.options(sec, at)
		s.limitWords()
		if c.typedData {
			s.typeData()
		}
	} else {
		c.readControl(s, sec, at)
	}
	s.Title = s.title(func(v *Value) string { return v.String() })
	return s
}

// verbOf finds a step's one verb.
func (c *checker) verbOf(n *yaml.Node) *stepSpec {
	var found []*stepSpec
	var verbs []string
	keys := map[string]*yaml.Node{}
	for key := range pairs(n) {
		keys[key.Value] = key
	}
	known := keysOf(commonFields())
	for _, spec := range c.specs {
		if verbs = append(verbs, spec.verb); keys[spec.verb] != nil {
			found = append(found, spec)
		}
	}
	// A key that is both a verb and another verb's option is the option.
	for _, spec := range slices.Clone(found) {
		options := keysOf(spec.fields[1:])
		found = slices.DeleteFunc(found, func(other *stepSpec) bool { return slices.Contains(options, other.verb) })
	}
	if len(found) == 1 {
		return found[0]
	}
	if len(found) == 2 && keys["each"] != nil && keys["do"] != nil {
		c.errorf(keys["do"], "the body of an each goes under steps, not do")
		return nil
	}
	if len(found) > 1 {
		slices.SortStableFunc(found, func(a, b *stepSpec) int { return keys[a.verb].Line - keys[b.verb].Line })
		c.errorf(keys[found[1].verb], `a step has one verb, but this has %s and %s; start a new step with "- "`, found[0].verb, found[1].verb)
		return nil
	}
	if keys["then"] != nil {
		c.errorf(keys["then"], "then belongs to a case of branch: write if with do, or branch with when, then and else")
		return nil
	}
	for key := range pairs(n) {
		if near := nearest(key.Value, verbs); near != "" && !slices.Contains(known, key.Value) {
			c.errorf(key, "unknown verb %q; did you mean %q?", key.Value, near)
			return nil
		}
	}
	c.errorf(n, "this step has no verb; give it one of %s", strings.Join(verbs, ", "))
	return nil
}

// declare makes a step's result known by its id.
func (c *checker) declare(n *yaml.Node, result *valueType, at *place) string {
	if !c.expect(n, yaml.ScalarNode, "id") {
		return ""
	}
	id, steps := n.Value, at.names.field("steps")
	if c.ids[steps] == nil {
		c.ids[steps] = idSet{}
	}
	switch other := c.ids[steps][id]; {
	case !isName(id) || id != strings.ToLower(id) || id[0] == '_':
		c.errorf(n, "an id has only small letters, digits and _, and starts with a letter; %q does not fit", id)
	case id == "finally":
		c.errorf(n, "the id \"finally\" is reserved")
	case other != nil:
		c.errorf(n, "the id %q is already used on line %d", id, other.Line)
		return id
	}
	c.ids[steps][id] = n
	steps.add(id, result)
	at.hidden[id] = at.hidden[id] || steps.outer != nil
	return id
}

func (c *checker) readCommon(s *Step, sec section, at *place) {
	s.If = c.condition(sec.nodes["if"], "if", at)
	s.Name = c.key(sec, "name", at).value
	s.Timeout = c.key(sec, "timeout", at).value
	s.Stall = c.key(sec, "stall", at).value
	s.Check = c.key(sec, "check", at).value
	switch n := sec.nodes["retry"]; {
	case n == nil:
	case n.Kind == yaml.MappingNode:
		retry := c.section(n, "retry", retryFields())
		s.RetryCount, s.RetryDelay = c.key(retry, "count", at).value, c.key(retry, "delay", at).value
	default:
		s.RetryCount = c.option(field{key: "retry", shape: intShape}, n, at).value
	}
}

// limitWords applies the flag words=FIELD. A result field that is named like
// its list, as verdict is, stays empty when the list is absent.
func (s *Step) limitWords() {
	for _, f := range s.spec.fields {
		t := s.result.field(f.words)
		if t == nil {
			continue
		}
		if i := slices.IndexFunc(s.options, func(o option) bool { return o.key == f.key }); i >= 0 {
			t.words, t.limited = s.options[i].fixed.([]string)
		} else if f.key == f.words {
			t.limited = true
		}
	}
}

func (s *Step) title(text func(*Value) string) string {
	if s.Name != nil {
		return shorten(text(s.Name), 100)
	}
	var detail string
	switch {
	case len(s.options) > 0 && s.options[0].key == s.Verb:
		detail = text(s.options[0].value)
	case s.Call != nil && s.Call.Flow != nil:
		detail = s.Call.Flow.Name
	case s.Each != nil:
		if e := s.Each.Items.whole(); e != nil {
			detail = e.String()
		}
	}
	for i, b := range s.Set {
		if i > 0 {
			detail += ", "
		}
		detail += b.Name
	}
	return strings.TrimSpace(s.Verb + " " + shorten(detail, 60))
}

// TitleIn is Title with its ${{ }} filled in.
func (s *Step) TitleIn(scope Scope) string {
	return s.title(func(v *Value) string {
		if text, err := v.Text(scope); err == nil {
			return text
		}
		return v.String()
	})
}

// IsEffect reports whether the step is declared by a [Spec], not by the language.
func (s *Step) IsEffect() bool { return s.spec.options != nil }

// Options fills in an effect step's options. The result has the type of its Spec's Options.
func (s *Step) Options(scope Scope) (any, error) {
	target := reflect.New(s.spec.options)
	err := fillStruct(target.Interface(), s.options, scope)
	return target.Elem().Interface(), err
}

// Written returns an effect step's verb and options as they were written, with
// a file's text in place of its name.
func (s *Step) Written() map[string]string {
	written := make(map[string]string, len(s.options))
	for _, o := range s.options {
		written[o.key] = o.value.String()
	}
	return written
}

// Unrun returns the step's result before it has run.
func (s *Step) Unrun() map[string]any {
	result := map[string]any{}
	s.result.complete(result)
	return result
}

// DecodeResult turns the JSON of an effect step's result into what expressions see.
func (s *Step) DecodeResult(text []byte) (map[string]any, error) {
	if len(text) == 0 {
		return s.Unrun(), nil
	}
	data, err := decodeJSON(text)
	result, ok := data.(map[string]any)
	if !ok {
		result = map[string]any{}
	}
	s.result.complete(result)
	return result, err
}
