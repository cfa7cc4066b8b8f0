package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Input is a declared input of a flow.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`              // string, int, bool or list
	Default     any    `json:"default,omitempty"` // a string, int, bool or []any
	Required    bool   `json:"required"`
}

// Inputs are the typed values of a flow's inputs. They survive JSON.
type Inputs map[string]any

// UnmarshalJSON keeps whole numbers whole.
func (in *Inputs) UnmarshalJSON(text []byte) error {
	data, err := decodeJSON(text)
	object, ok := data.(map[string]any)
	if err == nil && !ok && data != nil {
		err = errors.New("inputs must be a JSON object")
	}
	*in = object
	return err
}

// MissingInputs is the error for required inputs that were not given.
type MissingInputs []Input

func (m MissingInputs) Error() string {
	parts := make([]string, len(m))
	for i, in := range m {
		if parts[i] = in.Name + "=…"; in.Description != "" {
			parts[i] += " (" + shorten(in.Description, 80) + ")"
		}
	}
	return "the flow needs " + strings.Join(parts, " and ")
}

func (c *checker) readInputs(n *yaml.Node) *valueType {
	types := object("input")
	for key, value := range c.entries(n, "inputs") {
		c.checkName(key, "an input")
		in := Input{Name: key.Value, Type: "string", Required: true}
		var sec section
		if value.Kind == yaml.ScalarNode && !isNull(value) {
			c.errorf(value, "an input is a map; write {default: …} or {description: …}")
		} else if !isNull(value) {
			sec = c.section(value, "an input", inputFields())
		}
		in.Description = strings.TrimSpace(c.plain(sec.nodes["description"], "description"))
		if n := sec.nodes["type"]; n != nil {
			in.Type = c.plain(n, "type")
			if err := sec.fields[1].checkEnum(in.Type); err != nil && n.Kind == yaml.ScalarNode {
				c.errorf(n, "%v", err)
			}
		}
		if n := sec.nodes["default"]; n != nil {
			in.Required, in.Default = false, c.readDefault(in, n)
		}
		c.flow.Inputs = append(c.flow.Inputs, in)
		types.add(in.Name, in.valueType())
	}
	return types
}

func (c *checker) readDefault(in Input, n *yaml.Node) any {
	v := c.value(n, nil)
	switch {
	case isNull(n):
		return in.valueType().empty()
	case !v.isLiteral():
		c.errorf(n, "a default cannot have a ${{ }}; work the value out in vars")
		return nil
	case in.Type == "string" && v.form != textForm:
		c.errorf(n, "the default of %s is not text; add type: list, or put it in quotes", in.Name)
		return nil
	}
	value, err := in.Fill(v, nil)
	if err != nil {
		c.errorf(n, "%v", err)
	}
	return value
}

func (in Input) valueType() *valueType {
	switch in.Type {
	case "string":
		return typeOfData("")
	case "int":
		return typeOfData(0)
	case "bool":
		return typeOfData(false)
	case "list":
		return listOf(anyType())
	}
	return anyType()
}

// Fill gives a value of a call's with the input's type.
func (in Input) Fill(v *Value, scope Scope) (any, error) {
	if in.Type == "string" {
		return v.Text(scope)
	}
	data, err := v.Eval(scope)
	if err != nil {
		return nil, err
	}
	return in.convert(data)
}

// convert gives data the input's type.
func (in Input) convert(data any) (value any, err error) {
	switch in.Type {
	case "int":
		value, err = parseInt(AsText(data))
	case "bool":
		value, err = parseBool(AsText(data))
	case "list":
		value, err = asList(data)
	default:
		value = AsText(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the input %s %w", in.Name, err)
	}
	return value, nil
}

// asList reads a list, the JSON of one, or a single element.
func asList(data any) (any, error) {
	text, isText := data.(string)
	if _, isList := data.([]any); isList {
		return data, nil
	}
	switch text = strings.TrimSpace(text); {
	case data == nil || isText && text == "":
		return []any{}, nil
	case !strings.HasPrefix(text, "["):
		return []any{data}, nil
	}
	list, err := decodeJSON([]byte(text))
	if err != nil && (strings.HasSuffix(text, "]") || strings.HasPrefix(text, `["`)) {
		return nil, fmt.Errorf(`is not a valid JSON list (%w); write it as ["a", "b"], or repeat its name for each element`, err)
	} else if err != nil {
		return []any{data}, nil //nolint:nilerr // text such as "[urgent] fix it" is an element
	}
	return list, nil
}

// Bind turns texts from a command line into typed inputs, defaults included. A
// list is one text of JSON, or a text for each element. If all that is wrong is
// that required inputs are missing, the error is a [MissingInputs].
func (f *Flow) Bind(given map[string][]string) (Inputs, error) {
	values := Inputs{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		texts := given[name]
		in, ok := f.Input(name)
		switch {
		case !ok:
			return nil, fmt.Errorf("the flow %s has no input %q%s", f.Name, name, suggest(name, f.inputNames()))
		case slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }):
			return nil, fmt.Errorf("the input %s is not valid UTF-8 text", name)
		case len(texts) == 1:
			values[name] = texts[0]
		case in.Type == "list":
			values[name] = texts
		case len(texts) > 1:
			return nil, fmt.Errorf("the input %s is given %d times, and is not a list", name, len(texts))
		}
	}
	return f.Complete(values)
}

// Complete gives values their inputs' types and adds the defaults. It drops
// values that the flow does not declare.
func (f *Flow) Complete(values Inputs) (Inputs, error) {
	inputs := Inputs{}
	var missing MissingInputs
	for _, in := range f.Inputs {
		value, given := values[in.Name]
		if !given {
			if inputs[in.Name] = in.Default; in.Required {
				missing = append(missing, in)
			}
			continue
		}
		data, dataErr := normalize(value)
		typed, err := in.convert(data)
		if err = cmp.Or(dataErr, err); err != nil {
			return nil, err
		}
		inputs[in.Name] = typed
	}
	if missing != nil {
		return nil, missing
	}
	return inputs, nil
}

// Input returns the input of that name.
func (f *Flow) Input(name string) (Input, bool) {
	i := slices.IndexFunc(f.Inputs, func(in Input) bool { return in.Name == name })
	if i < 0 {
		return Input{}, false
	}
	return f.Inputs[i], true
}

func (f *Flow) inputNames() []string {
	names := make([]string, len(f.Inputs))
	for i, in := range f.Inputs {
		names[i] = in.Name
	}
	return names
}
