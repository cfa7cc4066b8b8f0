package gemini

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
	marker      = lazy.Regexp(`^ ([>!*])(?: |$)`)
	placeholder = lazy.Regexp(`^ . {2,3}(?:Type your (?:message|shell command)|Press 'i' for INSERT|Press 'Esc' for NORMAL)`)
	footerLine  = lazy.Regexp(`^ \S.*(?:\(/directory\)|sandbox|/model)`)
	hiddenLines = lazy.Regexp(`^\.\.\. (?:first|last) \d+ lines? hidden`)
	editHeading = lazy.Regexp(`^\? (?:WriteFile +Writing to (.+)|Edit +([^:]+):.*)$`)
	wallText    = lazy.Regexp(`(?i)trust the files|authenticate|API key|Get started|terms of service|update`)
)

func (Program) Read(s screen.Screen) programs.Reading {
	rows := scrape.Content(s.Lines)
	// Past prompts have the same marker, but no rule and mode line above them.
	rule := scrape.Last(rows, scrape.Starts("────"))
	top := rule + 1 + slices.IndexFunc(rows[rule+1:], marker().MatchString)
	if rule < 0 || top == rule || top > rule+5 || slices.ContainsFunc(rows[top:], scrape.Starts("╭", "│", "╰", " ╰", "✦")) {
		return scrape.Waiting(readDialog(rows, s.Title))
	}
	var draft string
	if !placeholder().MatchString(rows[top]) {
		draft = readDraft(rows[top:])
	}
	r := scrape.InputBox(draft, rows[top][1] == '!')
	above := rows[:rule]
	unscrolled := rule < len(s.Lines)/2 || slices.ContainsFunc(above, scrape.Holds("Gemini CLI v")) // the banner comes after the box
	r.Bare = unscrolled && !slices.ContainsFunc(above, scrape.Starts("✦", " > "))
	if scrape.Starts("✦", "⏲")(s.Title) || slices.ContainsFunc(above[max(0, rule-2):], scrape.Holds("(esc to cancel, ")) {
		r.State = programs.Active
		return r
	}
	at := scrape.Last(above, func(row string) bool {
		return scrape.Starts("✦", "✕", "ℹ", " > ", "╰")(row) && !strings.HasPrefix(row, "ℹ This request failed")
	})
	switch {
	case at < 0:
	case strings.HasPrefix(above[at], "ℹ Request cancelled"):
		r.Ending = &programs.Event{Kind: programs.Interrupted}
	case strings.HasPrefix(above[at], "ℹ "+looped):
		r.Ending = &programs.Event{Kind: programs.Failed, Text: looped, Cause: programs.Passing}
	case strings.HasPrefix(above[at], "✕ "):
		r.Ending = new(failure.Read(strings.TrimPrefix(scrape.Paragraph(above[at:]), "✕ "), time.Now()))
	}
	return r
}

func readDraft(rows []string) string {
	var lines []string
	for i, row := range rows {
		if i > 0 && !scrape.Blank(row) && scrape.Indent(row) < 3 || i > 0 && footerLine().MatchString(row) {
			break
		}
		lines = append(lines, row[min(3, len(row)):])
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// readDialog reads the frame at the bottom of a screen that has no input box.
func readDialog(rows []string, title string) *screen.Dialog {
	var m scrape.Menu
	var inner []string
	ok := len(rows) > 0 && scrape.Starts("╰", " ╰")(rows[len(rows)-1])
	if ok {
		for _, row := range rows[scrape.Last(rows, scrape.Starts("╭", " ╭"))+1 : len(rows)-1] {
			inner = append(inner, scrape.Unframe(row))
		}
		m, ok = scrape.Numbered(inner)
	}
	if !ok || m.Selected < 0 {
		switch {
		case strings.HasPrefix(title, "✋") && slices.ContainsFunc(inner, scrape.Starts("Answer Questions")):
			return scrape.Blocked(screen.Question, scrape.Prose(inner[1:]))
		case strings.HasPrefix(title, "✋"):
			return scrape.Blocked(screen.Menu, "Action required")
		case scrape.Hinted(inner) && wallText().MatchString(scrape.Prose(inner)):
			return scrape.Blocked(screen.Wall, scrape.Prose(inner))
		case scrape.Hinted(inner[max(0, len(inner)-3):]):
			return scrape.Blocked(screen.Menu, scrape.Prose(inner))
		}
		return nil
	}
	switch above := inner[:m.Top]; {
	case slices.ContainsFunc(above, scrape.Starts("Answer Questions")):
		return m.Dialog(screen.Question, inner)
	case m.Options[0] == "Allow once":
		d := m.Dialog(screen.Permission, inner)
		readDetail(d, above)
		return d
	case wallText().MatchString(scrape.Prose(above)):
		return m.Wall(screen.Wall, inner)
	}
	return m.Wall(screen.Menu, inner)
}

// readDetail reads a command from its inner frame, or a file's name from the heading.
func readDetail(d *screen.Dialog, rows []string) {
	top, end := scrape.Last(rows, scrape.Starts("╭")), scrape.Last(rows, scrape.Starts("╰"))
	d.Detail = scrape.Prose(rows)
	if end <= top || end == len(rows)-1 {
		return
	}
	d.Question = strings.TrimSpace(rows[end+1])
	if top > 0 && d.Question == "Apply this change?" {
		d.Subject, d.Detail = screen.Files, scrape.Prose(rows[:top])
		if m := editHeading().FindStringSubmatch(d.Detail); m != nil {
			d.Detail = m[1] + m[2]
			d.Partial = top > 1 || strings.Contains(d.Detail, "…") || strings.Contains(d.Detail, "...")
		}
		return
	}
	if !strings.HasPrefix(d.Question, "Allow execution of") || top > 0 && !strings.HasPrefix(rows[0], "? Shell") {
		return
	}
	var lines []string
	for _, row := range rows[top+1 : end] {
		lines = append(lines, scrape.Unframe(row))
	}
	d.Partial = top < 1 || slices.ContainsFunc(lines, hiddenLines().MatchString) || scrape.MayWrap(lines, utf8.RuneCountInString(rows[end])-4)
	d.Subject, d.Detail = screen.Command, strings.Join(slices.DeleteFunc(lines, hiddenLines().MatchString), "\n")
}

// shownCompaction reads the notice under the latest prompt, if that is /compress.
func shownCompaction(rows []string) programs.Event {
	rows = rows[:max(0, scrape.Last(rows, scrape.Starts("────")))]
	at := scrape.Last(rows, scrape.Starts(" > "))
	if at < 0 || strings.TrimSpace(rows[at]) != "> /compress" {
		return programs.Event{}
	}
	rows = rows[at+1:]
	notice := slices.IndexFunc(rows, scrape.Starts("✦", "✕"))
	switch {
	case slices.ContainsFunc(rows, scrape.Holds("Chat history compressed")):
		return programs.Event{Kind: programs.Compacted}
	case slices.ContainsFunc(rows, scrape.Holds("Compressing chat history")):
		return programs.Event{Kind: programs.Working}
	case notice >= 0:
		return programs.Event{Kind: programs.Failed, Text: strings.TrimLeft(scrape.Paragraph(rows[notice:]), "✦✕ ")}
	}
	return programs.Event{}
}

// JudgeCompaction goes by the screen, since the transcript has the same record whatever the outcome.
func (Program) JudgeCompaction(rows []string, told programs.Event) (programs.Event, bool) {
	shown := shownCompaction(rows)
	return shown, shown.Kind != "" || told.Kind == programs.Compacted
}
