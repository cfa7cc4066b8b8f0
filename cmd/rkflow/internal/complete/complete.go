// Package complete finds what a word of a command line could become. It goes by
// the placeholders in a command's help, such as RUN and FLOW, and never fails:
// what cannot be read offers nothing.
package complete

import (
	"embed"
	"strings"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

//go:embed rkflow.bash rkflow.zsh rkflow.fish
var scripts embed.FS

// Script gives the script for a shell.
func Script(shell string) (string, bool) {
	data, err := scripts.ReadFile("rkflow." + shell)
	return strings.TrimSpace(string(data)), err == nil
}

// Candidate is a whole word. One that ends in = or / is to be typed on.
type Candidate struct{ Word, About string }

// Line is a command line as far as it is typed.
type Line struct {
	Home   state.Home
	Socket string   // of the server that it names
	Args   []string // its finished arguments
	Word   string   // the unfinished one
}

// Argument completes the next argument of a command with a usage such as "RUN ANSWER [NOTE]".
func (l Line) Argument(usage string) []Candidate {
	usage, _, _ = strings.Cut(usage, "|")
	places := strings.Fields(usage)
	if len(places) == 0 || len(l.Args) >= len(places) && !strings.Contains(usage, "…") {
		return nil
	}
	return l.values(strings.Trim(places[min(len(l.Args), len(places)-1)], "[]…"))
}

// Flag completes a flag's value.
func (l Line) Flag(placeholder, flag string) []Candidate {
	switch strings.TrimLeft(flag, "-") {
	case "L", "server":
		return l.values("SERVER")
	case "to":
		return l.questions()
	case "flow":
		return l.values("FLOW")
	}
	return l.values(placeholder)
}

func (l Line) values(placeholder string) []Candidate {
	if kind, isPair := strings.CutPrefix(placeholder, "NAME="); isPair {
		return l.pair(kind)
	}
	switch placeholder {
	case "FLOW":
		return l.flows()
	case "RUN":
		return l.runs()
	case "AGENT":
		return l.agents()
	case "ANSWER":
		return l.choices()
	case "TARGET", "TO", "LABEL":
		return l.panes()
	case "SERVER":
		return l.servers()
	case "PATH", "FILE", "DIR":
		return l.files()
	case "PROGRAM", "PROGRAM[:MODEL]":
		return words(runner.FindProfiles().Names()...)
	case "SHELL":
		return words("bash", "zsh", "fish")
	}
	return nil
}

func words(list ...string) (all []Candidate) {
	for _, word := range list {
		all = append(all, Candidate{Word: word})
	}
	return all
}

// After puts a prefix before each candidate.
func After(prefix string, all []Candidate) []Candidate {
	for i := range all {
		all[i].Word = prefix + all[i].Word
	}
	return all
}
