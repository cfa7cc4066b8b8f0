package workflow

import (
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/parser"
	"gopkg.in/yaml.v3"
)

// origin is where a text was written: in a flow's scalar, or as a whole file.
type origin struct {
	*source
	node *yaml.Node
}

func (o origin) errorIn(offset int, format string, args ...any) {
	o.errorAt(o.within(o.node, offset), format, args...)
}

// value reads any YAML value. Its expressions are checked when its infer is called.
func (c *checker) value(n *yaml.Node, at *place) *Value {
	if n.Tag == rejected {
		return brokenValue()
	}
	if n.Kind == yaml.ScalarNode {
		v := c.template(origin{c.source, n}, at)
		if len(v.exprs) == 0 && v.literal[0] == n.Value {
			v.typed = scalar(n)
			v.infer = func() *valueType { return typeOfData(v.typed) }
		}
		return v
	}
	v := &Value{form: listForm}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			v.items = append(v.items, c.value(item, at))
		}
	} else {
		v.form = mapForm
		for key, item := range pairs(n) {
			v.keys, v.items = append(v.keys, key.Value), append(v.items, c.value(item, at))
		}
	}
	v.infer = func() *valueType {
		types := make([]*valueType, len(v.items))
		for i, item := range v.items {
			types[i] = item.infer()
		}
		if v.form == mapForm {
			return mapOf(anyType())
		}
		return listOf(joinAll(types))
	}
	return v
}

// brokenValue stands for a value with a reported error, and causes no more.
func brokenValue() *Value {
	return &Value{literal: []string{"", ""}, exprs: []*Expr{{}}, infer: anyType}
}

// scalar returns a scalar's data. A number that would not be written back the
// same way, such as 1.10 or 007, stays text.
func scalar(n *yaml.Node) any {
	var v any
	switch n.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		if n.Decode(&v) == nil {
			return v
		}
	case "!!int", "!!float":
		if v, err := decodeJSON([]byte(n.Value)); err == nil && AsText(v) == n.Value {
			return v
		}
	}
	return n.Value
}

// template splits a text at its ${{ }}.
func (c *checker) template(from origin, at *place) *Value {
	text := from.node.Value
	v := &Value{}
	var checks []func() *valueType
	var literal strings.Builder
	for done := 0; ; {
		before, _, found := strings.Cut(text[done:], "${{")
		start := done + len(before) + len("${{")
		if found && strings.HasSuffix(before, "$") {
			literal.WriteString(before + "{{")
			done = start
			continue
		}
		v.literal = append(v.literal, literal.String()+before)
		literal.Reset()
		if !found {
			break
		}
		length := expressionLength(text[start:])
		if length < 0 {
			if from.cutShort(from.node, true) {
				from.errorIn(start-3, "this ${{ is not closed: %s, and write .field for #.field", adviceComment)
			} else {
				from.errorIn(start-3, "this ${{ is not closed with }}; for the characters themselves write $${{")
			}
			return brokenValue()
		}
		e, check := c.expression(from, start, start+length, at)
		v.exprs, checks = append(v.exprs, e), append(checks, check)
		done = start + length + len("}}")
	}
	if from.cutShort(from.node, false) {
		from.errorIn(len(text), "%s, or start the comment with \"# \"", adviceComment)
	}
	v.typed = v.literal[0]
	v.infer = func() *valueType {
		if v.whole() != nil {
			return checks[0]()
		}
		for _, check := range checks {
			check()
		}
		return &valueType{kind: textKind}
	}
	return v
}

// expressionLength finds the }} that ends an expression, outside its strings and maps.
func expressionLength(text string) int {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quote != 0 && quote != '`' && b == '\\':
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"' || b == '\'' || b == '`':
			quote = b
		case b == '{':
			depth++
		case b == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return strings.Index(text, "}}") // the expression's own error says more
}

// expression compiles part of a text. The function checks its names and types,
// once all steps are known.
func (c *checker) expression(from origin, start, end int, at *place) (*Expr, func() *valueType) {
	e := &Expr{source: from.node.Value[start:end]}
	report := func(char int, format string, args ...any) {
		runes := []rune(e.source)
		from.errorIn(start+len(string(runes[:min(max(char, 0), len(runes))])), format, args...)
	}
	if e.String() == "" {
		from.errorIn(max(start-3, 0), "the expression is empty")
		return e, anyType
	}
	tree, err := parser.Parse(e.source)
	if err != nil {
		message, char := exprError(err)
		if end == len(from.node.Value) && from.cutShort(from.node, true) && !strings.HasPrefix(from.node.LineComment, "# ") {
			message = adviceComment + ", or write .field for #.field"
		} else if strings.Contains(message, `Operator("=")`) {
			message = "write == to compare"
		} else if strings.Contains(message, "unrecognized character") && strings.ContainsAny(message, "“”‘’") {
			message = `this is a typographic quote; write " or '`
		}
		report(char, "invalid expression: %s", message)
		return e, anyType
	}
	e.program, err = expr.Compile(e.source, exprOptions()...)
	return e, func() *valueType {
		in := inference{place: at, flow: c.flow, report: report}
		t := in.typeOf(tree.Node)
		if err != nil && !in.failed {
			message, char := exprError(err)
			report(char, "invalid expression: %s", message)
		}
		return t
	}
}

// bare reads an expression that needs no ${{ }} round it.
func (c *checker) bare(n *yaml.Node, key string, at *place) *Value {
	if !c.expect(n, yaml.ScalarNode, key) {
		return brokenValue()
	}
	start, end := 0, len(n.Value)
	if text := strings.TrimSpace(n.Value); strings.HasPrefix(text, "${{") && len(text) >= len("${{}}") && expressionLength(text[3:]) == len(text)-len("${{}}") {
		start = strings.Index(n.Value, "${{") + 3
		end = start + len(text) - len("${{}}")
	} else if _, err := parser.Parse(text); err != nil && strings.Contains(text, "${{") && !c.cutShort(n, false) && strings.Contains(text, "}}") {
		c.errorAt(c.within(n, strings.Index(n.Value, "${{")), "%s is one expression; leave out the ${{ }}, or put it round the whole", key)
		return brokenValue()
	} else if err != nil && strings.HasPrefix(text, "${{") {
		c.template(origin{c.source, n}, at) // says why it is not closed
		return brokenValue()
	}
	e, check := c.expression(origin{c.source, n}, start, end, at)
	return &Value{literal: []string{"", ""}, exprs: []*Expr{e}, infer: check}
}

// condition reads an expression that must be a bool. It gives nil for an absent key.
func (c *checker) condition(n *yaml.Node, key string, at *place) *Expr {
	if n == nil {
		return nil
	}
	v := c.bare(n, key, at)
	c.later(func() {
		switch t := v.infer(); {
		case t.is(boolKind):
		case t.kind == textKind:
			c.errorf(n, `%s must be true or false, but this is text; compare it, as in … != ""`, key)
		case t.fields["ok"] != nil && !t.fromSchema:
			c.errorf(n, "%s must be true or false, but this is a step's result; add .ok", key)
		default:
			c.errorf(n, "%s must be true or false, but this is %s", key, t)
		}
	})
	return v.exprs[0]
}
