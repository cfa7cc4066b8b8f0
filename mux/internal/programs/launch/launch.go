// Package launch builds a program's command line and inline settings, and reads its environment.
package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Start gives the words that run the program.
func Start(l programs.Launch, p programs.Program) []string {
	if len(l.Command) > 0 {
		return slices.Clone(l.Command)
	}
	return []string{p.Name()}
}

// Sets reports whether the flow's own arguments hold any of the flags.
func Sets(l programs.Launch, flags ...string) bool {
	return slices.ContainsFunc(slices.Concat(l.Command, l.Args), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// Model gives the flag for the flow's model, unless its arguments name one.
func Model(l programs.Launch) []string {
	if l.Model == "" || Sets(programs.Launch{Args: l.Args}, "--model", "-m") {
		return nil
	}
	return []string{"--model", l.Model}
}

// TakeFlag removes each use of a flag from args, and gives its last value.
func TakeFlag(args []string, flag string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		switch {
		case args[i] == flag && i+1 < len(args):
			i++
			value = args[i]
		case strings.HasPrefix(args[i], flag+"="):
			value = args[i][len(flag)+1:]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

// Install gives the command that installs a program.
func Install(p programs.Packaged) string { return "npm install -g " + p.Package() }

// Env reads the agent's environment, which is this process's if none is given.
func Env(getenv func(string) string, name string) string {
	if getenv == nil {
		return os.Getenv(name)
	}
	return getenv(name)
}

// Home gives a program's folder: a variable's value, or a folder in HOME.
func Home(getenv func(string) string, variable, folder string) string {
	if dir := Env(getenv, variable); dir != "" {
		return dir
	}
	return filepath.Join(Env(getenv, "HOME"), folder)
}

// Effort gives the flag for the flow's effort, unless its arguments have that flag.
func Effort(l programs.Launch, flag string) []string {
	if l.Effort == "" || Sets(l, flag) {
		return nil
	}
	return []string{flag, l.Effort}
}

// Project lists a folder of settings in a directory and in those above it, up to the repository's root. The nearest is first.
func Project(dir, folder string) (paths []string) {
	for {
		paths = append(paths, filepath.Join(dir, folder))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == dir {
			return paths
		}
		dir = filepath.Dir(dir)
	}
}

// MCPConfig gives rkflow's server as JSON with mcpServers.
func MCPConfig(m *programs.MCP) string {
	return `{"mcpServers":{"rkflow":{"command":` + JSON(m.Rkflow) + `,"args":["mcp"]}}}`
}
