package program

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	opencodeEdge    = lazy(`^ *╹▀*`)
	opencodeGhost   = lazy(`^(?:Ask anything|Run a command)(?:…|\.\.\.)(?: ".*)?$`)
	opencodeBusy    = lazy(`[⬝■]{4}|esc (?:again to )?interrupt|\[retrying`)
	opencodeButtons = lazy(`^ *(Allow once +Allow always +Reject|Confirm +Cancel)\b`)
	opencodeModal   = lazy(`(\S+(?: \S+)*) {20,}esc(?: {2,}|$)`)
	opencodeTook    = lazy(`· (?:[\d.]+(?:ms|s|m|h) ?)+(?: {2}|$)`)
	opencodeDiff    = lazy(`^ *\d+ `)
	opencodeGap     = lazy(` {2,}`)
)

func (opencode) Read(s screen.Screen) Reading {
	rows := content(s.Lines)
	edge := last(rows, opencodeEdge().MatchString)
	if edge < 0 {
		return waiting(opencodeDialog(s, rows))
	}
	// A modal leaves the box drawn behind it.
	if at := slices.IndexFunc(rows[:edge], opencodeModal().MatchString); at >= 0 {
		return waiting(blocked(screen.Menu, opencodeModal().FindStringSubmatch(rows[at])[1]))
	}
	width := utf8.RuneCountInString(opencodeEdge().FindString(rows[edge]))
	top, box := opencodePanel(clipped(rows[:edge], width))
	if len(box) < 2 {
		return Reading{}
	}
	// The box's last row names the agent and the model.
	mode := box[len(box)-1]
	draft := strings.TrimSpace(strings.Join(box[:len(box)-1], "\n"))
	if opencodeGhost().MatchString(draft) {
		draft = ""
	}
	r := inputBox(draft, strings.HasPrefix(mode, "Shell"))
	if opencodeBusy().MatchString(prose(rows[edge+1:])) {
		r.State = Active
	} else {
		r.Ending = opencodeEnding(clipped(rows[:top], width))
	}
	return r
}

// clipped cuts the sidebar from rows, if the width of what is left of it is known.
func clipped(rows []string, width int) []string {
	const narrowest = 20
	rows = slices.Clone(rows)
	for i, row := range rows {
		if runes := []rune(row); width >= narrowest && len(runes) > width {
			rows[i] = strings.TrimRight(string(runes[:width]), " ")
		}
	}
	return rows
}

// opencodePanel gives the last run of rows with a bar on their left, and where
// it starts.
func opencodePanel(rows []string) (top int, text []string) {
	barred := func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "┃") }
	top = last(rows, func(row string) bool { return !barred(row) }) + 1
	for _, row := range rows[top:] {
		_, row, _ = strings.Cut(row, "┃")
		text = append(text, strings.TrimRight(strings.TrimPrefix(row, "  "), " "))
	}
	return top, text
}

// opencodeEnding reads the line that closes a message. It has a duration only
// after a reply, and an error stands above it in a panel with no mark of its own.
func opencodeEnding(rows []string) *Event {
	at := last(rows, starts("     ▣ "))
	if at < 0 || slices.ContainsFunc(rows[at:], starts("  ┃")) {
		return nil
	}
	if strings.Contains(rows[at], "· interrupted") {
		return &Event{Kind: Interrupted}
	}
	if opencodeTook().MatchString(rows[at]) {
		return nil
	}
	// A panel right after the prompt's is an error; one after other text may be a tool's output.
	top, panel := opencodePanel(content(rows[:at]))
	if _, prompt := opencodePanel(content(rows[:top])); len(panel) == 0 || len(prompt) == 0 || starts("$", "#")(prose(panel)) {
		return nil
	}
	return new(failure(prose(panel), time.Now()))
}

func opencodeDialog(s screen.Screen, rows []string) *screen.Dialog {
	end := last(rows, starts("  ┃")) + 1
	if end == 0 || end < len(rows)-2 {
		return nil
	}
	// The panel ends where the buttons' key hints do.
	width := 0
	if at := last(rows[:end], holds("enter confirm")); at >= 0 && strings.Contains(rows[at], "⇆") {
		hints, _, _ := strings.Cut(rows[at], "enter confirm")
		width = utf8.RuneCountInString(hints + "enter confirm   ")
	}
	top, panel := opencodePanel(clipped(rows[:end], width))
	if at := last(panel, opencodeButtons().MatchString); at >= 0 && strings.HasPrefix(prose(panel), "△") {
		d := &screen.Dialog{Kind: screen.Permission, Input: screen.Buttons, Partial: true}
		d.Options = opencodeGap().Split(opencodeButtons().FindStringSubmatch(panel[at])[1], -1)
		d.Selected = opencodeHighlight(s, top+at, d.Options)
		opencodeDetail(d, content(panel[:at]))
		return d
	}
	if !slices.ContainsFunc(panel[max(0, len(panel)-3):], holds("esc dismiss")) {
		return nil
	}
	for i, row := range panel {
		panel[i], _, _ = strings.Cut(row, "        ") // a sidebar may follow
	}
	m, ok := numbered(panel)
	if !ok {
		return blocked(screen.Question, prose(panel))
	}
	return m.dialog(screen.Question, panel)
}

// opencodeHighlight gives the button whose background is not the row's, or -1.
func opencodeHighlight(s screen.Screen, row int, buttons []string) int {
	bar, _ := s.StyleOf(row, "┃")
	return slices.IndexFunc(buttons, func(button string) bool {
		style, _ := s.StyleOf(row, button)
		return style.Back != "" && sameColour(style.Back, bar.Fore)
	})
}

// sameColour compares a background's SGR parameters with a foreground's.
func sameColour(back, fore string) bool {
	if len(back) > 2 && len(fore) > 2 && fore[:2] == "38" {
		return back[2:] == fore[2:]
	}
	return number(back) == number(fore)+10
}

// opencodeDetail reads a command or a file's name. A long command is cut with
// no mark, so only one that takes a single row is known whole.
func opencodeDetail(d *screen.Dialog, rows []string) {
	rows = slices.DeleteFunc(slices.Clone(rows), blank)
	if len(rows) == 0 {
		return
	}
	d.Question, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(rows[0]), "△ "), "   ")
	d.Detail = prose(rows[1:])
	if len(rows) < 3 {
		return
	}
	if file, ok := strings.CutPrefix(rows[1], "  → Edit "); ok {
		d.Subject, d.Detail = screen.Files, file
		d.Partial = strings.ContainsAny(file, ",…") || !opencodeDiff().MatchString(rows[2])
	} else if command, ok := strings.CutPrefix(strings.Join(rows[2:], "\n"), "$ "); ok && strings.HasPrefix(rows[1], "  # ") {
		d.Subject, d.Detail = screen.Command, command
		d.Partial = len(rows) > 3 || strings.Contains(command, "   ")
	}
}

var opencodeCompacted = lazy(`▣ +Compaction · .* · [\d.]+(?:ms|s|m)`)

// compaction is all that tells of one without the plugin.
func (opencode) compaction(rows []string) Event {
	if at := last(rows, holds("▣")); at >= 0 && opencodeCompacted().MatchString(rows[at]) {
		return Event{Kind: Compacted}
	}
	return Event{}
}
