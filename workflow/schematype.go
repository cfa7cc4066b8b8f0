package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// typeData gives a step's data the type that its schema describes, if that has no ${{ }}.
func (s *Step) typeData() {
	for _, o := range s.options {
		if schema, ok := o.fixed.(JSONSchema); ok && s.result.field("data") != nil {
			root := schema.resolved.Schema()
			s.result.add("data", schemaTypes{root, map[string]*valueType{}}.of(root))
		}
	}
}

// schemaTypes turns the parts of one JSON Schema into types. Where a schema allows several
// things, the type covers them all, so that no use which can work is reported.
type schemaTypes struct {
	root *jsonschema.Schema
	refs map[string]*valueType
}

func (st schemaTypes) of(s *jsonschema.Schema) *valueType {
	if t := st.described(s); t != nil {
		t.fromSchema = true
		return t
	}
	return anyType()
}

// described is nil for a schema that says nothing of a value's form, or allows only null.
func (st schemaTypes) described(s *jsonschema.Schema) *valueType {
	if s == nil {
		return nil
	}
	t := st.own(s)
	if s.Ref != "" {
		t = cover(t, st.ref(s.Ref))
	}
	dependent := slices.Collect(maps.Values(s.DependentSchemas))
	for _, other := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Then, s.Else}, dependent) {
		t = cover(t, st.described(other))
	}
	return t
}

func (st schemaTypes) ref(ref string) *valueType {
	if st.refs[ref] == nil {
		st.refs[ref] = anyType() // what a schema that contains itself finds there
		if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
			st.refs[ref] = st.of(st.root.Defs[name])
		} else if name, ok := strings.CutPrefix(ref, "#/definitions/"); ok {
			st.refs[ref] = st.of(st.root.Definitions[name])
		}
	}
	return st.refs[ref]
}

// own reads the keywords of a schema that do not refer to other schemas for the same value.
func (st schemaTypes) own(s *jsonschema.Schema) (t *valueType) {
	values := s.Enum
	if s.Const != nil {
		values = []any{*s.Const}
	}
	for _, value := range values {
		if word, ok := value.(string); ok {
			t = cover(t, &valueType{kind: textKind, limited: true, words: []string{word}})
		} else if value != nil {
			t = cover(t, typeOfData(value))
		}
	}
	if t != nil {
		return t
	}
	names := append([]string{s.Type}, s.Types...)
	if s.Type == "" && s.Types == nil && s.Properties != nil {
		names = []string{"object"}
	} else if s.Type == "" && s.Types == nil && s.Items != nil {
		names = []string{"array"}
	}
	for _, name := range names {
		switch name {
		case "string":
			t = cover(t, typeOfData(""))
		case "integer", "number":
			t = cover(t, typeOfData(0))
		case "boolean":
			t = cover(t, typeOfData(false))
		case "array":
			if s.PrefixItems != nil {
				return listOf(anyType())
			}
			t = cover(t, listOf(st.of(s.Items)))
		case "object":
			t = cover(t, st.object(s))
		}
	}
	return t
}

// object takes the listed properties to be all that there are, unless the schema speaks of
// others. JSON Schema allows any, but an agent has no reason to give one that is not asked for.
func (st schemaTypes) object(s *jsonschema.Schema) *valueType {
	t := object("field")
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Properties)), s.Required) {
		if t.field(name) == nil {
			t.add(name, st.of(s.Properties[name]))
		}
	}
	composed := s.Ref != "" || len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0
	switch more := s.AdditionalProperties; {
	case s.PatternProperties != nil:
		t.elem = anyType()
	case more != nil && more.Not == nil: // false is read as {not: {}}
		t.elem = st.of(more)
	case len(s.Properties) == 0 && !composed:
		t.elem = anyType()
	}
	return t
}

// cover is like join, but keeps the words and the fields of both types. Either may be nil.
func cover(a, b *valueType) *valueType {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	case a.kind != b.kind:
		return anyType()
	}
	t := &valueType{kind: a.kind, noun: a.noun, elem: cover(a.elem, b.elem), fields: map[string]*valueType{}}
	if t.limited = a.limited && b.limited; t.limited {
		t.words = slices.Clone(a.words)
		for _, word := range b.words {
			if !slices.Contains(t.words, word) {
				t.words = append(t.words, word)
			}
		}
	}
	for _, name := range slices.Concat(a.names, b.names) {
		if t.field(name) == nil {
			t.add(name, cover(a.fields[name], b.fields[name]))
		}
	}
	return t
}
