package copilot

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
	busyFooter   = lazy.Regexp(`^ [○◎◉●] `)
	place        = lazy.Regexp(`^ [~/…]`) // the working directory, above the input box unless a list of commands covers it
	usageHint    = lazy.Regexp(`^(/[\w-]+) \[[^\]]*\]$`)
	apiError     = lazy.Regexp(`^ ✗ (\d{3} .*)`)
	editQuestion = lazy.Regexp(`^Do you want to (?:create|edit|update|delete) (.+)\?$`)
	noGhost      = lazy.Regexp(`^$`)
)

func (Program) Read(s screen.Screen) programs.Reading {
	rows := slices.Clone(scrape.Content(s.Lines))
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ┃") // the scroll bar
	}
	if d := readForm(rows); d != nil {
		return scrape.Waiting(d)
	}
	end := scrape.Last(rows, scrape.Ruled)
	top := scrape.Last(rows[:max(end, 0)], scrape.Ruled) + 1
	if top < 2 || top >= end || end == len(rows)-1 || slices.ContainsFunc(rows[end+1:], scrape.Flush) ||
		!scrape.Starts("❯", "!")(rows[top]) ||
		!strings.HasPrefix(rows[top], "❯ /") && !slices.ContainsFunc(rows[max(0, top-3):top], place().MatchString) {
		return scrape.Waiting(readDialog(rows))
	}
	r := scrape.InputBox(scrape.Typed(s, top, end, noGhost()), rows[top][0] == '!')
	r.Draft = usageHint().ReplaceAllString(r.Draft, "$1")
	above, footer := rows[:top-1], rows[end+1]
	switch last := scrape.Last(above, scrape.Starts(" ❯", " ●", " ✗", " $", " ○")); {
	case busyFooter().MatchString(footer) && strings.Contains(footer, " Loading"):
		return programs.Reading{Draft: r.Draft}
	case busyFooter().MatchString(footer), strings.HasPrefix(footer, " esc again to interrupt"), slices.ContainsFunc(above[max(0, len(above)-4):], compacting().MatchString):
		r.State = programs.Active
	case last < 0, r.Draft != "": // a prompt that was taken back leaves an earlier turn's notice last
	case strings.HasPrefix(above[last], " ● Operation cancelled by user"):
		r.Ending = &programs.Event{Kind: programs.Interrupted}
	case apiError().MatchString(above[last]):
		r.Ending = new(failure.Read("HTTP "+apiError().FindStringSubmatch(above[last])[1], time.Now()))
	}
	return r
}

var compacting = lazy.Regexp(`^[○◎◉●] Compacting`)

// readForm reads a question, which stands between two rules. A field for an answer in words may follow.
func readForm(rows []string) *screen.Dialog {
	top := scrape.Last(rows, scrape.Starts(" Copilot needs information"))
	if top < 1 || !scrape.Ruled(rows[top-1]) {
		return nil
	}
	form := rows[top+1:]
	if end := slices.IndexFunc(form, scrape.Ruled); end >= 0 {
		form = form[:end]
	}
	question := scrape.Paragraph(form[max(0, slices.IndexFunc(form, func(row string) bool { return !scrape.Blank(row) })):])
	m, ok := scrape.Pointed(form)
	if !ok || len(m.Options) < 2 {
		return scrape.Blocked(screen.Question, question)
	}
	d := m.Dialog(screen.Question, form)
	d.Question = question
	return d
}

// readDialog reads the frame at the bottom of the screen.
func readDialog(rows []string) *screen.Dialog {
	if len(rows) == 0 || !strings.HasPrefix(rows[len(rows)-1], "╰") {
		return nil
	}
	rows = slices.Clone(rows[scrape.Last(rows, scrape.Starts("╭"))+1:])
	var field []string // what the frame inside it holds
	for i, row := range rows {
		if rows[i] = scrape.Unframe(row); strings.HasPrefix(rows[i], "│") {
			field = append(field, scrape.Unframe(rows[i]))
		}
	}
	m, ok := scrape.Numbered(rows)
	if !ok || m.Selected < 0 || !slices.ContainsFunc(rows[m.End:], scrape.Holds("↑/↓ to navigate · enter to select")) {
		return nil
	}
	d := m.Dialog(screen.Permission, rows)
	switch file := editQuestion().FindStringSubmatch(d.Question); {
	case d.Question == "Do you trust the files in this folder?":
		d = m.Dialog(screen.Wall, rows)
		d.Detail = strings.Join(field, "")
		if d.Options[0] == "Yes" { // in the words by which programs.Option knows it
			d.Options[0] = "Yes, I trust this folder"
		}
	case !programs.Agrees().MatchString(m.Options[0]):
		return m.Wall(screen.Menu, rows)
	case d.Question == "Do you want to run this command?":
		d.Subject, d.Detail, d.Partial = screen.Command, strings.Join(field, "\n"), len(field) != 1
	case file != nil:
		d.Subject, d.Detail = screen.Files, file[1]
	default:
		d.Detail = scrape.Prose(field)
	}
	return d
}
