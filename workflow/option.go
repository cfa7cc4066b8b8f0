package workflow

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// option is a key with the value that a flow gives it.
type option struct {
	field
	value   *Value
	command *Command // of a shellShape
	fixed   any      // its Go value, if it has no ${{ }}
}

// options reads the given keys of a section that fill a struct.
func (c *checker) options(sec section, at *place) []option {
	var options []option
	for _, f := range sec.fields {
		if n := sec.nodes[f.key]; n != nil && f.index != nil && f.shape != policyShape {
			options = append(options, c.option(f, n, at))
		}
	}
	for _, o := range options {
		if err := o.checkIn(o.fixed, options, func(list option) any { return list.fixed }); err != nil {
			c.errorf(sec.nodes[o.key], "%v", err)
		}
	}
	return options
}

// key reads one key of a section. Its value is nil if it is absent.
func (c *checker) key(sec section, key string, at *place) option {
	n := sec.nodes[key]
	if n == nil {
		return option{}
	}
	return c.option(sec.fields[slices.IndexFunc(sec.fields, func(f field) bool { return f.key == key })], n, at)
}

func (c *checker) option(f field, n *yaml.Node, at *place) option {
	o := option{field: f, value: brokenValue()}
	if !c.fits(f, n) {
		return o
	}
	if f.file {
		o.value = c.templateFile(n, f.key, at)
	} else {
		o.value = c.value(n, at)
	}
	if f.shape == shellShape {
		o.command = c.command(o.value, n)
	}
	if f.shape == schemaShape {
		keepNumbers(o.value, n)
	}
	if o.value.isLiteral() {
		var err error
		if o.fixed, err = o.fill(nil); err != nil {
			c.errorf(culprit(n, err), "%v", err)
		}
	} else {
		c.later(func() { c.checkType(f, n, o.value.infer()) })
	}
	if f.agent || f.shellAgent {
		c.checkAgents(f, n)
	}
	return o
}

// fits checks that the YAML has the form that the key takes.
func (c *checker) fits(f field, n *yaml.Node) bool {
	inner := n.Content
	switch f.shape {
	case listShape:
		if n.Kind == yaml.ScalarNode && f.argv && strings.Contains(n.Value, " ") && !strings.Contains(n.Value, "${{") {
			c.errorf(n, "%s is a list of words, with no shell to split them; write [%s]", f.key, shorten(strings.Join(strings.Fields(n.Value), ", "), 60))
			return false
		}
		if (n.Kind != yaml.ScalarNode || isEmpty(n)) && !c.expect(n, yaml.SequenceNode, f.key) {
			return false
		}
	case mapShape, labelsShape, schemaShape:
		if n.Kind == yaml.ScalarNode && (strings.Contains(n.Value, "${{") || f.shape == schemaShape) {
			return c.expect(n, yaml.ScalarNode, f.key)
		}
		if ok := c.expect(n, yaml.MappingNode, f.key); !ok || f.shape == schemaShape {
			return ok
		}
	default:
		return c.expect(n, yaml.ScalarNode, f.key)
	}
	ok := true
	for _, item := range inner {
		if item.Kind != yaml.ScalarNode {
			c.errorf(item, "an entry of %s must be a single value; if this is text, put it in quotes", f.key)
			ok = false
		}
	}
	return ok
}

// checkType reports a ${{ }} that can never give what its key takes. Text may
// hold a number or a time, so that is left to the run.
func (c *checker) checkType(f field, n *yaml.Node, t *valueType) {
	ok := true
	switch f.shape {
	case boolShape:
		ok = t.is(boolKind, textKind)
	case intShape, timeShape:
		ok = t.is(intKind, floatKind, textKind)
	case mapShape, labelsShape:
		ok = t.is(mapKind, objectKind)
	case schemaShape:
		ok = t.is(mapKind, textKind) || t.fromSchema && t.kind == objectKind
	default:
	}
	if !ok {
		c.errorf(n, "%s takes %s, but this is %s", f.key, f.describe(), t)
	}
}

// entryError is an error about one entry of a list or a map.
type entryError struct {
	index int
	error
}

func culprit(n *yaml.Node, err error) *yaml.Node {
	e, ok := errors.AsType[entryError](err)
	switch {
	case ok && n.Kind == yaml.SequenceNode:
		return n.Content[e.index]
	case ok && n.Kind == yaml.MappingNode:
		return n.Content[2*e.index+1]
	}
	return n
}

// fill returns the option's Go value.
func (o option) fill(scope Scope) (any, error) {
	switch o.shape {
	case boolShape:
		return o.value.Bool(scope, o.key, false)
	case timeShape:
		return o.value.Duration(scope, o.key, 0)
	case intShape:
		n, err := o.value.Int(scope, o.key, 0)
		if err == nil && o.positive && n < 1 {
			err = fmt.Errorf("%s must be at least 1, not %d", o.key, n)
		} else if err == nil && n < 0 {
			err = fmt.Errorf("%s must not be negative", o.key)
		}
		return n, err
	case shellShape:
		return o.command.Fill(scope)
	case schemaShape:
		return o.fillSchema(scope)
	case mapShape, labelsShape:
		return o.fillMap(scope)
	case listShape:
		return o.fillList(scope)
	default:
		return o.fillText(scope)
	}
}

func (o option) fillText(scope Scope) (any, error) {
	text, err := o.value.Text(scope)
	switch {
	case err != nil:
		return nil, err
	case o.shape == patternShape:
		return compilePattern(o.key, text)
	case o.pattern:
		_, err = compilePattern(o.key, text)
		return text, err
	}
	return text, o.checkEnum(text)
}

func (o option) fillList(scope Scope) (any, error) {
	list, err := o.value.texts(scope)
	if err != nil {
		return nil, err
	}
	if len(list) == 0 && (o.required || o.words != "" && o.value.isLiteral()) {
		return nil, fmt.Errorf("%s is an empty list", o.key)
	}
	for i, text := range list {
		if err := o.checkEnum(text); err != nil {
			return nil, entryError{i, err}
		}
		if o.words != "" && strings.TrimSpace(text) == "" {
			return nil, entryError{i, fmt.Errorf("%s has an empty entry", o.key)}
		}
	}
	return list, nil
}

func (o option) fillMap(scope Scope) (any, error) {
	keys, texts := o.value.keys, map[string]string{}
	for i, item := range o.value.items {
		var err error
		if texts[keys[i]], err = item.Text(scope); err != nil {
			return nil, err
		}
	}
	if o.value.form != mapForm {
		data, err := o.value.Eval(scope)
		object, ok := data.(map[string]any)
		if err != nil {
			return nil, err
		} else if !ok && data != nil {
			return nil, fmt.Errorf("%s must be a map, not %s", o.key, show(data))
		}
		keys = slices.Sorted(maps.Keys(object))
		for key, value := range object {
			texts[key] = AsText(value)
		}
	}
	if o.shape == mapShape {
		return texts, nil
	}
	labels := make([]Label, len(keys))
	for i, key := range keys {
		pattern, err := compilePattern(key, texts[key])
		if err != nil {
			return nil, entryError{i, err}
		}
		labels[i] = Label{key, pattern}
	}
	return labels, nil
}

func compilePattern(key, text string) (*regexp.Regexp, error) {
	pattern, err := regexp.Compile(text)
	if err != nil && slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!"}, func(look string) bool { return strings.Contains(text, look) }) {
		return nil, fmt.Errorf("%s is not a valid pattern: Go's regular expressions cannot look ahead or behind", key)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a valid pattern: %s", key, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return pattern, nil
}

func (f field) checkEnum(text string) error {
	if f.enum == nil || slices.Contains(f.enum, text) {
		return nil
	}
	return fmt.Errorf("%s cannot be %s%s", f.key, show(text), suggest(text, f.enum))
}

// checkIn applies the flag in=KEY to the option's Go value.
func (o option) checkIn(value any, options []option, valueOf func(option) any) error {
	text, ok := value.(string)
	i := slices.IndexFunc(options, func(other option) bool { return other.key == o.in })
	if !ok || i < 0 {
		return nil
	}
	if list, _ := valueOf(options[i]).([]string); len(list) > 0 && !slices.Contains(list, text) {
		return fmt.Errorf("%s must be one of the %s, not %s%s", o.key, o.in, show(text), suggest(text, list))
	}
	return nil
}

// fillStruct sets the fields of the struct that target points to. With a nil
// scope it sets only those that have no ${{ }}.
func fillStruct(target any, options []option, scope Scope) error {
	values := make(map[string]any, len(options))
	for _, o := range options {
		value := o.fixed
		switch fixed := value.(type) {
		case []string:
			value = slices.Clone(fixed)
		case map[string]string:
			value = maps.Clone(fixed)
		case nil:
			if scope == nil {
				continue
			}
			var err error
			if value, err = o.fill(scope); err != nil {
				return err
			}
		}
		values[o.key] = value
		to := reflect.ValueOf(target).Elem().FieldByIndex(o.index)
		if to.Kind() == reflect.Pointer && to.Type().Elem() == reflect.TypeOf(value) { // it tells zero from unset
			to.Set(reflect.New(to.Type().Elem()))
			to = to.Elem()
		}
		to.Set(reflect.ValueOf(value).Convert(to.Type()))
	}
	for _, o := range options {
		if err := o.checkIn(values[o.key], options, func(list option) any { return values[list.key] }); err != nil {
			return err
		}
	}
	return nil
}
