package program

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	claudeGhost   = lazy(`^(?:Send a message to try again|Once fixed, send a message|Press up to edit queued messages|Try ".*")$`)
	claudeSpinner = lazy(`^[^\pL\pN●❯∷▎⏺] (?:\S[^…]*…(?: \(.*|$)|Waiting for \d|.*\b[Rr]etrying\b)`)
	claudeNotice  = lazy(`^(?:∷| +⎿)[ \x{a0}]+((?:Interrupted ·|(?:User r|R)ejected (?:write|update|edit)|API Error|Not logged in|Please run /login|Invalid API key|Credit balance|` +
		`Prompt is too long|Request timed out|You.(?:ve hit|re out of)|.*limit reached).*)`)
	claudeWall   = lazy(`(?i)trust|API key|MCP servers? found|login method|text style|bypass permissions|external .*imports|terms|update`)
	claudePermit = lazy(`^(?:Do you want to|Would you like to proceed)`)
	claudeHidden = lazy(`[↑↓] \d+ more lines?|… \+\d+ lines?`)
)

func (claude) Read(s screen.Screen) Reading {
	rows := content(withoutSidebar(s.Lines))
	// The input box is between two rules, and all that is under it is indented.
	end := last(rows, flush)
	top := last(rows[:max(end, 0)], ruled) + 1
	if top == 0 || top == end || !ruled(rows[end]) || !starts("❯", "!")(rows[top]) {
		return waiting(claudeDialog(rows))
	}
	above, footer := rows[:top-1], prose(rows[end+1:])
	r := inputBox(typed(s, top, end, claudeGhost()), rows[top][0] == '!')
	if strings.Contains(footer, "enter to return") || strings.HasSuffix(s.Title, "· claude agents") {
		return waiting(blocked(screen.Menu, "Claude Code shows its list of agents"))
	}
	newest := above[max(0, last(above, flush)):]
	if at := last(newest, holds("Send or clear your message to answer")); at >= 0 {
		if d := claudeDialog(above[:len(above)-len(newest)+at]); d != nil {
			d.Input = screen.Blocked // keys go to the draft
			return Reading{State: Waiting, Dialog: d, Draft: r.Draft}
		}
	}
	// A queued message stands below the spinner.
	status := last(above, func(row string) bool { return flush(row) && !strings.HasPrefix(row, "❯") })
	switch {
	case strings.Contains(footer, "esc to interrupt"), status >= 0 && claudeSpinner().MatchString(above[status]):
		r.State = Active
	case len(newest) > 0:
		r.Ending = claudeEnding(newest)
		if r.Ending == nil && r.Draft != "" && starts("●", "⏺")(newest[0]) {
			r.State = Unknown // a draft hides the footer's hint, and streaming text has no spinner
		}
	}
	return r
}

// claudeEnding reads the notice that ends the newest message.
func claudeEnding(rows []string) *Event {
	at := last(rows, func(row string) bool { return starts("∷", "⎿")(strings.TrimSpace(row)) })
	if at < 0 {
		return nil
	}
	m := claudeNotice().FindStringSubmatch(rows[at])
	if m == nil {
		return nil
	}
	if starts("Interrupted", "Rejected", "User rejected")(m[1]) {
		return &Event{Kind: Interrupted}
	}
	e := failure(paragraph(append([]string{m[1]}, rows[at+1:]...)), time.Now())
	return &e
}

// claudeDialog reads the panel that takes the input box's place: a rule, unless
// it has scrolled away, and then only indented rows.
func claudeDialog(rows []string) *screen.Dialog {
	if at := last(rows, starts("Select with numbers [")); at >= 0 && at >= len(rows)-3 {
		return claudeSpoken(rows[:at])
	}
	message := last(rows, func(row string) bool { return flush(row) && !ruled(row) })
	rows = rows[message+1:]
	rule := slices.IndexFunc(rows, ruled)
	if rule < 0 && (message >= 0 || !hinted(rows[max(0, len(rows)-2):])) {
		return nil
	}
	if rule >= 0 && !strings.HasPrefix(rows[rule], "╌") {
		rows = rows[rule+1:]
	}
	m, ok := numbered(rows)
	if p, found := pointed(rows); found && (!ok || m.selected < 0) {
		m, ok = p, true
	}
	if !ok {
		if !hinted(rows[max(0, len(rows)-2):]) {
			return nil
		}
		return blocked(screen.Menu, paragraph(rows))
	}
	title, d := prose(rows[:m.top]), m.dialog(screen.Menu, rows)
	switch {
	case strings.HasPrefix(title, "Ask ") || slices.ContainsFunc(m.options, ownWords().MatchString):
		d.Kind = screen.Question
	case m.input == screen.Digit && claudePermit().MatchString(d.Question) && agrees().MatchString(m.options[0]):
		d = m.dialog(screen.Permission, rows)
		claudeDetail(d, rows, m.top)
	case claudeWall().MatchString(title) && !strings.HasPrefix(title, "Rewind"):
		d = m.wall(screen.Wall, rows)
	default:
		d = m.wall(screen.Menu, rows)
	}
	return d
}

// claudeDetail reads a command from between its dashed rules, or a file's name
// from above them.
func claudeDetail(d *screen.Dialog, rows []string, options int) {
	dashed := starts("╌")
	end := last(rows[:options], dashed)
	if end < 0 {
		d.Detail = prose(rows[:options])
		return
	}
	top, width := last(rows[:end], dashed), utf8.RuneCountInString(rows[end])
	header := strings.TrimSpace(rows[0])
	if top >= 2 && strings.HasSuffix(header, " file") {
		d.Subject, d.Detail = screen.Files, prose(rows[1:top])
		d.Partial = len(content(rows[1:top])) != 1 || strings.Contains(d.Detail, "…")
		return
	}
	var lines []string
	for _, row := range rows[top+1 : end] {
		lines = append(lines, strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(row, " "), "│"), " "))
	}
	d.Detail = strings.Join(lines, "\n")
	if top < 0 || strings.HasPrefix(header, "Bash command") {
		d.Subject = screen.Command
		d.Partial = top < 0 || slices.ContainsFunc(rows, claudeHidden().MatchString) || mayWrap(lines, width-3)
	}
}

// claudeSpoken reads a dialog in screen reader mode, which has no panel.
func claudeSpoken(rows []string) *screen.Dialog {
	m, ok := numbered(rows)
	if !ok {
		return nil
	}
	m.input = screen.DigitEnter
	d := m.dialog(screen.Menu, rows)
	if m.top > 0 {
		d.Question = rows[m.top-1]
	}
	if at := last(rows[:m.top], starts("Permission Required")); at >= 0 {
		d.Kind, d.Detail, d.Partial = screen.Permission, prose(rows[at:m.top]), true
	}
	return d
}

// compaction reads a refusal under the command.
func (claude) compaction(rows []string) Event {
	rows = rows[last(rows, starts("❯ /compact"))+1:]
	if len(rows) > 0 && strings.Contains(rows[0], "⎿") && !strings.Contains(rows[0], "Compacted") {
		return Event{Kind: Failed, Text: strings.TrimSpace(strings.ReplaceAll(rows[0], "⎿", ""))}
	}
	return Event{}
}
