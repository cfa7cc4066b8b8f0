package opencode

import (
	"slices"
	"strconv"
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
	boxEdge     = lazy.Regexp(`^ *╹▀*`)
	placeholder = lazy.Regexp(`^(?:Ask anything|Run a command)(?:…|\.\.\.)(?: ".*)?$`)
	busy        = lazy.Regexp(`[⬝■]{4}|esc (?:again to )?interrupt|\[retrying`)
	buttonRow   = lazy.Regexp(`^ *(Allow once +Allow always +Reject|Confirm +Cancel)\b`)
	modal       = lazy.Regexp(`(\S+(?: \S+)*) {20,}esc(?: {2,}|$)`)
	duration    = lazy.Regexp(`· (?:[\d.]+(?:ms|s|m|h) ?)+(?: {2}|$)`)
	diffLine    = lazy.Regexp(`^ *\d+ `)
	gap         = lazy.Regexp(` {2,}`)
)

func (Program) Read(s screen.Screen) programs.Reading {
	rows := scrape.Content(s.Lines)
	edge := scrape.Last(rows, boxEdge().MatchString)
	if edge < 0 {
		return scrape.Waiting(readDialog(s, rows))
	}
	// A modal leaves the box drawn behind it.
	if at := slices.IndexFunc(rows[:edge], modal().MatchString); at >= 0 {
		return scrape.Waiting(scrape.Blocked(screen.Menu, modal().FindStringSubmatch(rows[at])[1]))
	}
	width := utf8.RuneCountInString(boxEdge().FindString(rows[edge]))
	top, box := lastPanel(clipped(rows[:edge], width))
	if len(box) < 2 {
		return programs.Reading{}
	}
	// The box's last row names the agent and the model.
	mode := box[len(box)-1]
	draft := strings.TrimSpace(strings.Join(box[:len(box)-1], "\n"))
	if placeholder().MatchString(draft) {
		draft = ""
	}
	r := scrape.InputBox(draft, strings.HasPrefix(mode, "Shell"))
	if busy().MatchString(scrape.Prose(rows[edge+1:])) {
		r.State = programs.Active
	} else {
		r.Ending = readEnding(clipped(rows[:top], width))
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

// lastPanel gives the last run of rows with a bar on their left, and where
// it starts.
func lastPanel(rows []string) (top int, text []string) {
	barred := func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "┃") }
	top = scrape.Last(rows, func(row string) bool { return !barred(row) }) + 1
	for _, row := range rows[top:] {
		_, row, _ = strings.Cut(row, "┃")
		text = append(text, strings.TrimRight(strings.TrimPrefix(row, "  "), " "))
	}
	return top, text
}

// readEnding reads the line that closes a message. It has a duration only
// after a reply, and an error stands above it in a panel with no mark of its own.
func readEnding(rows []string) *programs.Event {
	at := scrape.Last(rows, scrape.Starts("     ▣ "))
	if at < 0 || slices.ContainsFunc(rows[at:], scrape.Starts("  ┃")) {
		return nil
	}
	if strings.Contains(rows[at], "· interrupted") {
		return &programs.Event{Kind: programs.Interrupted}
	}
	if duration().MatchString(rows[at]) {
		return nil
	}
	// A panel right after the prompt's is an error; one after other text may be a tool's output.
	top, panel := lastPanel(scrape.Content(rows[:at]))
	if _, prompt := lastPanel(scrape.Content(rows[:top])); len(panel) == 0 || len(prompt) == 0 || scrape.Starts("$", "#")(scrape.Prose(panel)) {
		return nil
	}
	return new(failure.Read(scrape.Prose(panel), time.Now()))
}

func readDialog(s screen.Screen, rows []string) *screen.Dialog {
	end := scrape.Last(rows, scrape.Starts("  ┃")) + 1
	if end == 0 || end < len(rows)-2 {
		return nil
	}
	// The panel ends where the buttons' key hints do.
	width := 0
	if at := scrape.Last(rows[:end], scrape.Holds("enter confirm")); at >= 0 && strings.Contains(rows[at], "⇆") {
		hints, _, _ := strings.Cut(rows[at], "enter confirm")
		width = utf8.RuneCountInString(hints + "enter confirm   ")
	}
	top, panel := lastPanel(clipped(rows[:end], width))
	if at := scrape.Last(panel, buttonRow().MatchString); at >= 0 && strings.HasPrefix(scrape.Prose(panel), "△") {
		d := &screen.Dialog{Kind: screen.Permission, Input: screen.Buttons, Partial: true}
		d.Options = gap().Split(buttonRow().FindStringSubmatch(panel[at])[1], -1)
		d.Selected = highlighted(s, top+at, d.Options)
		readDetail(d, scrape.Content(panel[:at]))
		return d
	}
	if !slices.ContainsFunc(panel[max(0, len(panel)-3):], scrape.Holds("esc dismiss")) {
		return nil
	}
	for i, row := range panel {
		panel[i], _, _ = strings.Cut(row, "        ") // a sidebar may follow
	}
	m, ok := scrape.Numbered(panel)
	if !ok {
		return scrape.Blocked(screen.Question, scrape.Prose(panel))
	}
	return m.Dialog(screen.Question, panel)
}

// highlighted gives the button whose background is not the row's, or -1.
func highlighted(s screen.Screen, row int, buttons []string) int {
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
	backCode, _ := strconv.Atoi(back)
	foreCode, _ := strconv.Atoi(fore)
	return backCode == foreCode+10
}

// readDetail reads a command or a file's name. A long command is cut with
// no mark, so only one that takes a single row is known whole.
func readDetail(d *screen.Dialog, rows []string) {
	rows = slices.DeleteFunc(slices.Clone(rows), scrape.Blank)
	if len(rows) == 0 {
		return
	}
	d.Question, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimSpace(rows[0]), "△ "), "   ")
	d.Detail = scrape.Prose(rows[1:])
	if len(rows) < 3 {
		return
	}
	if file, ok := strings.CutPrefix(rows[1], "  → Edit "); ok {
		d.Subject, d.Detail = screen.Files, file
		d.Partial = strings.ContainsAny(file, ",…") || !diffLine().MatchString(rows[2])
	} else if command, ok := strings.CutPrefix(strings.Join(rows[2:], "\n"), "$ "); ok && strings.HasPrefix(rows[1], "  # ") {
		d.Subject, d.Detail = screen.Command, command
		d.Partial = len(rows) > 3 || strings.Contains(command, "   ")
	}
}

var compacted = lazy.Regexp(`▣ +Compaction · .* · [\d.]+(?:ms|s|m)`)

// ShownCompaction is all that tells of one without the plugin.
func (Program) ShownCompaction(rows []string) programs.Event {
	if at := scrape.Last(rows, scrape.Holds("▣")); at >= 0 && compacted().MatchString(rows[at]) {
		return programs.Event{Kind: programs.Compacted}
	}
	return programs.Event{}
}
