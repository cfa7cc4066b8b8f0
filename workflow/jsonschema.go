package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"
)

// JSONSchema is a checked JSON Schema. The zero value is "none".
type JSONSchema struct {
	text     string
	resolved *jsonschema.Resolved
}

// IsZero reports whether no schema was given.
func (s JSONSchema) IsZero() bool { return s.text == "" }

// String returns the schema as JSON.
func (s JSONSchema) String() string { return s.text }

// Validate checks a value as encoding/json decodes it. The zero schema accepts anything.
func (s JSONSchema) Validate(value any) error {
	if s.IsZero() {
		return nil
	}
	value, err := normalize(value)
	if err != nil {
		return err
	}
	return s.resolved.Validate(value)
}

// keepNumbers makes 1.0 a number again where text is not wanted.
func keepNumbers(v *Value, n *yaml.Node) {
	var number float64
	if n.ShortTag() == "!!float" && n.Decode(&number) == nil {
		v.typed = number
	}
	for i, item := range v.items {
		keepNumbers(item, culprit(n, entryError{index: i}))
	}
}

func (o option) fillSchema(scope Scope) (any, error) {
	text, err := o.value.Text(scope)
	if err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	var resolved *jsonschema.Resolved
	if err = json.Unmarshal([]byte(text), &schema); err == nil {
		err = checkSchema(&schema, &schema)
	}
	if err == nil {
		resolved, err = schema.Resolve(nil)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		keyword := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		if err = fmt.Errorf("%s cannot be this %s", keyword, wrong.Value); wrong.Type.Kind() == reflect.Slice {
			err = fmt.Errorf("%s must be a list", keyword)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid JSON Schema: %s", o.key, strings.TrimPrefix(err.Error(), "json: "))
	}
	return JSONSchema{strings.TrimSpace(text), resolved}, nil
}

// checkSchema finds what JSON Schema passes over in silence: a misspelt type or keyword.
func checkSchema(root, s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	types := []string{"object", "array", "string", "integer", "number", "boolean", "null"}
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" && !slices.Contains(types, name) {
			return fmt.Errorf("there is no type %q%s", name, suggest(name, types))
		}
	}
	keywords := []string{"type", "properties", "required", "items", "enum", "description", "additionalProperties", "minItems", "maxItems", "minimum", "maximum", "pattern"}
	for _, name := range slices.Sorted(maps.Keys(s.Extra)) {
		if !strings.HasPrefix(name, "x-") {
			return fmt.Errorf("there is no keyword %q%s", name, suggest(name, keywords))
		}
	}
	if refersToItself(root, s, 0) {
		return fmt.Errorf("the $ref %q leads back to itself", s.Ref)
	}
	inner := slices.Concat([]*jsonschema.Schema{s.Items, s.AdditionalProperties, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems)
	for _, group := range []map[string]*jsonschema.Schema{s.Properties, s.Defs, s.Definitions} {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			inner = append(inner, group[name])
		}
	}
	for _, child := range inner {
		if err := checkSchema(root, child); err != nil {
			return err
		}
	}
	return nil
}

// refersToItself reports a chain of $ref with no end, which would overflow the validator's stack.
func refersToItself(root, s *jsonschema.Schema, depth int) bool {
	switch {
	case s == nil || s.Ref == "":
		return false
	case depth > maxDepth:
		return true
	case s.Ref == "#":
		return refersToItself(root, root, depth+1)
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		return refersToItself(root, root.Defs[name], depth+1)
	}
	return refersToItself(root, root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")], depth+1)
}
