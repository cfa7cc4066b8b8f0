package approve

import (
	"path"
	"strings"
)

// run judges one command, and returns what it prints.
func (r *reader) run(c *call) string {
	size := 0
	for _, arg := range c.argv {
		size += len(arg) + 1
	}
	if !r.spend(stepCost+size+len(c.stdin)) || !r.descend() {
		return hole
	}
	defer r.ascend()
	r.calls = append(r.calls, c)

	name := c.name()
	switch {
	case strings.Contains(c.argv[0], fetched):
		r.danger(c, runsDownload)
		return hole
	case marked(name) && !strings.Contains(name, fresh), isGlob(name), name != "[" && strings.Contains(name, "["):
		r.unclear(c, "the command's name is only known when it runs")
		return hole
	case strings.Contains(c.argv[0], "/"):
		r.runFile(c)
	}
	if len(c.argv) == 2 && among(c.argv[1], "--help --version") {
		return hole
	}
	r.outward(c, name)
	for _, family := range []func(*call, string) (string, bool){
		r.builtin, r.printer, r.shellProgram, r.wrapper, r.remote, r.download, r.interpreter,
	} {
		if out, ok := family(c, name); ok {
			return out
		}
	}
	switch name {
	case "git":
		return r.git(c)
	case "find", "gfind":
		return r.find(c)
	case "fd", "fdfind":
		return r.fd(c)
	case "xargs", "gxargs":
		return r.xargs(c)
	case "parallel":
		return r.parallel(c)
	case "rkflow":
		r.rkflow(c, c.args())
	case "tmux", "psmux":
		r.tmux(c, c.args())
	case "gh":
		r.machine(c, name)
		if among(at(c.argv, 1), "api gist") {
			return fetched
		}
	default:
		if verb, ok := strings.CutPrefix(name, "git-"); ok {
			return r.gitVerb(c, verb, c.args())
		}
		r.deleter(c, name)
		r.writer(c, name)
		r.rewriter(c, name)
		r.database(c, name)
		r.machine(c, name)
		r.cmdlet(c, name)
		r.runner(c, name)
	}
	return derived(prepend(c.stdin, c.args())...)
}

// inner judges a command that c runs.
func (r *reader) inner(c *call, argv []string, stdin string) string {
	if len(argv) == 0 {
		c.transparent = false
		return hole
	}
	return r.run(&call{argv: argv, stdin: stdin, parent: c})
}

// innerScript judges shell code that c hands to a new shell.
func (r *reader) innerScript(c *call, code, stdin string) string {
	return r.subshell(func() string { return r.script(c, code, stdin) })
}

// runFile judges a program that the request itself wrote or downloaded.
func (r *reader) runFile(c *call) {
	text := r.content(c.argv[0], c.stdin)
	if startsOpaque(text) && !strings.Contains(text, fetched) {
		return
	}
	program := "sh"
	if line, ok := strings.CutPrefix(text, "#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			if base := path.Base(word); base != "env" && !isFlag(word) {
				program = base
				break
			}
		}
	}
	c.fed = true
	r.inner(c, prepend(program, c.argv), c.stdin)
}
