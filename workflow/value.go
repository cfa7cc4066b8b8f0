package workflow

import (
	"fmt"
	"strings"
	"time"
)

// Value is a YAML value in which ${{ }} is yet to be filled in.
type Value struct {
	form form

	// Text is literal[0], exprs[0], literal[1] and so on.
	literal []string
	exprs   []*Expr
	typed   any // what YAML makes of text without expressions

	items []*Value
	keys  []string // of a map, one for each item

	infer func() *valueType // checks its expressions; valid only while loading
}

type form int

const (
	textForm form = iota
	listForm
	mapForm
)

// whole returns the expression if the value is nothing but one ${{ }}. The
// newline that ends a YAML block makes it text.
func (v *Value) whole() *Expr {
	if len(v.exprs) == 1 && v.literal[0] == "" && v.literal[1] == "" {
		return v.exprs[0]
	}
	return nil
}

func (v *Value) isLiteral() bool {
	for _, item := range v.items {
		if !item.isLiteral() {
			return false
		}
	}
	return len(v.exprs) == 0
}

// String returns the value as it was written, apart from its YAML layout.
func (v *Value) String() string {
	if v.form == textForm {
		text, _ := v.join(func(i int) (string, error) { return "${{ " + v.exprs[i].String() + " }}", nil })
		return text
	}
	parts := make([]string, len(v.items))
	for i, item := range v.items {
		if parts[i] = item.String(); v.form == mapForm {
			parts[i] = v.keys[i] + ": " + parts[i]
		}
	}
	return strings.Join(parts, ", ")
}

func (v *Value) join(fill func(i int) (string, error)) (string, error) {
	if len(v.exprs) == 0 {
		return v.literal[0], nil
	}
	var b strings.Builder
	for i := range v.exprs {
		text, err := fill(i)
		if err != nil {
			return "", err
		}
		b.WriteString(v.literal[i])
		b.WriteString(text)
	}
	b.WriteString(v.literal[len(v.exprs)])
	return b.String(), nil
}

// Eval fills the value in. A value that is a single ${{ }} keeps its type.
func (v *Value) Eval(scope Scope) (any, error) {
	if v.form == textForm {
		if e := v.whole(); e != nil {
			return e.Eval(scope)
		}
		if len(v.exprs) == 0 {
			return v.typed, nil
		}
		return v.Text(scope)
	}
	list := make([]any, len(v.items))
	for i, item := range v.items {
		var err error
		if list[i], err = item.Eval(scope); err != nil {
			return nil, err
		}
	}
	if v.form == listForm {
		return list, nil
	}
	object := make(map[string]any, len(list))
	for i, key := range v.keys {
		object[key] = list[i]
	}
	return object, nil
}

// Text fills the value in as text. A nil Value is empty.
func (v *Value) Text(scope Scope) (string, error) {
	if v == nil {
		return "", nil
	}
	if v.form != textForm {
		data, err := v.Eval(scope)
		return AsText(data), err
	}
	return v.join(func(i int) (string, error) {
		data, err := v.exprs[i].Eval(scope)
		return AsText(data), err
	})
}

// Int fills in the value of key as a whole number. A nil Value gives absent.
func (v *Value) Int(scope Scope, key string, absent int) (int, error) {
	return parsed(v, scope, key, absent, parseInt)
}

// Bool is like [Value.Int].
func (v *Value) Bool(scope Scope, key string, absent bool) (bool, error) {
	return parsed(v, scope, key, absent, parseBool)
}

// Duration is like [Value.Int].
func (v *Value) Duration(scope Scope, key string, absent time.Duration) (time.Duration, error) {
	return parsed(v, scope, key, absent, parseDuration)
}

func parsed[T any](v *Value, scope Scope, key string, absent T, parse func(string) (T, error)) (T, error) {
	if v == nil {
		return absent, nil
	}
	text, err := v.Text(scope)
	if err != nil {
		return absent, err
	}
	result, err := parse(text)
	if err != nil {
		return absent, fmt.Errorf("%s %w", key, err)
	}
	return result, nil
}

// texts fills the value in as a list of texts. A single text is a list of one.
func (v *Value) texts(scope Scope) (list []string, err error) {
	switch {
	case v.form == listForm:
		list = make([]string, len(v.items))
		for i, item := range v.items {
			if list[i], err = item.Text(scope); err != nil {
				return nil, err
			}
		}
		return list, nil
	case v.whole() == nil:
		text, err := v.Text(scope)
		return []string{text}, err
	}
	data, err := v.Eval(scope)
	items, isList := data.([]any)
	if !isList && AsText(data) != "" {
		items = []any{data}
	}
	for _, item := range items {
		list = append(list, AsText(item))
	}
	return list, err
}
