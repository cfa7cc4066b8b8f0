package program

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	codexGhost    = lazy(`^Ask Codex to do anything$`)
	codexSpinner  = lazy(`^[\x{2801}-\x{28ff}] `)
	codexAlert    = lazy(`^\[ . \] Action Required`)
	codexStatus   = lazy(`^[•◦] .*\((?:\d+\w )+• esc to interrupt\)`)
	codexQuestion = lazy(`^ +Question \d+/\d+`)
	codexPermit   = lazy(`^  (?:Would you like to|Do you want to approve|Allow .*\?)`)
	codexWall     = lazy(`(?i)trust|hooks need review|sign in|new model|update available|update now`)
	codexHidden   = lazy(`^ *\[… \d+ lines?\]`)
	codexFooter   = lazy(`^ .*(?: · [~/]|for shortcuts|context left)`)
)

func (codex) Read(s screen.Screen) Reading {
	rows := content(s.Lines)
	top, end, ok := codexBox(rows)
	if !ok {
		return waiting(codexDialog(rows, s.Title))
	}
	above, footer := rows[:top], rows[end:]
	above = above[:last(above, func(row string) bool { return !blank(row) && !ruled(row) })+1]
	r := inputBox(typed(s, top, end, codexGhost()), rows[top][0] == '!')
	// It draws the box before its walls, and the line with the model only after them.
	started := func(row string) bool {
		return !blank(row) && !ruled(row) && !strings.HasPrefix(strings.TrimSpace(row), "? for shortcuts")
	}
	if !slices.ContainsFunc(footer, started) && !slices.ContainsFunc(above, starts("›", "•", "■")) {
		return Reading{Draft: r.Draft}
	}
	turn := above[last(above, func(row string) bool { return starts("›", "■", "  Worked for")(row) })+1:]
	if codexSpinner().MatchString(s.Title) || strings.Contains(prose(footer), "esc to interrupt") ||
		slices.ContainsFunc(turn, codexStatus().MatchString) {
		r.State = Active
		return r
	}
	if at := last(above, starts("›", "•", "■")); at >= 0 {
		if notice, ok := strings.CutPrefix(paragraph(above[at:]), "■ "); ok {
			e := failure(notice, time.Now())
			if strings.HasPrefix(notice, "Conversation interrupted") {
				e = Event{Kind: Interrupted}
			}
			r.Ending = &e
		}
	}
	return r
}

// codexBox finds the rows of the input box. It has a rule above and below or,
// where the terminal tells its colours, a shaded blank row.
func codexBox(rows []string) (top, end int, ok bool) {
	top = last(rows, func(row string) bool { return flush(row) && !ruled(row) })
	if top < 1 || !starts("›", "!", "»")(rows[top]) {
		return 0, 0, false
	}
	if end = last(rows, ruled); end > top && ruled(rows[top-1]) {
		return top, end, true
	}
	end = last(rows, blank)
	return top, end, end > top && blank(rows[top-1]) && len(rows)-end <= 3 && codexFooter().MatchString(rows[end+1])
}

func codexDialog(rows []string, title string) *screen.Dialog {
	bottom := rows[max(0, len(rows)-5):]
	switch {
	case len(rows) > 0 && strings.HasPrefix(strings.TrimSpace(rows[len(rows)-1]), "Browsing transcript"):
		return blocked(screen.Menu, "Browsing transcript")
	case slices.ContainsFunc(bottom, holds("conversation is open in another app")) && strings.Contains(rows[len(rows)-1], "retry"):
		return blocked(screen.Wall, "This conversation is open in another app")
	}
	m, ok := numbered(rows)
	if !ok || m.selected < 0 || !hinted(rows[m.end:]) || len(rows)-m.end > 6 || slices.ContainsFunc(rows[m.end:], flush) {
		if codexAlert().MatchString(title) {
			return blocked(screen.Menu, "Action required")
		}
		return nil
	}
	// The dialog starts below the last message.
	start := last(rows[:m.top], flush) + 1
	rows, m.top = rows[start:], m.top-start
	above := rows[:m.top]
	if at := last(above, codexQuestion().MatchString); at >= 0 {
		d := m.dialog(screen.Question, rows)
		d.Question = prose(above[at+1:])
		for i, option := range d.Options {
			d.Options[i], _, _ = strings.Cut(option, "  ") // a description follows
		}
		return d
	}
	if at := last(above, codexPermit().MatchString); at >= 0 && agrees().MatchString(m.options[0]) {
		d := m.dialog(screen.Permission, rows)
		d.Question = strings.TrimSpace(above[at])
		codexDetail(d, content(above[at+1:]))
		// With two such rows, one is part of a command or a message.
		d.Partial = d.Partial || slices.IndexFunc(above, codexPermit().MatchString) != at
		return d
	}
	// On these a digit may or may not confirm.
	m.input = screen.Arrows
	if codexWall().MatchString(prose(rows)) {
		return m.wall(screen.Wall, rows)
	}
	return m.wall(screen.Menu, rows)
}

// codexDetail reads a command or an edit's files. Nothing shows how wide the
// dialog is, so what takes two rows may be a wrapped line.
func codexDetail(d *screen.Dialog, rows []string) {
	d.Detail = prose(rows)
	if at := slices.IndexFunc(rows, starts("  $ ")); at >= 0 && strings.Contains(d.Question, "command") {
		var lines []string
		for _, row := range rows[at:] {
			lines = append(lines, strings.TrimPrefix(row, "  "))
		}
		d.Subject, d.Partial = screen.Command, len(lines) > 1
		d.Detail = strings.Join(slices.DeleteFunc(lines, codexHidden().MatchString), "\n")[len("$ "):]
	} else if at := slices.IndexFunc(rows, starts("  Destination: ")); at >= 0 {
		d.Subject, d.Detail, d.Partial = screen.Files, strings.TrimPrefix(rows[at], "  Destination: "), at != len(rows)-1
	}
}

// compaction stands in for a transcript that has not been found.
func (codex) compaction(rows []string) Event {
	if at := last(rows, starts("•")); at >= 0 && strings.HasPrefix(rows[at], "• Context compacted") {
		return Event{Kind: Compacted}
	}
	return Event{}
}
