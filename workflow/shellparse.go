package workflow

import (
	"errors"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// draft is a command with a plain ${variable} at each ${{ }}, for the shell parser to read.
type draft struct {
	text   string
	starts []int // of each variable
	slots  []slot
	edits  map[int]string // what replaces the byte at an offset
}

// command finds the shell's context at each ${{ }} of a value.
func (c *checker) command(v *Value, n *yaml.Node) *Command {
	d := draft{slots: make([]slot, len(v.exprs)), edits: map[int]string{}}
	var text strings.Builder
	for i := range v.exprs {
		text.WriteString(v.literal[i])
		d.starts = append(d.starts, text.Len())
		text.WriteString(quotedSlot.reference(variable(i)))
	}
	d.text = text.String() + v.literal[len(v.exprs)]
	command := &Command{value: v, literal: v.literal, slots: d.slots}

	file, err := sh.Parse(d.text, syntax.KeepComments(true))
	if err != nil {
		message, offset := err.Error(), 0
		if e, ok := errors.AsType[syntax.ParseError](err); ok {
			message = e.Text
			if at := int(e.Pos.Offset()); at <= len(v.literal[0]) { //nolint:gosec // an offset in a file of limited size
				offset = at
			}
		}
		if c.cutShort(n, true) {
			message += "; " + adviceComment
		}
		c.errorAt(c.within(n, offset), "the shell cannot read this command: %s", message)
		return command
	}
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		d.visit(path)
		return true
	})
	if i := slices.Index(d.slots, unknownSlot); i >= 0 {
		c.errorAt(c.within(n, strings.Index(n.Value, v.exprs[i].source)),
			"${{ %s }} cannot be passed as data at this place in the command; remove a backslash before it, or assign it to a shell variable first", v.exprs[i])
	}
	command.literal = d.literals()
	return command
}

func offset(p syntax.Pos) int { return int(p.Offset()) } //nolint:gosec // an offset in a file of limited size

// inside returns the range of the variables that start within a node.
func (d *draft) inside(n syntax.Node) (from, to int) {
	from, _ = slices.BinarySearch(d.starts, offset(n.Pos()))
	to, _ = slices.BinarySearch(d.starts, offset(n.End()))
	return from, max(from, to)
}

// visit marks the variables in the last node of path.
func (d *draft) visit(path []syntax.Node) {
	switch n := path[len(path)-1].(type) {
	case *syntax.ParamExp:
		if i, ok := slices.BinarySearch(d.starts, offset(n.Pos())); ok {
			d.slots[i] = slotAt(path)
		}
	case *syntax.Comment:
		for i, to := d.inside(n); i < to; i++ {
			d.slots[i] = commentSlot
		}
	case *syntax.SglQuoted:
		for i, to := d.inside(n); i < to && slotAt(path) != arithmeticSlot && !isDelimiter(path); i++ {
			before := d.text[:d.starts[i]]
			if !n.Dollar {
				d.slots[i] = singleSlot
			} else if (len(before)-len(strings.TrimRight(before, `\`)))%2 == 0 {
				d.slots[i] = dollarSlot
			}
		}
	case *syntax.Redirect:
		inBackquotes := slices.ContainsFunc(path, func(n syntax.Node) bool {
			sub, ok := n.(*syntax.CmdSubst)
			return ok && sub.Backquotes
		})
		if n.Hdoc != nil && !inBackquotes {
			d.unquoteDocument(n)
		}
	}
}

func isDelimiter(path []syntax.Node) bool {
	r, ok := path[len(path)-3].(*syntax.Redirect)
	return ok && (r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc) && r.Word == path[len(path)-2]
}

// unquoteDocument turns a here-document with a quoted delimiter, in which no
// variable is expanded, into one in which only ours are.
func (d *draft) unquoteDocument(r *syntax.Redirect) {
	from, to := d.inside(r.Hdoc)
	start := offset(r.Word.Pos())
	delimiter := d.text[start:offset(r.Word.End())]
	plain := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(delimiter)
	if from == to || plain == delimiter || !isName(strings.ReplaceAll("_"+plain, "-", "_")) || strings.HasPrefix(plain, "-") {
		return
	}
	for i := range len(delimiter) {
		d.edits[start+i] = ""
	}
	d.edits[start] = plain
	for at := offset(r.Hdoc.Pos()); at < min(offset(r.Hdoc.End()), len(d.text)); at++ {
		if strings.IndexByte("\\$`", d.text[at]) >= 0 {
			d.edits[at] = `\` + d.text[at:at+1]
		}
	}
	for i := from; i < to; i++ {
		d.slots[i] = quotedSlot
	}
}

// literals returns the text round the variables, with the edits made.
func (d *draft) literals() []string {
	var literals []string
	at := 0
	for i, end := range append(slices.Clone(d.starts), len(d.text)) {
		var b strings.Builder
		for ; at < end; at++ {
			if edit, ok := d.edits[at]; ok {
				b.WriteString(edit)
			} else {
				b.WriteByte(d.text[at])
			}
		}
		literals = append(literals, b.String())
		at += len(quotedSlot.reference(variable(i)))
	}
	return literals
}

// slotAt tells the context of the word part at the end of path.
func slotAt(path []syntax.Node) slot {
	for i := len(path) - 2; i >= 0; i-- {
		if _, ok := path[i].(*syntax.Stmt); ok {
			break
		}
		if evaluates(path[i], path[i+1]) {
			return arithmeticSlot
		}
	}
	word, ok := path[len(path)-2].(*syntax.Word)
	if !ok {
		return quotedSlot
	}
	switch parent := path[len(path)-3].(type) {
	case *syntax.Redirect:
		if parent.Hdoc == word {
			return quotedSlot
		}
	case *syntax.CallExpr, *syntax.WordIter:
		if len(word.Parts) == 1 {
			return wordsSlot
		}
	case *syntax.ArrayElem:
		if len(word.Parts) == 1 && parent.Index == nil {
			return wordsSlot
		}
	}
	return bareSlot
}

// evaluates reports whether bash reads child as arithmetic, in which text such
// as a[$(command)] would run.
func evaluates(parent, child syntax.Node) bool {
	switch p := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return true
	case *syntax.ParamExp:
		return p.Index == child || p.Slice != nil && (p.Slice.Offset == child || p.Slice.Length == child)
	case *syntax.Assign:
		return p.Index == child
	case *syntax.ArrayElem:
		return p.Index == child
	case *syntax.UnaryTest:
		return p.Op == syntax.TsVarSet
	case *syntax.BinaryTest:
		return slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, p.Op)
	case *syntax.DeclClause:
		return slices.ContainsFunc(p.Args, func(a *syntax.Assign) bool {
			return a.Naked && a.Value != nil && strings.HasPrefix(a.Value.Lit(), "-") && strings.Contains(a.Value.Lit(), "i")
		})
	}
	return false
}
