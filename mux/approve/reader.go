package approve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// Limits on the work for one request. Beyond them it is unreadable.
const (
	maxLine  = 256 << 10 // bytes
	maxDepth = 100       // nested statements, words and wrappers
	maxFuel  = 4 << 20   // a byte that is parsed or expanded costs 1
	stepCost = 200       // of a statement, a command or a path
)

// A finding is something that a request does which patterns alone do not settle.
type finding struct {
	kind findingKind
	at   *call
	why  string

	word     string   // of an outward one: what an allow pattern must have to speak for it
	recovery recovery // of a dangerous one
	scratch  bool     // of an outside one: it only removes something from /tmp
}

type findingKind string

const (
	dangerous   findingKind = "dangerous"
	unreadable  findingKind = "unreadable"
	outside     findingKind = "outside"
	protected   findingKind = "protected"
	readonly    findingKind = "readonly"
	edits       findingKind = "edits"
	outward     findingKind = "outward"
	recoverable findingKind = "recoverable"
)

// reader walks a request as a shell would, without running anything.
type reader struct {
	scope    Scope
	folders  []folder
	calls    []*call
	findings []finding

	sh     shell
	src    string            // the script being read
	parent *call             // the command that runs it
	files  map[string]string // what the request has put in files so far
	links  map[string]string // the symbolic links that it has made
	funcs  map[string]*function

	made         []string // the folders that it has made
	moves        []move
	takesIgnored bool     // it has had git take ignored files, which no checkpoint holds
	needed       []string // see vital

	fuel, depth int
}

// shell is the state that a subshell copies.
type shell struct {
	vars   map[string]string
	params []string // $0, $1, ...; nil if unknown
	dirs   []string // each directory that it may be in
	back   []string // where "cd -" and popd lead
	failed []string // where it is if a cd in this && chain has failed
	stayed []string // where it is if an earlier cd has failed
	site   site
}

// site is the machine that a command runs on.
type site int

const (
	here site = iota
	container
	otherHost
)

type function struct {
	body   *syntax.Stmt
	src    string
	called bool
}

func newReader(s Scope, writable []string, dir string) *reader {
	r := &reader{
		scope: s, fuel: maxFuel,
		files: map[string]string{}, links: map[string]string{}, funcs: map[string]*function{},
	}
	r.folders = r.allowedFolders(writable)
	r.sh.dirs = []string{join(cmp.Or(s.Dir, hole), dir)}
	r.sh.vars = map[string]string{
		"HOME": cmp.Or(s.Home, hole), "TMPDIR": cmp.Or(s.Temp, hole), "IFS": " ",
		"RKFLOW_BIN": "rkflow", "RKFLOW_TMUX": "tmux",
	}
	return r
}

func (r *reader) note(kind findingKind, c *call, why string) {
	r.findings = append(r.findings, finding{kind: kind, at: c, why: why})
}

func (r *reader) danger(c *call, why string) { r.note(dangerous, c, why+": "+c.String()) }

func (r *reader) unclear(c *call, why string) { r.note(unreadable, c, why+": "+c.String()) }

// spend takes n from the fuel, and reports whether the reading may go on.
func (r *reader) spend(n int) bool {
	r.fuel -= n
	return r.fuel > 0
}

// descend enters one level of nesting. If it reports true, call ascend.
func (r *reader) descend() bool {
	if r.depth == maxDepth {
		r.fuel = 0
	}
	if !r.spend(0) {
		return false
	}
	r.depth++
	return true
}

func (r *reader) ascend() { r.depth-- }

func (r *reader) commandLine(line string) {
	switch {
	case len(line) > maxLine:
		r.fuel = 0
	case strings.TrimSpace(line) == "":
		r.note(unreadable, nil, "the request holds no command")
	case strings.Contains(line, "\x00"):
		r.note(unreadable, nil, "the command holds a NUL byte")
	default:
		r.script(nil, scrub(line), "")
	}
	// Something that is not seen here may call a function.
	for _, name := range slices.Sorted(maps.Keys(r.funcs)) {
		if f := r.funcs[name]; !f.called {
			r.callFunction(f, nil, "")
		}
	}
	if !r.spend(0) {
		r.note(unreadable, nil, "the command is too long or too deeply nested to read")
	}
}

// script reads shell code that parent runs, and returns what it prints.
func (r *reader) script(parent *call, src, stdin string) string {
	if !r.spend(len(src) + stepCost) {
		return hole
	}
	file, err := sh.Parse(src)
	if err != nil {
		r.note(unreadable, parent, "not valid shell: "+show(err.Error()))
		return hole
	}
	outerSrc, outerParent := r.src, r.parent
	r.src, r.parent = src, parent
	defer func() { r.src, r.parent = outerSrc, outerParent }()
	return r.stmts(file.Stmts, stdin)
}

func (r *reader) source(n syntax.Node) string {
	start, end := int(n.Pos().Offset()), int(n.End().Offset())
	if start > end || end > len(r.src) {
		return ""
	}
	return r.src[start:end]
}

func (r *reader) snapshot() shell {
	r.spend(16 * len(r.sh.vars))
	s := r.sh
	s.vars = maps.Clone(s.vars)
	return s
}

// subshell reads something whose variables and directory die with it.
func (r *reader) subshell(read func() string) string {
	saved := r.snapshot()
	defer func() { r.sh = saved }()
	return read()
}

// maybe reads something that may or may not run. Afterwards the shell may be
// in either directory, and a variable that it changed is unknown.
func (r *reader) maybe(read func() string) string {
	before := r.snapshot()
	out := read()
	for name, value := range r.sh.vars {
		if old, ok := before.vars[name]; ok && old != value {
			r.sh.vars[name] = either(old, value)
		}
	}
	if r.sh.dirs = union(before.dirs, r.sh.dirs); len(r.sh.dirs) > 8 {
		r.sh.dirs = []string{hole}
	}
	return out
}
