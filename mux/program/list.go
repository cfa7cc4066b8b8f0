package program

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/claude"
	"github.com/rkflow/rkflow/mux/internal/programs/codex"
	"github.com/rkflow/rkflow/mux/internal/programs/custom"
	"github.com/rkflow/rkflow/mux/internal/programs/gemini"
	"github.com/rkflow/rkflow/mux/internal/programs/opencode"
)

// all is the one list of the programs that rkflow knows by name.
func all() []Program {
	return []Program{
		claude.Program{},
		codex.Program{},
		gemini.Program{},
		opencode.Program{},
	}
}

// other stands for any other program. It is a pointer so that Programs can be compared.
var other Program = &custom.Program{Known: all}

// Named gives the program of that name. "custom" is any other terminal program.
func Named(name string) (Program, bool) {
	for _, p := range all() {
		if p.Name() == name {
			return p, true
		}
	}
	if name == other.Name() {
		return other, true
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
			npm, packaged := p.(programs.Packaged)
			if name == p.Name() || packaged && strings.Contains(path, "/node_modules/"+npm.Package()+"/") ||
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

// SetupOf gives the Setup of a program by its name, for the rkflow at a path.
func SetupOf(name, rkflow string, getenv func(string) string) (Setup, bool) {
	p, _ := Named(name)
	if p, ok := p.(programs.Configurable); ok {
		return p.Setup(rkflow, getenv), true
	}
	return Setup{}, false
}

// GoalSet reports whether a goal was set after an offset in any program's
// transcript, even if it has since been met.
func GoalSet(path string, offset int64) (set bool, err error) {
	for _, p := range all() {
		if p, ok := p.(programs.GoalRecorder); ok {
			if set, err := p.GoalSet(path, offset); set || err != nil {
				return set, err
			}
		}
	}
	return false, nil
}

// Worked reports whether any program's transcript has, from an offset on, a tool
// call that is not for messaging another agent.
func Worked(path string, offset int64) (worked bool) {
	return slices.ContainsFunc(all(), func(p Program) bool {
		recorder, ok := p.(programs.WorkRecorder)
		return ok && recorder.Worked(path, offset)
	})
}
