package approve

import (
	"cmp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter is the value of $x and its kin; "$@" has several.
func (r *reader) parameter(p *syntax.ParamExp) []string {
	if p.Param == nil {
		return []string{hole}
	}
	value, known := r.variable(p.Param.Value)
	if p.Index != nil {
		r.substitutions(p.Index)
	}
	switch {
	case p.Length:
		return []string{someName}
	case p.Excl:
		return []string{hole}
	case p.Slice != nil:
		for _, e := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if e != nil {
				r.substitutions(e)
			}
		}
		return []string{derived(value)}
	case p.Repl != nil:
		old, with := r.word(p.Repl.Orig), r.word(p.Repl.With)
		return []string{replaced(value, old, with)}
	case p.Exp != nil:
		return []string{modified(value, known, p.Exp.Op, r.word(p.Exp.Word))}
	case p.Param.Value == "@":
		return r.positional()
	case p.Index != nil:
		if w, ok := p.Index.(*syntax.Word); ok && among(w.Lit(), "@ *") {
			return strings.Fields(value)
		}
		return []string{derived(value)}
	}
	return []string{value}
}

// replaced is ${value/old/with}, as far as it can be known.
func replaced(value, old, with string) string {
	if marked(old) || isGlob(old) {
		return derived(value, with)
	}
	return strings.Replace(value, old, with, 1)
}

// modified is ${value:-arg}, ${value%arg} and their kin.
func modified(value string, known bool, op syntax.ParExpOperator, arg string) string {
	switch op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if known && value != "" {
			return value
		}
		return cmp.Or(arg, hole)
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return arg
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if rest, ok := strings.CutSuffix(value, arg); ok {
			return rest
		}
		return value + someName
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if arg == "*/" && op == syntax.RemLargePrefix {
			return someName
		}
		if !isGlob(arg) {
			return strings.TrimPrefix(value, arg)
		}
	default:
	}
	return derived(value)
}

func (r *reader) variable(name string) (value string, known bool) {
	if value, ok := r.sh.vars[name]; ok {
		return value, true
	}
	if n, err := strconv.Atoi(name); err == nil && r.sh.params != nil {
		return at(r.sh.params, n), true
	}
	switch name {
	case "*":
		return strings.Join(r.positional(), " "), true
	case "PWD":
		return r.workingDir(), true
	case "$", "?", "!", "#", "RANDOM", "USER", "UID", "PPID", "SECONDS":
		return someName, true
	}
	return hole, false
}

func (r *reader) positional() []string {
	if r.sh.params == nil {
		return []string{hole}
	}
	return from(r.sh.params, 1)
}
