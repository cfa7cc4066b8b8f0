package claude

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/screen"
)

var (
	placeholder = lazy.Regexp(`^(?:Send a message to try again|Once fixed, send a message|Press up to edit queued messages|Try ".*")$`)
	spinner     = lazy.Regexp(`^[^\pL\pN●❯∷▎⏺] (?:\S[^…]*…(?: \(.*|$)|Waiting for \d|.*\b[Rr]etrying\b)`)
	notice      = lazy.Regexp(`^(?:∷| +⎿)[ \x{a0}]+((?:Interrupted ·|(?:User r|R)ejected (?:write|update|edit)|API Error|Not logged in|Please run /login|Invalid API key|Credit balance|` +
		`Prompt is too long|Request timed out|You.(?:ve hit|re out of)|.*limit reached).*)`)
	wallTitle          = lazy.Regexp(`(?i)trust|API key|MCP servers? found|login method|text style|bypass permissions|external .*imports|terms|update`)
	permissionQuestion = lazy.Regexp(`^(?:Do you want to|Would you like to proceed)`)
	hiddenLines        = lazy.Regexp(`[↑↓] \d+ more lines?|… \+\d+ lines?`)
)

func (Program) Read(s screen.Screen) programs.Reading {
	rows := scrape.Content(withoutSidebar(s.Lines))
	// The input box is between two rules, and all that is under it is indented.
	end := scrape.Last(rows, scrape.Flush)
	top := scrape.Last(rows[:max(end, 0)], scrape.Ruled) + 1
	if top == 0 || top == end || !scrape.Ruled(rows[end]) || !scrape.Starts("❯", "!")(rows[top]) {
		return scrape.Waiting(readDialog(rows))
	}
	above, footer := rows[:top-1], scrape.Prose(rows[end+1:])
	r := scrape.InputBox(scrape.Typed(s, top, end, placeholder()), rows[top][0] == '!')
	if strings.Contains(footer, "enter to return") || strings.HasSuffix(s.Title, "· claude agents") {
		return scrape.Waiting(scrape.Blocked(screen.Menu, "Claude Code shows its list of agents"))
	}
	newest := above[max(0, scrape.Last(above, scrape.Flush)):]
	if at := scrape.Last(newest, scrape.Holds("Send or clear your message to answer")); at >= 0 {
		if d := readDialog(above[:len(above)-len(newest)+at]); d != nil {
			d.Input = screen.Blocked // keys go to the draft
			return programs.Reading{State: programs.Waiting, Dialog: d, Draft: r.Draft}
		}
	}
	// A queued message stands below the spinner.
	status := scrape.Last(above, func(row string) bool { return scrape.Flush(row) && !strings.HasPrefix(row, "❯") })
	switch {
	case strings.Contains(footer, "esc to interrupt"), status >= 0 && spinner().MatchString(above[status]):
		r.State = programs.Active
	case len(newest) > 0:
		r.Ending = readEnding(newest)
		if r.Ending == nil && r.Draft != "" && scrape.Starts("●", "⏺")(newest[0]) {
			r.State = programs.Unknown // a draft hides the footer's hint, and streaming text has no spinner
		}
	}
	return r
}

// readEnding reads the notice that ends the newest message.
func readEnding(rows []string) *programs.Event {
	at := scrape.Last(rows, func(row string) bool { return scrape.Starts("∷", "⎿")(strings.TrimSpace(row)) })
	if at < 0 {
		return nil
	}
	m := notice().FindStringSubmatch(rows[at])
	if m == nil {
		return nil
	}
	if scrape.Starts("Interrupted", "Rejected", "User rejected")(m[1]) {
		return &programs.Event{Kind: programs.Interrupted}
	}
	e := failure.Read(scrape.Paragraph(append([]string{m[1]}, rows[at+1:]...)), time.Now())
	return &e
}

// readDialog reads the panel that takes the input box's place: a rule, unless
// it has scrolled away, and then only indented rows.
func readDialog(rows []string) *screen.Dialog {
	if at := scrape.Last(rows, scrape.Starts("Select with numbers [")); at >= 0 && at >= len(rows)-3 {
		return screenReaderDialog(rows[:at])
	}
	message := scrape.Last(rows, func(row string) bool { return scrape.Flush(row) && !scrape.Ruled(row) })
	rows = rows[message+1:]
	rule := slices.IndexFunc(rows, scrape.Ruled)
	if rule < 0 && (message >= 0 || !scrape.Hinted(rows[max(0, len(rows)-2):])) {
		return nil
	}
	if rule >= 0 && !strings.HasPrefix(rows[rule], "╌") {
		rows = rows[rule+1:]
	}
	m, ok := scrape.Numbered(rows)
	if p, found := scrape.Pointed(rows); found && (!ok || m.Selected < 0) {
		m, ok = p, true
	}
	if !ok {
		if !scrape.Hinted(rows[max(0, len(rows)-2):]) {
			return nil
		}
		return scrape.Blocked(screen.Menu, scrape.Paragraph(rows))
	}
	title, d := scrape.Prose(rows[:m.Top]), m.Dialog(screen.Menu, rows)
	switch {
	case strings.HasPrefix(title, "Ask ") || slices.ContainsFunc(m.Options, programs.OwnWords().MatchString):
		d.Kind = screen.Question
	case m.Input == screen.Digit && permissionQuestion().MatchString(d.Question) && programs.Agrees().MatchString(m.Options[0]):
		d = m.Dialog(screen.Permission, rows)
		readDetail(d, rows, m.Top)
	case wallTitle().MatchString(title) && !strings.HasPrefix(title, "Rewind"):
		d = m.Wall(screen.Wall, rows)
	default:
		d = m.Wall(screen.Menu, rows)
	}
	return d
}

// readDetail reads a command from between its dashed rules, or a file's name
// from above them.
func readDetail(d *screen.Dialog, rows []string, options int) {
	dashed := scrape.Starts("╌")
	end := scrape.Last(rows[:options], dashed)
	if end < 0 {
		d.Detail = scrape.Prose(rows[:options])
		return
	}
	top, width := scrape.Last(rows[:end], dashed), utf8.RuneCountInString(rows[end])
	header := strings.TrimSpace(rows[0])
	if top >= 2 && strings.HasSuffix(header, " file") {
		d.Subject, d.Detail = screen.Files, scrape.Prose(rows[1:top])
		d.Partial = len(scrape.Content(rows[1:top])) != 1 || strings.Contains(d.Detail, "…")
		return
	}
	var lines []string
	for _, row := range rows[top+1 : end] {
		lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(row, " "), "│"), " "))
	}
	d.Detail = strings.Join(lines, "\n")
	if top < 0 || strings.HasPrefix(header, "Bash command") {
		d.Subject = screen.Command
		d.Partial = top < 0 || slices.ContainsFunc(rows, hiddenLines().MatchString) || scrape.MayWrap(lines, width-3)
	}
}

// screenReaderDialog reads a dialog in screen reader mode, which has no panel.
func screenReaderDialog(rows []string) *screen.Dialog {
	m, ok := scrape.Numbered(rows)
	if !ok {
		return nil
	}
	m.Input = screen.DigitEnter
	d := m.Dialog(screen.Menu, rows)
	if m.Top > 0 {
		d.Question = rows[m.Top-1]
	}
	if at := scrape.Last(rows[:m.Top], scrape.Starts("Permission Required")); at >= 0 {
		d.Kind, d.Detail, d.Partial = screen.Permission, scrape.Prose(rows[at:m.Top]), true
	}
	return d
}

// ShownCompaction reads a refusal under the command.
func (Program) ShownCompaction(rows []string) programs.Event {
	rows = rows[scrape.Last(rows, scrape.Starts("❯ /compact"))+1:]
	if len(rows) > 0 && strings.Contains(rows[0], "⎿") && !strings.Contains(rows[0], "Compacted") {
		return programs.Event{Kind: programs.Failed, Text: strings.TrimSpace(strings.ReplaceAll(rows[0], "⎿", ""))}
	}
	return programs.Event{}
}
