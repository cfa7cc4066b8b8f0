package program

import (
	"slices"
	"strings"
)

// start gives the words that run the program.
func (l Launch) start(p Program) []string {
	if len(l.Command) > 0 {
		return slices.Clone(l.Command)
	}
	return []string{p.Name()}
}

// sets reports whether the flow's own arguments hold any of the flags.
func (l Launch) sets(flags ...string) bool {
	return slices.ContainsFunc(slices.Concat(l.Command, l.Args), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(flags, name)
	})
}

// model gives the flag for the flow's model, unless its arguments name one.
func (l Launch) model() []string {
	if l.Model == "" || (Launch{Args: l.Args}).sets("--model", "-m") {
		return nil
	}
	return []string{"--model", l.Model}
}

// takeFlag removes each use of a flag from args, and gives its last value.
func takeFlag(args []string, flag string) (value string, rest []string) {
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

func install(p known) string { return "npm install -g " + p.pkg() }
