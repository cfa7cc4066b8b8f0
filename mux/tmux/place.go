package tmux

import (
	"cmp"
	"errors"
	"strings"
)

// Place is a pane with where it is. It costs more to read than a Pane.
type Place struct {
	Pane
	Session      string
	SessionID    string
	WindowID     string
	WindowIndex  int
	WindowName   string
	WindowActive bool
	Layout       string
	Index        int
	Active       bool
	Dir          string
	StartCommand string
}

func (p *Place) columns() []Column {
	return append(p.Pane.columns(), []Column{
		{"#{session_name}", &p.Session}, {"#{session_id}", &p.SessionID},
		{"#{window_id}", &p.WindowID}, {"#{window_index}", &p.WindowIndex}, {"#{window_name}", &p.WindowName},
		{"#{window_active}", &p.WindowActive}, {"#{window_layout}", &p.Layout},
		{"#{pane_index}", &p.Index}, {"#{pane_active}", &p.Active},
		{"#{pane_current_path}", &p.Dir}, {"#{pane_start_command}", &p.StartCommand},
	}...)
}

// Places lists every pane, once for each session that holds it.
func (c Client) Places() ([]Place, error) {
	return listPanes(c, c.Run, nil, (*Place).columns, func(p *Place) *Pane { return &p.Pane })
}

// Window is a window to open.
type Window struct {
	Session string // made if it does not exist
	Name    string
	Dir     string
	Argv    []string // at least two words, or tmux would hand it to a shell
}

// Open opens a window.
func (c Client) Open(w Window) (place Place, err error) {
	// The session may end with its last window, or be made by another, between the look and the command. tmux has then done nothing.
	for range 20 {
		if place, err = c.open(w); !errors.Is(err, ErrNoTarget) && (err == nil || !strings.Contains(err.Error(), "duplicate session")) {
			break
		}
	}
	return place, err
}

func (c Client) open(w Window) (Place, error) {
	session := "=" + w.Session + ":"
	create := Command{"new-window", "-t", session}
	if _, err := c.Run(Command{"has-session", "-t", session}); errors.Is(err, ErrNoTarget) {
		create = Command{"new-session", "-s", Literal(w.Session)}
	} else if err != nil {
		return Place{}, err
	}
	q := NewQuery((*Place).columns)
	if w.Dir != "" {
		create = append(create, "-c", Literal(w.Dir))
	}
	create = append(create, "-d", "-n", Literal(w.Name), "-P", "-F", q.Format(), "--")
	out, err := c.effect(call{list: []Command{append(create, w.Argv...)}})
	if rows, _ := q.Rows(out); len(rows) == 1 {
		return rows[0], nil
	}
	if err == nil {
		err = ErrNoAnswer
	}
	return Place{}, err
}

// Respawn ends what runs in a pane, and starts a window's program in its place.
func (c Client) Respawn(ref Ref, w Window) (Place, error) {
	done, err := c.Guarded(ref.Guard(), append(Command{"respawn-pane", "-k", "-t", ref.ID, "--"}, w.Argv...))
	if !done {
		return Place{}, cmp.Or(err, ErrNoAnswer)
	}
	look, err := c.Look(ref.ID)
	return Place{Pane: look.Pane}, err
}
