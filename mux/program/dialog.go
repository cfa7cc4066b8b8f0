package program

import (
	"slices"

	"github.com/rkflow/rkflow/mux/screen"
)

// findDialog gives the live dialog of a pane whose program is not known.
func findDialog(s screen.Screen) *screen.Dialog {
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
