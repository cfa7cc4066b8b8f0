package tmux

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// A format finds an option on the server, the pane, its window, its session or
// among the global ones, but only a pane's own value is its state. show-options
// reads just that, for one pane at a time.

func showOwnState(pane, mark string) []Command {
	end := Command{"display-message", "-p", mark}
	return []Command{{"show-options", "-pqv", "-t", pane, StateOption}, end, {"show-options", "-pqv", "-t", pane, legacyStateOption}, end}
}

func readOwnState(out, mark string) (state, rest string) {
	state, rest, _ = strings.Cut(out, mark+"\n")
	legacy, rest, _ := strings.Cut(rest, mark+"\n")
	return cmp.Or(strings.TrimSuffix(state, "\n"), strings.TrimSuffix(legacy, "\n")), rest
}

// listPanes lists every pane after the first commands have run. It asks again
// only about the panes whose state may be inherited.
func listPanes[T any](c Client, run func(...Command) (string, error), first []Command, columns func(*T) []Column, pane func(*T) *Pane) ([]T, error) {
	q := NewQuery(columns)
	list := append(slices.Clone(first), Command{"list-panes", "-a", "-F", q.Format()})
	for _, scope := range []string{"-sqv", "-gqv", "-gwqv", "-qv", "-wqv"} {
		list = append(list, Command{"show-options", scope, StateOption}, Command{"show-options", scope, legacyStateOption})
	}
	out, err := run(list...)
	if errors.Is(err, ErrNoTarget) {
		return nil, nil
	}
	rows, wider := q.Rows(out)
	if err != nil {
		return rows, err
	}
	panes := make([]*Pane, len(rows))
	for i := range rows {
		panes[i] = pane(&rows[i])
	}
	for batch := range slices.Chunk(doubtful(panes, wider), 50) { // a command line holds 16 kB
		if err := c.readOwnStates(batch); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// doubtful picks the panes whose state may not be their own. It is their own if
// it is none of the wider values, and either the server saw it written to the
// pane, or it names a process that runs there.
func doubtful(panes []*Pane, wider string) []*Pane {
	return slices.DeleteFunc(panes, func(p *Pane) bool {
		if p.State == "" || strings.Contains(wider, p.State) {
			return p.State == ""
		}
		pid, _ := strconv.Atoi(p.State[strings.LastIndexByte(p.State, ':')+1:])
		return strings.HasSuffix(p.Trail, p.State[:1]) || strings.Count(p.State, ":") == 2 && proc.InSession(pid, p.PID)
	})
}

func (c Client) readOwnStates(panes []*Pane) error {
	var list []Command
	mark := separator()
	for _, p := range panes {
		list = append(list, showOwnState(p.ID, mark)...)
	}
	out, err := c.Run(list...)
	for _, p := range panes {
		p.State, out = readOwnState(out, mark)
	}
	return err
}
