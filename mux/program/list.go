package program

import (
	"path/filepath"
	"slices"
	"strings"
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
