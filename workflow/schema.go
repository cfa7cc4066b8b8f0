package workflow

import (
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema returns the JSON Schema of flow files, for editors. It knows the form
// of a flow; what its names and expressions mean is left to [Load].
func Schema(specs []Spec) ([]byte, error) {
	step := &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Enum: []any{"break", "continue"}}}}
	for _, spec := range allSpecs(specs) {
		fields := slices.Concat(spec.fields, commonFields())
		fields[0].required = true
		s := objectSchema(fields)
		s.Title, s.Description = spec.verb, spec.doc
		step.AnyOf = append(step.AnyOf, s)
	}
	root := objectSchema(flowFields())
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "rkflow flow"
	root.Definitions = map[string]*jsonschema.Schema{
		"step":     step,
		"approve":  objectSchema(policyFields()),
		"template": {Type: "string", Pattern: `\$\{\{`},
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

func objectSchema(fields []field) *jsonschema.Schema {
	s := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, PropertyOrder: keysOf(fields),
		PatternProperties:    map[string]*jsonschema.Schema{"^x-": {}},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, f := range fields {
		s.Properties[f.key] = f.schema()
		s.Properties[f.key].Description = f.doc
		if f.required {
			s.Required = append(s.Required, f.key)
		}
	}
	groups, needed := groupsOf(fields)
	for i, group := range groups {
		var choices []*jsonschema.Schema
		for _, key := range group {
			choices = append(choices, &jsonschema.Schema{Required: []string{key}})
		}
		if !needed[i] {
			none := &jsonschema.Schema{}
			for _, key := range group {
				none.AllOf = append(none.AllOf, &jsonschema.Schema{Not: &jsonschema.Schema{Required: []string{key}}})
			}
			choices = append(choices, none)
		}
		s.AllOf = append(s.AllOf, &jsonschema.Schema{OneOf: choices})
	}
	return s
}

func (f field) schema() *jsonschema.Schema {
	types := func(names ...string) *jsonschema.Schema { return &jsonschema.Schema{Types: names} }
	ref := func(name string) *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/definitions/" + name} }
	either := func(choices ...*jsonschema.Schema) *jsonschema.Schema { return &jsonschema.Schema{AnyOf: choices} }
	arrayOf := func(item *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "array", Items: item}
	}
	byName := func(entry *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: entry}
	}
	text := func() *jsonschema.Schema {
		if f.enum == nil {
			return types("string", "number", "boolean")
		}
		words := &jsonschema.Schema{}
		for _, word := range f.enum {
			words.Enum = append(words.Enum, word)
		}
		return either(words, ref("template"))
	}
	switch f.shape {
	case boolShape:
		return either(types("boolean"), ref("template"))
	case intShape:
		return either(types("integer"), ref("template"))
	case timeShape:
		return either(types("number"), &jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+(ns|us|ms|s|m|h)?)+$`}, ref("template"))
	case listShape:
		return either(arrayOf(text()), text())
	case mapShape, labelsShape:
		return either(byName(text()), ref("template"))
	case schemaShape:
		return types("object", "string")
	case anyShape:
		return &jsonschema.Schema{}
	case nothingShape:
		return &jsonschema.Schema{Enum: []any{nil, true}}
	case conditionShape:
		return types("string", "boolean")
	case itemsShape:
		return types("string", "array")
	case stepsShape:
		return arrayOf(ref("step"))
	case casesShape:
		return arrayOf(either(objectSchema(caseFields()), objectSchema(elseFields())))
	case bindingsShape:
		return byName(nil)
	case retryShape:
		return either(types("integer"), objectSchema(retryFields()), ref("template"))
	case worktreeShape:
		return either(types("boolean"), objectSchema(worktreeFields()), ref("template"))
	case policyShape:
		return either(ref("approve"), types("null"))
	case inputsShape:
		return byName(either(objectSchema(inputFields()), types("null")))
	case agentsShape:
		return byName(objectSchema(agentFields(nil)))
	default:
		return text()
	}
}
