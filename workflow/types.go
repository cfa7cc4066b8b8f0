package workflow

import (
	"reflect"
	"slices"
	"strings"
)

// valueType is what the checker knows about a value.
type valueType struct {
	kind kind
	elem *valueType // of a list or a map; of an object, the type of any field that it does not name

	// An object has these fields, and those of outer.
	names  []string
	fields map[string]*valueType
	outer  *valueType
	noun   string // what a field is called in messages

	limited  bool // text that is one of words, or empty
	words    []string
	nullable bool // its zero value is nil
	doc      string

	fromSchema bool // a step's schema describes it
}

type kind int

const (
	anyKind kind = iota
	nilKind
	textKind
	intKind
	floatKind
	boolKind
	listKind
	mapKind
	objectKind
)

func anyType() *valueType               { return &valueType{} }
func listOf(elem *valueType) *valueType { return &valueType{kind: listKind, elem: elem} }
func mapOf(elem *valueType) *valueType  { return &valueType{kind: mapKind, elem: elem} }

func object(noun string) *valueType {
	return &valueType{kind: objectKind, noun: noun, fields: map[string]*valueType{}}
}

func (t *valueType) String() string {
	return [...]string{"any value", "nil", "text", "a number", "a number", "true or false", "a list", "a map", "a map"}[t.kind]
}

func (t *valueType) add(name string, field *valueType) *valueType {
	if t.fields[name] == nil {
		t.names = append(t.names, name)
	}
	t.fields[name] = field
	return t
}

func (t *valueType) field(name string) *valueType {
	for ; t != nil; t = t.outer {
		if field := t.fields[name]; field != nil {
			return field
		}
	}
	return nil
}

func (t *valueType) allNames() []string {
	if t.outer == nil {
		return t.names
	}
	return slices.Concat(t.names, t.outer.allNames())
}

// is reports whether the value may be of one of the kinds.
func (t *valueType) is(kinds ...kind) bool {
	return t.kind == anyKind || slices.Contains(kinds, t.kind)
}

// element is the type of a list's elements.
func (t *valueType) element() *valueType {
	if t.kind != listKind {
		return anyType()
	}
	return t.elem
}

// flatElement is the type of a list's elements once it is flattened. It is known
// only for data with a schema, where a wrong use is a warning and refuses no flow.
func (t *valueType) flatElement() *valueType {
	for t.kind == listKind {
		t = t.elem
	}
	if !t.fromSchema {
		return anyType()
	}
	return t
}

// join returns a type that covers a and b. It returns a itself if a does.
func join(a, b *valueType) *valueType {
	switch {
	case a == b || a.kind == anyKind:
		return a
	case a.kind != b.kind || a.kind == objectKind:
		return anyType()
	case a.limited:
		return &valueType{kind: textKind}
	case a.elem != nil:
		if elem := join(a.elem, b.elem); elem != a.elem {
			return &valueType{kind: a.kind, elem: elem}
		}
	}
	return a
}

func joinAll(types []*valueType) *valueType {
	if len(types) == 0 {
		return anyType()
	}
	all := types[0]
	for _, t := range types[1:] {
		all = join(all, t)
	}
	return all
}

func typeOfData(v any) *valueType {
	if v == nil {
		return &valueType{kind: nilKind}
	}
	return typeOfGo(reflect.TypeOf(v), 0)
}

// typeOfGo describes the JSON of a Go type.
func typeOfGo(t reflect.Type, depth int) *valueType {
	if t == nil || depth > 8 {
		return anyType()
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		elem := typeOfGo(t.Elem(), depth+1)
		elem.nullable = true
		return elem
	case zero.MethodByName("MarshalJSON").IsValid():
		return anyType()
	case t.Kind() == reflect.String:
		return &valueType{kind: textKind}
	case t.Kind() == reflect.Bool:
		return &valueType{kind: boolKind}
	case zero.CanInt() || zero.CanUint():
		return &valueType{kind: intKind}
	case zero.CanFloat():
		return &valueType{kind: floatKind}
	case t.Kind() == reflect.Slice:
		return listOf(typeOfGo(t.Elem(), depth+1))
	case t.Kind() == reflect.Map:
		return mapOf(typeOfGo(t.Elem(), depth+1))
	case t.Kind() != reflect.Struct:
		return anyType()
	}
	result := object("field")
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		field := typeOfGo(f.Type, depth+1)
		field.doc = f.Tag.Get("doc")
		if words := f.Tag.Get("enum"); words != "" {
			field.limited, field.words = true, strings.Split(words, "|")
		}
		result.add(name, field)
	}
	return result
}

// complete returns v with a zero value for all that it lacks. It may change v.
func (t *valueType) complete(v any) any {
	if v == nil && !t.nullable {
		v = t.empty()
	}
	switch v := v.(type) {
	case map[string]any:
		for name, field := range t.fields {
			v[name] = field.complete(v[name])
		}
	case []any:
		for i := range v {
			v[i] = t.element().complete(v[i])
		}
	}
	return v
}

func (t *valueType) empty() any {
	switch t.kind {
	case textKind:
		return ""
	case intKind, floatKind:
		return 0
	case boolKind:
		return false
	case listKind:
		return []any{}
	case mapKind, objectKind:
		return map[string]any{}
	default:
		return nil
	}
}
