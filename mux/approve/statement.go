package approve

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// stmts reads statements, and returns what they print.
func (r *reader) stmts(list []*syntax.Stmt, stdin string) string {
	var out strings.Builder
	for _, s := range list {
		out.WriteString(r.stmt(s, stdin))
		r.sh.stayed = union(r.sh.stayed, r.sh.failed)
	}
	r.spend(out.Len())
	return out.String()
}

func (r *reader) stmt(s *syntax.Stmt, stdin string) string {
	if !r.spend(stepCost) || !r.descend() {
		return hole
	}
	defer r.ascend()
	stdin, sinks := r.redirect(s, stdin)
	var out string
	if s.Background {
		out = r.subshell(func() string { return r.command(s.Cmd, stdin) })
	} else {
		out = r.command(s.Cmd, stdin)
	}
	for _, sink := range sinks {
		r.store(sink.path, out, sink.appends)
	}
	if len(sinks) > 0 {
		return ""
	}
	return out
}

func (r *reader) command(cmd syntax.Command, stdin string) string {
	switch cmd := cmd.(type) {
	case nil:
		return stdin // as in $(<file)
	case *syntax.CallExpr:
		return r.simple(cmd, stdin)
	case *syntax.BinaryCmd:
		return r.chain(cmd, stdin)
	case *syntax.Block:
		return r.stmts(cmd.Stmts, stdin)
	case *syntax.Subshell:
		return r.subshell(func() string { return r.stmts(cmd.Stmts, stdin) })
	case *syntax.IfClause:
		out := ""
		for ; cmd != nil && r.spend(len(out)); cmd = cmd.Else {
			out += r.stmts(cmd.Cond, stdin) + r.maybe(func() string { return r.stmts(cmd.Then, stdin) })
		}
		return out
	case *syntax.WhileClause:
		return r.stmts(cmd.Cond, stdin) + r.maybe(func() string { return r.stmts(cmd.Do, stdin) })
	case *syntax.ForClause:
		return r.loop(cmd, stdin)
	case *syntax.CaseClause:
		r.word(cmd.Word)
		var out strings.Builder
		for _, item := range cmd.Items {
			r.fields(item.Patterns)
			out.WriteString(r.maybe(func() string { return r.stmts(item.Stmts, stdin) }))
		}
		return out.String()
	case *syntax.FuncDecl:
		r.define(cmd)
	case *syntax.DeclClause:
		r.declare(cmd)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return r.stmt(cmd.Stmt, stdin)
		}
	case *syntax.CoprocClause:
		return r.subshell(func() string { return r.stmt(cmd.Stmt, hole) })
	default:
		r.substitutions(cmd)
	}
	return ""
}

// chain reads a && b || c | d without a level of nesting for each link.
// It takes the left side of && to succeed.
func (r *reader) chain(last *syntax.BinaryCmd, stdin string) string {
	piped := func(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{last}
	for {
		x := links[len(links)-1].X
		left, ok := x.Cmd.(*syntax.BinaryCmd)
		if !ok || len(x.Redirs) > 0 || piped(left) != piped(last) {
			break
		}
		links = append(links, left)
	}
	slices.Reverse(links)
	if piped(last) {
		out := r.subshell(func() string { return r.stmt(links[0].X, stdin) })
		for _, link := range links {
			out = r.subshell(func() string { return r.stmt(link.Y, out) })
		}
		return out
	}
	var out strings.Builder
	out.WriteString(r.stmt(links[0].X, stdin))
	for _, link := range links {
		if link.Op == syntax.OrStmt {
			r.sh.stayed = union(r.sh.stayed, r.sh.failed)
			out.WriteString(r.maybe(func() string { return r.stmt(link.Y, stdin) }))
		} else {
			out.WriteString(r.stmt(link.Y, stdin))
		}
	}
	return out.String()
}

// loop reads the body of a for loop once for each item.
func (r *reader) loop(cmd *syntax.ForClause, stdin string) string {
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		r.substitutions(cmd.Loop)
		return r.stmts(cmd.Do, stdin)
	}
	items := r.fields(iter.Items)
	if !iter.InPos.IsValid() {
		items = r.positional()
	}
	numbers := !slices.ContainsFunc(items, func(s string) bool { return strings.Trim(s, "0123456789"+hole+many) != "" })
	if len(items) == 0 || numbers && len(items) > bulk {
		items = []string{someName + many}
	}
	var out strings.Builder
	for _, item := range items {
		if len(items) > bulk || startsOpaque(item) {
			item += many
		}
		r.sh.vars[iter.Name.Value] = item
		out.WriteString(r.stmts(cmd.Do, stdin))
	}
	return out.String()
}

func (r *reader) define(decl *syntax.FuncDecl) {
	if decl.Name == nil {
		r.stmt(decl.Body, "")
		return
	}
	old := r.funcs[decl.Name.Value]
	r.funcs[decl.Name.Value] = &function{body: decl.Body, src: r.src}
	if old != nil && !old.called && old.body != decl.Body {
		r.subshell(func() string { return r.callFunction(old, nil, "") })
	}
}

func (r *reader) callFunction(f *function, argv []string, stdin string) string {
	f.called = true
	src, params := r.src, r.sh.params
	r.src, r.sh.params = f.src, argv
	defer func() { r.src, r.sh.params = src, params }()
	return r.stmt(f.body, stdin)
}
