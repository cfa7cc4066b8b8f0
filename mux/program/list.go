package program

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/screen"
)

// known is a program that rkflow knows by name.
type known interface {
	Program

	// pkg is the npm package that installs it.
	pkg() string

	// setup says what the user's own settings need.
	setup(rkflow string, getenv func(string) string) Setup
}

func all() []known {
	return []known{
		claude{},
		codex{},
		gemini{},
		opencode{},
	}
}

// Named gives the program of that name. "custom" is any other terminal program.
func Named(name string) (Program, bool) {
	for _, p := range all() {
		if p.Name() == name {
			return p, true
		}
	}
	if name == (custom{}).Name() {
		return custom{}, true
	}
	return nil, false
}

// Names lists the programs that a flow's use can name.
func Names() []string {
	var names []string
	for _, p := range all() {
		names = append(names, p.Name())
	}
	return names
}

// Detect tells a pane's program from the command lines of its processes,
// parents first, so that an agent is not taken for one that it started.
func Detect(argvs [][]string) (Program, bool) {
	for _, argv := range argvs {
		path := filepath.ToSlash(executable(argv))
		name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(path), ".exe"), ".")
		for _, p := range all() {
			if name == p.Name() || strings.Contains(path, "/node_modules/"+p.pkg()+"/") ||
				strings.Contains(path, "/"+p.Name()+"/versions/") {
				return p, true
			}
		}
	}
	return nil, false
}

// executable gives the program of a command line, or an interpreter's script.
func executable(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	if !slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(argv[0])) {
		return argv[0]
	}
	for _, arg := range argv[1:] {
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// FindDialog gives the live dialog of a pane whose program is not known.
func FindDialog(s screen.Screen) *screen.Dialog {
	var found *screen.Dialog
	for _, p := range all() {
		switch r := p.Read(s); {
		case r.Dialog == nil && r.Box:
			return nil
		case r.Dialog != nil && (found == nil || found.Kind == screen.Menu && r.Dialog.Kind != screen.Menu):
			found = r.Dialog
		}
	}
	if found == nil {
		return anyMenu(s)
	}
	if found.Kind == screen.Menu && found.Input == screen.Digit && found.Selected >= 0 {
		found.Input = screen.Arrows // it may be another program's, where a digit does nothing
	}
	return found
}

// anyMenu finds a list with a pointer that only its key hint follows.
func anyMenu(s screen.Screen) *screen.Dialog {
	rows := content(s.Lines)
	if len(rows) == 0 {
		return nil
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = unframe(row)
	}
	rows = content(rows)
	m, ok := numbered(rows)
	if !ok {
		m, ok = pointed(rows)
		ok = ok && len(m.options) > 1 && (hinted(rows[m.end:]) || hinted(rows[max(0, m.top-1):m.top]))
	}
	if !ok || m.selected < 0 {
		return nil
	}
	for _, row := range rows[m.end:] {
		if !blank(row) && !keyHint().MatchString(row) {
			return nil
		}
	}
	if !hinted(rows[max(0, m.top-1):]) && s.CursorY >= m.end {
		return nil // it was only printed, and the program has moved on
	}
	d := m.dialog(screen.Menu, rows)
	d.Input = screen.Arrows
	return d
}
