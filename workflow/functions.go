package workflow

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// exprOptions make every expression give the same value on every walk: there
// is no clock, and a map is listed in the order of its keys.
var exprOptions = sync.OnceValue(func() []expr.Option {
	return []expr.Option{
		expr.DisableBuiltin("now"),
		expr.Timezone("UTC"),
		expr.Patch(envDefault{}),
		listing("keys", func(key, _ any) any { return key }),
		listing("values", func(_, value any) any { return value }),
		listing("toPairs", func(key, value any) any { return []any{key, value} }),
		// The library's own reads every number as a float, which rounds a long id and prints it with an exponent.
		expr.Function("fromJSON", func(args ...any) (any, error) {
			text, ok := args[0].(string)
			if !ok {
				return nil, fmt.Errorf("fromJSON needs text, not %s", show(args[0]))
			}
			return decodeJSON([]byte(text))
		}, new(func(string) any)),
		expr.Function("tail", func(args ...any) (any, error) {
			lines, err := parseInt(AsText(args[1]))
			if err != nil {
				return nil, fmt.Errorf("the lines of tail %w", err)
			}
			return tail(AsText(args[0]), lines), nil
		}, new(func(any, any) string)),
	}
})

// listing is a function that lists a map. A key keeps its type, since groupBy
// makes maps whose keys are numbers, and text does not find those again.
func listing(name string, entry func(key, value any) any) expr.Option {
	return expr.Function(name, func(args ...any) (any, error) {
		object := reflect.ValueOf(args[0])
		if object.Kind() != reflect.Map {
			return nil, fmt.Errorf("%s needs a map, not %s", name, show(args[0]))
		}
		// 1 and "1" are two keys.
		order := func(key reflect.Value) string { return fmt.Sprintf("%v\x00%[1]T", key.Interface()) }
		keys := object.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(order(a), order(b)) })
		list := make([]any, len(keys))
		for i, key := range keys {
			list[i] = entry(key.Interface(), object.MapIndex(key).Interface())
		}
		return normalize(list)
	}, new(func(any) []any))
}

// tail returns the last lines of text. A final newline does not start a line.
func tail(text string, lines int) string {
	if lines <= 0 {
		return ""
	}
	end := len(strings.TrimSuffix(text, "\n"))
	for ; lines > 0 && end >= 0; lines-- {
		end = strings.LastIndexByte(text[:end], '\n')
	}
	return text[end+1:]
}

// envDefault makes env.NAME ?? x give x for an unset variable, which otherwise reads as "".
type envDefault struct{}

func (envDefault) Visit(node *ast.Node) {
	b, ok := (*node).(*ast.BinaryNode)
	if !ok || b.Operator != "??" {
		return
	}
	m, ok := b.Left.(*ast.MemberNode)
	if !ok {
		return
	}
	if id, ok := m.Node.(*ast.IdentifierNode); ok && id.Value == "env" {
		b.Left = &ast.ConditionalNode{
			Ternary: true,
			Cond:    &ast.BinaryNode{Operator: "in", Left: m.Property, Right: &ast.IdentifierNode{Value: "env"}},
			Exp1:    m,
			Exp2:    &ast.NilNode{},
		}
	}
}
