package approve

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// declare reads export, local and their kin.
func (r *reader) declare(cmd *syntax.DeclClause) {
	c := &call{source: r.source(cmd), argv: []string{cmd.Variant.Value}, parent: r.parent, transparent: true}
	for _, a := range cmd.Args {
		c.argv = append(c.argv, r.assign(c, a))
	}
	r.calls = append(r.calls, c)
}

// assign sets a variable, and returns the assignment as one word.
func (r *reader) assign(c *call, a *syntax.Assign) string {
	if a.Index != nil {
		r.substitutions(a.Index)
	}
	value := r.word(a.Value)
	if a.Array != nil {
		var items []string
		for _, e := range a.Array.Elems {
			if e.Index != nil {
				r.substitutions(e.Index)
			}
			items = append(items, r.word(e.Value))
		}
		value = strings.Join(items, " ")
	}
	if a.Name == nil {
		return value
	}
	name := a.Name.Value
	switch {
	case a.Naked:
		return name
	case a.Index != nil, a.Append && a.Array != nil:
		value = r.sh.vars[name] + " " + value
	case a.Append:
		value = cmp.Or(r.sh.vars[name], hole) + value
	}
	r.setVar(c, name, value)
	return name + "=" + value
}

func (r *reader) setVar(c *call, name, value string) {
	r.spend(len(value))
	r.sh.vars[name] = value
	if steering(name) {
		c.altered = true
	}
	if holdsCommand(name) && !among(value, "cat true :") {
		r.aside(value)
	}
}

// aside reads shell code that a setting tells some program to run.
func (r *reader) aside(code string) {
	r.subshell(func() string { return r.script(r.parent, code, "") })
}

func (r *reader) simple(cmd *syntax.CallExpr, stdin string) string {
	c := &call{source: r.source(cmd), argv: r.fields(cmd.Args), stdin: stdin, parent: r.parent}
	before := r.sh.vars
	if len(cmd.Assigns) > 0 && len(c.argv) > 0 {
		r.sh = r.snapshot()
		defer func() { // these assignments hold for the one command
			for _, a := range cmd.Assigns {
				if old, ok := before[a.Name.Value]; ok {
					r.sh.vars[a.Name.Value] = old
				} else {
					delete(r.sh.vars, a.Name.Value)
				}
			}
		}()
	}
	for _, a := range cmd.Assigns {
		r.assign(c, a)
	}
	if len(c.argv) == 0 {
		c.transparent = true
		r.calls = append(r.calls, c)
		return ""
	}
	if computedName(cmd.Args[0]) && !among(c.argv[0], "rkflow tmux") {
		r.note(unreadable, c, "the command's name is computed: "+show(c.source))
	}
	out := r.run(c)
	if f := r.funcs[c.argv[0]]; f != nil {
		c.transparent = true
		return r.callFunction(f, c.argv, stdin)
	}
	return out
}

// computedName reports whether an expansion makes the program's own name, and
// not only its folder.
func computedName(w *syntax.Word) bool {
	computed := false
	syntax.Walk(w, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			computed = computed && !strings.Contains(n.Value, "/")
		case *syntax.ParamExp:
			// "$@" is the command that a function or a shell was given.
			computed = computed || n.Param == nil || n.Param.Value != "@"
			return false
		case *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ExtGlob:
			computed = true
			return false
		}
		return true
	})
	return computed
}
