package custom

import (
	"slices"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/screen"
)

// findDialog gives the live dialog of a pane whose program is not known.
func findDialog(s screen.Screen, known []programs.Program) *screen.Dialog {
	var found *screen.Dialog
	for _, p := range known {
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
	rows := scrape.Content(s.Lines)
	if len(rows) == 0 {
		return nil
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		rows[i] = scrape.Unframe(row)
	}
	rows = scrape.Content(rows)
	m, ok := scrape.Numbered(rows)
	if !ok {
		m, ok = scrape.Pointed(rows)
		ok = ok && len(m.Options) > 1 && (scrape.Hinted(rows[m.End:]) || scrape.Hinted(rows[max(0, m.Top-1):m.Top]))
	}
	if !ok || m.Selected < 0 {
		return nil
	}
	for _, row := range rows[m.End:] {
		if !scrape.Blank(row) && !scrape.KeyHint().MatchString(row) {
			return nil
		}
	}
	if !scrape.Hinted(rows[max(0, m.Top-1):]) && s.CursorY >= m.End {
		return nil // it was only printed, and the program has moved on
	}
	d := m.Dialog(screen.Menu, rows)
	d.Input = screen.Arrows
	return d
}
