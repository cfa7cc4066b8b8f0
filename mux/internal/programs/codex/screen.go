package codex

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/screen"
)

var (
	placeholder        = lazy.Regexp(`^Ask Codex to do anything$`)
	spinner            = lazy.Regexp(`^[\x{2801}-\x{28ff}] `)
	alertTitle         = lazy.Regexp(`^\[ . \] Action Required`)
	statusLine         = lazy.Regexp(`^[•◦] .*\((?:\d+\w )+• esc to interrupt\)`)
	questionHeading    = lazy.Regexp(`^ +Question \d+/\d+`)
	permissionQuestion = lazy.Regexp(`^  (?:Would you like to|Do you want to approve|Allow .*\?)`)
	wallText           = lazy.Regexp(`(?i)trust|hooks need review|sign in|new model|update available|update now`)
	hiddenLines        = lazy.Regexp(`^ *\[… \d+ lines?\]`)
	footerLine         = lazy.Regexp(`^ .*(?: · [~/]|for shortcuts|context left)`)
)

func (Program) Read(s screen.Screen) programs.Reading {
	rows := scrape.Content(s.Lines)
	top, end, ok := findBox(rows)
	if !ok {
		return scrape.Waiting(readDialog(rows, s.Title))
	}
	above, footer := rows[:top], rows[end:]
	above = above[:scrape.Last(above, func(row string) bool { return !scrape.Blank(row) && !scrape.Ruled(row) })+1]
	r := scrape.InputBox(scrape.Typed(s, top, end, placeholder()), rows[top][0] == '!')
	// It draws the box before its walls, and the line with the model only after them.
	started := func(row string) bool {
		return !scrape.Blank(row) && !scrape.Ruled(row) && !strings.HasPrefix(strings.TrimSpace(row), "? for shortcuts")
	}
	if !slices.ContainsFunc(footer, started) && !slices.ContainsFunc(above, scrape.Starts("›", "•", "■")) {
		return programs.Reading{Draft: r.Draft}
	}
	turn := above[scrape.Last(above, func(row string) bool { return scrape.Starts("›", "■", "  Worked for")(row) })+1:]
	if spinner().MatchString(s.Title) || strings.Contains(scrape.Prose(footer), "esc to interrupt") ||
		slices.ContainsFunc(turn, statusLine().MatchString) {
		r.State = programs.Active
		return r
	}
	if at := scrape.Last(above, scrape.Starts("›", "•", "■")); at >= 0 {
		if notice, ok := strings.CutPrefix(scrape.Paragraph(above[at:]), "■ "); ok {
			e := failure.Read(notice, time.Now())
			if strings.HasPrefix(notice, "Conversation interrupted") {
				e = programs.Event{Kind: programs.Interrupted}
			}
			r.Ending = &e
		}
	}
	return r
}

// findBox finds the rows of the input box. It has a rule above and below or,
// where the terminal tells its colours, a shaded blank row.
func findBox(rows []string) (top, end int, ok bool) {
	top = scrape.Last(rows, func(row string) bool { return scrape.Flush(row) && !scrape.Ruled(row) })
	if top < 1 || !scrape.Starts("›", "!", "»")(rows[top]) {
		return 0, 0, false
	}
	if end = scrape.Last(rows, scrape.Ruled); end > top && scrape.Ruled(rows[top-1]) {
		return top, end, true
	}
	end = scrape.Last(rows, scrape.Blank)
	return top, end, end > top && scrape.Blank(rows[top-1]) && len(rows)-end <= 3 && footerLine().MatchString(rows[end+1])
}

func readDialog(rows []string, title string) *screen.Dialog {
	bottom := rows[max(0, len(rows)-5):]
	switch {
	case len(rows) > 0 && strings.HasPrefix(strings.TrimSpace(rows[len(rows)-1]), "Browsing transcript"):
		return scrape.Blocked(screen.Menu, "Browsing transcript")
	case slices.ContainsFunc(bottom, scrape.Holds("conversation is open in another app")) && strings.Contains(rows[len(rows)-1], "retry"):
		return scrape.Blocked(screen.Wall, "This conversation is open in another app")
	}
	m, ok := scrape.Numbered(rows)
	if !ok || m.Selected < 0 || !scrape.Hinted(rows[m.End:]) || len(rows)-m.End > 6 || slices.ContainsFunc(rows[m.End:], scrape.Flush) {
		if alertTitle().MatchString(title) {
			return scrape.Blocked(screen.Menu, "Action required")
		}
		return nil
	}
	// The dialog starts below the last message.
	start := scrape.Last(rows[:m.Top], scrape.Flush) + 1
	rows, m.Top = rows[start:], m.Top-start
	above := rows[:m.Top]
	if at := scrape.Last(above, questionHeading().MatchString); at >= 0 {
		d := m.Dialog(screen.Question, rows)
		d.Question = scrape.Prose(above[at+1:])
		for i, option := range d.Options {
			d.Options[i], _, _ = strings.Cut(option, "  ") // a description follows
		}
		return d
	}
	if at := scrape.Last(above, permissionQuestion().MatchString); at >= 0 && programs.Agrees().MatchString(m.Options[0]) {
		d := m.Dialog(screen.Permission, rows)
		d.Question = strings.TrimSpace(above[at])
		readDetail(d, scrape.Content(above[at+1:]))
		// With two such rows, one is part of a command or a message.
		d.Partial = d.Partial || slices.IndexFunc(above, permissionQuestion().MatchString) != at
		return d
	}
	// On these a digit may or may not confirm.
	m.Input = screen.Arrows
	if wallText().MatchString(scrape.Prose(rows)) {
		return m.Wall(screen.Wall, rows)
	}
	return m.Wall(screen.Menu, rows)
}

// readDetail reads a command or an edit's files. Nothing shows how wide the
// dialog is, so what takes two rows may be a wrapped line.
func readDetail(d *screen.Dialog, rows []string) {
	d.Detail = scrape.Prose(rows)
	if at := slices.IndexFunc(rows, scrape.Starts("  $ ")); at >= 0 && strings.Contains(d.Question, "command") {
		var lines []string
		for _, row := range rows[at:] {
			lines = append(lines, strings.TrimPrefix(row, "  "))
		}
		d.Subject, d.Partial = screen.Command, len(lines) > 1
		d.Detail = strings.Join(slices.DeleteFunc(lines, hiddenLines().MatchString), "\n")[len("$ "):]
	} else if at := slices.IndexFunc(rows, scrape.Starts("  Destination: ")); at >= 0 {
		d.Subject, d.Detail, d.Partial = screen.Files, strings.TrimPrefix(rows[at], "  Destination: "), at != len(rows)-1
	}
}

// ShownCompaction stands in for a transcript that has not been found.
func (Program) ShownCompaction(rows []string) programs.Event {
	if at := scrape.Last(rows, scrape.Starts("•")); at >= 0 && strings.HasPrefix(rows[at], "• Context compacted") {
		return programs.Event{Kind: programs.Compacted}
	}
	return programs.Event{}
}
