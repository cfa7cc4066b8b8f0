package workflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
)

// inference checks the names and types of one expression. What it cannot know
// is any value, and is left to the run.
type inference struct {
	*place
	flow    *Flow
	report  func(char int, format string, args ...any)
	failed  bool
	lets    map[string]*valueType
	current *valueType // the element that a predicate is about
}

func (in *inference) errorf(n ast.Node, format string, args ...any) *valueType {
	in.failed = true
	in.report(n.Location().From, format, args...)
	return anyType()
}

func (in *inference) typeOf(node ast.Node) *valueType {
	switch n := node.(type) {
	case *ast.NilNode:
		return typeOfData(nil)
	case *ast.StringNode:
		return typeOfData("")
	case *ast.IntegerNode:
		return typeOfData(0)
	case *ast.FloatNode:
		return typeOfData(0.5)
	case *ast.BoolNode:
		return typeOfData(false)
	case *ast.IdentifierNode:
		in.flow.wholeEnv = in.flow.wholeEnv || n.Value == "env"
		return in.name(n)
	case *ast.MemberNode:
		return in.member(n)
	case *ast.ChainNode:
		return in.typeOf(n.Node)
	case *ast.UnaryNode:
		if n.Operator == "not" || n.Operator == "!" {
			return in.want(n.Node, n.Operator, boolKind)
		}
		return in.want(n.Node, n.Operator, intKind, floatKind)
	case *ast.BinaryNode:
		return in.binary(n)
	case *ast.ConditionalNode:
		if n.Cond != n.Exp1 {
			in.want(n.Cond, "a condition", boolKind)
		}
		return join(in.typeOf(n.Exp1), in.typeOf(n.Exp2))
	case *ast.SliceNode:
		in.typesOf(n.From, n.To)
		if t := in.typeOf(n.Node); t.kind == listKind {
			return t
		}
	case *ast.CallNode:
		return in.call(n)
	case *ast.BuiltinNode:
		return in.builtin(n)
	case *ast.PredicateNode:
		return in.typeOf(n.Node)
	case *ast.PointerNode:
		if n.Name == "" && in.current != nil {
			return in.current
		}
	case *ast.VariableDeclaratorNode:
		outer := in.lets
		defer func() { in.lets = outer }()
		lets := map[string]*valueType{}
		maps.Copy(lets, outer)
		lets[n.Name] = in.typeOf(n.Value)
		in.lets = lets
		return in.typeOf(n.Expr)
	case *ast.SequenceNode:
		return in.typesOf(n.Nodes...)[len(n.Nodes)-1]
	case *ast.ArrayNode:
		return listOf(joinAll(in.typesOf(n.Nodes...)))
	case *ast.MapNode:
		in.typesOf(n.Pairs...)
		return mapOf(anyType())
	case *ast.PairNode:
		in.typesOf(n.Key, n.Value)
	}
	return anyType()
}

func (in *inference) typesOf(nodes ...ast.Node) []*valueType {
	types := make([]*valueType, len(nodes))
	for i, n := range nodes {
		types[i] = in.typeOf(n)
	}
	return types
}

// want checks an operand, and returns its type.
func (in *inference) want(n ast.Node, user string, kinds ...kind) *valueType {
	t := in.typeOf(n)
	if !t.is(kinds...) {
		return in.errorf(n, "%s needs %s, but %s is %s", user, &valueType{kind: kinds[0]}, n, t)
	}
	if t.kind == anyKind && len(kinds) == 1 && kinds[0] == boolKind {
		return typeOfData(false)
	}
	return t
}

func (in *inference) name(n *ast.IdentifierNode) *valueType {
	if t := in.lets[n.Value]; t != nil {
		return t
	}
	if t := in.names.field(n.Value); t != nil {
		return t
	}
	switch n.Value {
	case "loop":
		return in.errorf(n, "loop is known only inside a loop")
	case "item", "index":
		return in.errorf(n, "%s is known only inside an each, and in a per_item agent", n.Value)
	case "steps":
		return in.errorf(n, "no step has run yet when vars are worked out")
	}
	for _, group := range []string{"inputs", "vars", "steps"} {
		if t := in.names.field(group); t != nil && t.field(n.Value) != nil {
			return in.errorf(n, "unknown name %q; did you mean %s.%s?", n.Value, group, n.Value)
		}
	}
	if near := nearest(n.Value, in.names.allNames()); near != "" {
		return in.errorf(n, "unknown name %q; did you mean %q?", n.Value, near)
	}
	return in.errorf(n, "unknown name %q; text needs quotes, and the names here are %s", n.Value, strings.Join(in.names.allNames(), ", "))
}

func (in *inference) member(n *ast.MemberNode) *valueType {
	property, named := n.Property.(*ast.StringNode)
	if id, ok := n.Node.(*ast.IdentifierNode); ok && named && id.Value == "env" {
		in.flow.env[property.Value] = true
		return typeOfData("")
	}
	t := in.typeOf(n.Node)
	in.typeOf(n.Property)
	switch {
	case t.kind == mapKind, t.kind == listKind && !named:
		return t.elem
	case t.kind == anyKind || !named:
		return anyType()
	case t.kind == listKind:
		return in.errorf(property, "%s is a list, which has no field %q; use an index, map(…) or len(…)", n.Node, property.Value)
	case t.kind != objectKind:
		return in.errorf(property, "%s is %s, which has no field %q", n.Node, t, property.Value)
	}
	name := property.Value
	if field := t.field(name); field != nil {
		return field
	}
	switch {
	case t.elem != nil:
		return t.elem
	case t.noun == "step" && in.hidden[name]:
		return in.errorf(property, "the step %q is inside an each; from here, read it in that each's results", name)
	case t.noun == "variable" && in.declaring[name]:
		return in.errorf(property, "the variable %q is not declared yet; move it up", name)
	case n.Node.String() == "run" && (name == "status" || name == "error"):
		return in.errorf(property, "run.%s is known only in finally and outputs", name)
	case t.noun == "field":
		return in.errorf(property, "%s has no field %q%s", describe(n.Node), name, suggest(name, t.allNames()))
	}
	return in.errorf(property, "unknown %s %q%s", t.noun, name, suggest(name, t.allNames()))
}

func describe(n ast.Node) string {
	if _, ok := n.(*ast.PointerNode); ok {
		return "an element"
	}
	return n.String()
}

func (in *inference) binary(n *ast.BinaryNode) *valueType {
	truth := typeOfData(false)
	switch n.Operator {
	case "and", "or", "&&", "||":
		in.want(n.Left, n.Operator, boolKind)
		in.want(n.Right, n.Operator, boolKind)
		return truth
	case "contains", "startsWith", "endsWith", "matches":
		in.want(n.Left, n.Operator, textKind)
		in.want(n.Right, n.Operator, textKind)
		return truth
	case "-", "*", "/", "%", "**", "^", "..":
		left, right := in.want(n.Left, n.Operator, intKind, floatKind), in.want(n.Right, n.Operator, intKind, floatKind)
		if n.Operator == ".." {
			return listOf(typeOfData(0))
		}
		return join(left, right)
	}
	left, right := in.typeOf(n.Left), in.typeOf(n.Right)
	switch n.Operator {
	case "==", "!=", "<", ">", "<=", ">=":
		if !alike(left, right) {
			in.errorf(n, "%s compares %s with %s", n.Operator, left, right)
		}
		if n.Operator == "==" || n.Operator == "!=" {
			in.possible(n.Left, left, n.Right)
			in.possible(n.Right, right, n.Left)
		}
		return truth
	case "in":
		if right.kind == textKind {
			in.errorf(n, "in looks in a list or a map; to look in text, write TEXT contains PART")
		}
		if list, ok := n.Right.(*ast.ArrayNode); ok {
			for _, word := range list.Nodes {
				in.possible(n.Left, left, word)
			}
		}
		return truth
	case "+":
		if !alike(left, right) {
			return in.errorf(n, "+ cannot add %s and %s; convert one with string(…) or int(…)", left, right)
		}
		if left.kind == listKind || right.kind == listKind {
			return in.errorf(n, "+ does not join lists; use concat(a, b)")
		}
	}
	return join(left, right)
}

func alike(a, b *valueType) bool {
	return a.is(nilKind) || b.is(nilKind) || a.String() == b.String()
}

// possible reports a comparison with a word that the subject can never be.
func (in *inference) possible(subject ast.Node, t *valueType, other ast.Node) {
	word, ok := other.(*ast.StringNode)
	switch {
	case !ok || !t.limited || word.Value == "" || slices.Contains(t.words, word.Value):
	case len(t.words) == 0:
		in.errorf(word, "%s is never %q: that step lists no words to choose from", subject, word.Value)
	default:
		in.errorf(word, "%s is never %q%s", subject, word.Value, suggest(word.Value, t.words))
	}
}

func (in *inference) call(n *ast.CallNode) *valueType {
	id, ok := n.Callee.(*ast.IdentifierNode)
	switch {
	case ok && id.Value == "tail" && len(n.Arguments) == 2:
		in.want(n.Arguments[0], "tail", textKind)
		in.want(n.Arguments[1], "tail", intKind, floatKind)
		return typeOfData("")
	case ok && id.Value == "tail":
		return in.errorf(id, "write tail(text, lines)")
	case ok:
		return in.errorf(id, "unknown function %q%s", id.Value, suggest(id.Value, append([]string{"tail"}, builtin.Names...)))
	}
	if m, ok := n.Callee.(*ast.MemberNode); ok && in.typeOf(m.Node).kind != anyKind {
		return in.errorf(n.Callee, "values have no methods; call a function, as in trim(text)")
	}
	in.typesOf(n.Arguments...)
	return anyType()
}

func (in *inference) builtin(n *ast.BuiltinNode) *valueType {
	if n.Name == "now" {
		return in.errorf(n, "now() would change when a run is resumed; get the time from a run step")
	}
	first, last, outer := anyType(), anyType(), in.current
	for i, arg := range n.Arguments {
		if _, ok := arg.(*ast.PredicateNode); ok {
			in.current = first.element()
		}
		if last = in.typeOf(arg); i == 0 {
			first = last
		}
		in.current = outer
	}
	switch n.Name {
	case "all", "any", "none", "one", "hasPrefix", "hasSuffix":
		return typeOfData(false)
	case "len", "count", "int", "indexOf", "lastIndexOf":
		return typeOfData(0)
	case "string", "trim", "trimPrefix", "trimSuffix", "upper", "lower", "replace", "repeat", "join", "toJSON", "toBase64", "fromBase64", "type":
		return typeOfData("")
	case "keys":
		if first.kind == anyKind { // it may be from groupBy
			return listOf(anyType())
		}
		return listOf(typeOfData(""))
	case "split", "splitAfter":
		return listOf(typeOfData(""))
	case "filter", "sort", "sortBy", "reverse", "uniq", "take":
		return listOf(first.element())
	case "map":
		return listOf(last)
	case "flatten":
		return listOf(first.flatElement())
	case "concat", "values", "toPairs":
		return listOf(anyType())
	case "first", "last", "find", "findLast":
		return first.element()
	}
	return anyType()
}
