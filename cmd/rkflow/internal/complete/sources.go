package complete

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// flows offers names, and paths once the word can be no name.
func (l Line) flows() (all []Candidate) {
	for _, f := range runner.List() {
		if f.HiddenBy == "" && strings.HasPrefix(f.Name, l.Word) {
			all = append(all, Candidate{f.Name, f.Source + " flow"})
		}
	}
	named := len(all) > 0
	for _, file := range l.files() {
		if ending := filepath.Ext(file.Word); ending == ".yaml" || ending == ".yml" || !named && strings.HasSuffix(file.Word, "/") {
			all = append(all, file)
		}
	}
	return all
}

// pair completes NAME=VALUE, where NAME is an input or an agent of the flow in the first argument.
func (l Line) pair(kind string) (all []Candidate) {
	if name, value, ok := strings.Cut(l.Word, "="); ok {
		l.Word = value
		return After(name+"=", l.values(kind))
	}
	if len(l.Args) == 0 {
		return nil
	}
	flow, _, err := runner.Load(l.Args[0])
	if err != nil {
		return nil
	}
	if kind != "VALUE" && kind != "PATH" {
		for _, a := range flow.AllAgents() {
			all = append(all, Candidate{a.Name + "=", "agent"})
		}
		return all
	}
	for _, in := range flow.Inputs {
		if in.Type == "list" || !slices.ContainsFunc(l.Args, func(arg string) bool { return strings.HasPrefix(arg, in.Name+"=") }) {
			all = append(all, Candidate{in.Name + "=", in.Description})
		}
	}
	return all
}

func (l Line) files() (all []Candidate) {
	dir, base := filepath.Split(l.Word)
	entries, _ := os.ReadDir(filepath.Clean(dir))
	for _, entry := range entries {
		path := dir + entry.Name()
		if !strings.HasPrefix(entry.Name(), base) || base == "" && entry.Name()[0] == '.' {
			continue
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			path += "/"
		}
		all = append(all, Candidate{Word: path})
	}
	return all
}

func (l Line) runs() (all []Candidate) {
	rows, _ := runner.Rows(l.Home)
	for _, row := range rows {
		if !slices.Contains(l.Args, row.Run) {
			all = append(all, Candidate{row.Run, string(row.Status) + " " + row.Flow})
		}
	}
	return all
}

// status is that of the run in the first argument.
func (l Line) status() (s runner.Status) {
	if len(l.Args) > 0 {
		if run, err := l.Home.Run(l.Args[0]); err == nil {
			s, _ = runner.StatusOf(run)
		}
	}
	return s
}

func (l Line) agents() (all []Candidate) {
	for _, a := range l.status().Agents {
		all = append(all, Candidate{a.Name, a.Program})
	}
	return all
}

func (l Line) choices() (all []Candidate) {
	for _, q := range l.status().Pending {
		for _, choice := range q.Choices {
			all = append(all, Candidate{choice, q.Question})
		}
	}
	return all
}

func (l Line) questions() (all []Candidate) {
	for _, q := range l.status().Pending {
		all = append(all, Candidate{q.ID, q.Question})
	}
	return all
}

// panes offers each pane by its label, or by its id if it has none or one is being typed.
func (l Line) panes() (all []Candidate) {
	panes, _ := tmux.Client{Socket: l.Socket}.Panes()
	for _, p := range panes {
		if p.Label == "" || strings.HasPrefix(l.Word, "%") {
			p.Label = p.ID
		}
		all = append(all, Candidate{p.Label, p.Command})
	}
	return all
}

func (l Line) servers() (all []Candidate) {
	var names []string
	albums, _ := state.Albums.List(l.Home.Shared(), "")
	for _, a := range albums {
		names = append(names, filepath.Base(a.Socket))
	}
	entries, _ := os.ReadDir(tmux.SocketDir())
	for _, entry := range entries {
		if entry.Type()&os.ModeSocket != 0 {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return words(slices.Compact(names)...)
}
