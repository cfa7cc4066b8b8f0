package program

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/acp"
	"github.com/rkflow/rkflow/mux/internal/programs/claude"
	"github.com/rkflow/rkflow/mux/internal/programs/codex"
	"github.com/rkflow/rkflow/mux/internal/programs/copilot"
	"github.com/rkflow/rkflow/mux/internal/programs/custom"
	"github.com/rkflow/rkflow/mux/internal/programs/gemini"
	"github.com/rkflow/rkflow/mux/internal/programs/opencode"
)

// inGo is the one list of the programs that rkflow knows by name, less those of its profiles.
func inGo() []Program {
	return []Program{
		claude.Program{},
		codex.Program{},
		gemini.Program{},
		opencode.Program{},
		copilot.Program{},
	}
}

// all gives the programs that have a screen and processes of their own.
func all() []Program {
	list := inGo()
	for _, file := range builtInFiles() {
		if p, ok := builtIn(file.Name); ok && p.Name() == file.Name {
			list = append(list, p)
		}
	}
	return list
}

// other stands for any other program. It is a pointer so that Programs can be compared.
var other Program = &custom.Program{Known: inGo}

// protocol is any program that speaks the Agent Client Protocol.
var protocol Program = &acp.Program{Known: inGo}

func native(name string) (Program, bool) {
	for _, p := range append(inGo(), protocol, other) {
		if p.Name() == name {
			return p, true
		}
	}
	return nil, false
}

// Named gives the program of that name. "custom" is any other terminal program.
func Named(name string) (Program, bool) {
	if p, ok := native(name); ok {
		return p, true
	}
	return builtIn(name)
}

// Names lists the programs that a flow's use can name.
func Names() []string {
	var names []string
	for _, p := range append(inGo(), protocol) {
		names = append(names, p.Name())
	}
	for _, file := range builtInFiles() {
		names = append(names, file.Name)
	}
	return names
}

// Detect tells a pane's program from the command lines of its processes,
// parents first, so that an agent is not taken for one that it started.
func Detect(argvs [][]string) (Program, bool) {
	for _, argv := range argvs {
		if len(argv) > 2 && argv[1] == acp.HostCommand { // the screen is the host's, whichever program it runs
			return protocol, true
		}
		path := filepath.ToSlash(executable(argv))
		name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(path), ".exe"), ".")
		for _, p := range all() {
			npm, packaged := p.(programs.Packaged)
			if name == p.Name() || packaged && npm.Package() != "" && strings.Contains(path, "/node_modules/"+npm.Package()+"/") ||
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
	p, _ := native(name)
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
