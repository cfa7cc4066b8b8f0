package program

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	geminiMarker = lazy(`^ ([>!*])(?: |$)`)
	geminiGhost  = lazy(`^ . {2,3}(?:Type your (?:message|shell command)|Press 'i' for INSERT|Press 'Esc' for NORMAL)`)
	geminiFooter = lazy(`^ \S.*(?:\(/directory\)|sandbox|/model)`)
	geminiHidden = lazy(`^\.\.\. (?:first|last) \d+ lines? hidden`)
	geminiEdit   = lazy(`^\? (?:WriteFile +Writing to (.+)|Edit +([^:]+):.*)$`)
	geminiWall   = lazy(`(?i)trust the files|authenticate|API key|Get started|terms of service|update`)
)

func (gemini) Read(s screen.Screen) Reading {
	rows := content(s.Lines)
	// Past prompts have the same marker, but no rule and mode line above them.
	rule := last(rows, starts("────"))
	top := rule + 1 + slices.IndexFunc(rows[rule+1:], geminiMarker().MatchString)
	if rule < 0 || top == rule || top > rule+5 || slices.ContainsFunc(rows[top:], starts("╭", "│", "╰", " ╰", "✦")) {
		return waiting(geminiDialog(rows, s.Title))
	}
	var draft string
	if !geminiGhost().MatchString(rows[top]) {
		draft = geminiDraft(rows[top:])
	}
	r := inputBox(draft, rows[top][1] == '!')
	above := rows[:rule]
	if starts("✦", "⏲")(s.Title) || slices.ContainsFunc(above[max(0, rule-2):], holds("(esc to cancel, ")) {
		r.State = Active
		return r
	}
	at := last(above, func(row string) bool {
		return starts("✦", "✕", "ℹ", " > ", "╰")(row) && !strings.HasPrefix(row, "ℹ This request failed")
	})
	switch {
	case at < 0:
	case strings.HasPrefix(above[at], "ℹ Request cancelled"):
		r.Ending = &Event{Kind: Interrupted}
	case strings.HasPrefix(above[at], "✕ "):
		r.Ending = new(failure(strings.TrimPrefix(paragraph(above[at:]), "✕ "), time.Now()))
	}
	return r
}

func geminiDraft(rows []string) string {
	var lines []string
	for i, row := range rows {
		if i > 0 && !blank(row) && indent(row) < 3 || i > 0 && geminiFooter().MatchString(row) {
			break
		}
		lines = append(lines, row[min(3, len(row)):])
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// geminiDialog reads the frame at the bottom of a screen that has no input box.
func geminiDialog(rows []string, title string) *screen.Dialog {
	var m menu
	var inner []string
	ok := len(rows) > 0 && starts("╰", " ╰")(rows[len(rows)-1])
	if ok {
		for _, row := range rows[last(rows, starts("╭", " ╭"))+1 : len(rows)-1] {
			inner = append(inner, unframe(row))
		}
		m, ok = numbered(inner)
	}
	if !ok || m.selected < 0 {
		switch {
		case strings.HasPrefix(title, "✋") && slices.ContainsFunc(inner, starts("Answer Questions")):
			return blocked(screen.Question, prose(inner[1:]))
		case strings.HasPrefix(title, "✋"):
			return blocked(screen.Menu, "Action required")
		case hinted(inner) && geminiWall().MatchString(prose(inner)):
			return blocked(screen.Wall, prose(inner))
		case hinted(inner[max(0, len(inner)-3):]):
			return blocked(screen.Menu, prose(inner))
		}
		return nil
	}
	switch above := inner[:m.top]; {
	case slices.ContainsFunc(above, starts("Answer Questions")):
		return m.dialog(screen.Question, inner)
	case m.options[0] == "Allow once":
		d := m.dialog(screen.Permission, inner)
		geminiDetail(d, above)
		return d
	case geminiWall().MatchString(prose(above)):
		return m.wall(screen.Wall, inner)
	}
	return m.wall(screen.Menu, inner)
}

// geminiDetail reads a command from its inner frame, or a file's name from the heading.
func geminiDetail(d *screen.Dialog, rows []string) {
	top, end := last(rows, starts("╭")), last(rows, starts("╰"))
	d.Detail = prose(rows)
	if end <= top || end == len(rows)-1 {
		return
	}
	d.Question = strings.TrimSpace(rows[end+1])
	if top > 0 && d.Question == "Apply this change?" {
		d.Subject, d.Detail = screen.Files, prose(rows[:top])
		if m := geminiEdit().FindStringSubmatch(d.Detail); m != nil {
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
		lines = append(lines, unframe(row))
	}
	d.Partial = top < 1 || slices.ContainsFunc(lines, geminiHidden().MatchString) || mayWrap(lines, utf8.RuneCountInString(rows[end])-4)
	d.Subject, d.Detail = screen.Command, strings.Join(slices.DeleteFunc(lines, geminiHidden().MatchString), "\n")
}

// geminiCompaction reads the notice under the latest prompt, if that is /compress.
func geminiCompaction(rows []string) Event {
	rows = rows[:max(0, last(rows, starts("────")))]
	at := last(rows, starts(" > "))
	if at < 0 || strings.TrimSpace(rows[at]) != "> /compress" {
		return Event{}
	}
	rows = rows[at+1:]
	notice := slices.IndexFunc(rows, starts("✦", "✕"))
	switch {
	case slices.ContainsFunc(rows, holds("Chat history compressed")):
		return Event{Kind: Compacted}
	case slices.ContainsFunc(rows, holds("Compressing chat history")):
		return Event{Kind: Working}
	case notice >= 0:
		return Event{Kind: Failed, Text: strings.TrimLeft(paragraph(rows[notice:]), "✦✕ ")}
	}
	return Event{}
}
