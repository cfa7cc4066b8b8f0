package acp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// The host's screen is the conversation, with a footer below it:
//
//	» a prompt                  » a prompt
//	│ what the agent says       · a tool call
//	── ready                    ── request 1: run
//	> a draft                     make test
//	                            1. Allow once
//	                            2. Deny
//
// Only the host writes in the first two columns, so nobody's text can pass for a footer.
const (
	rule     = "── "
	starting = rule + "starting"
	ready    = rule + "ready"
	working  = rule + "working (Esc cancels)"
	asking   = rule + "request "
	boxSign  = "> "
	indent   = "  "
)

// Margin starts each row of the conversation, and says whose it is.
type Margin string

// The margins.
const (
	Prompted Margin = "» "
	Said     Margin = "│ "
	Noted    Margin = "· " // thoughts, tool calls, standard error and the host's own notes
)

// The keys that answer a request.
const (
	AllowKey = "1"
	DenyKey  = "2"
)

const allowRow, denyRow = AllowKey + ". Allow once", DenyKey + ". Deny"

// Rows lays out a text for a screen of a width.
func (m Margin) Rows(words string, width int) []string {
	plain := strings.ReplaceAll(screen.Sanitize(words), "\t", "    ")
	rows := strings.Split(ansi.Hardwrap(plain, max(width-3, 2), true), "\n")
	for i := range rows {
		rows[i] = string(m) + rows[i]
	}
	return rows
}

// Footer is the part of the screen that changes.
type Footer struct {
	State   programs.State // without a Request: Unknown, Idle or Active
	Draft   string
	Request *approve.Request
	Number  int // tells a Request from the same one before it
}

// Rows lays it out. It shows the end of a long draft, and the start of a long request.
func (f Footer) Rows(width, height int) []string {
	if r := f.Request; r != nil {
		verb, detail := "run", r.Command
		switch r.Kind {
		case approve.Edit:
			verb, detail = "edit", strings.Join(r.Paths, "\n")
		case approve.Tool:
			verb, detail = "call", r.Tool+" "+r.Command
		}
		rows := Margin(indent).Rows(text.Exact(detail), width)
		if room := max(height-4, 1); len(rows) > room {
			rows = append(rows[:room], fmt.Sprintf("(%d more rows)", len(rows)-room))
		}
		return slices.Concat([]string{fmt.Sprintf("%s%d: %s", asking, f.Number, verb)}, rows, []string{allowRow, denyRow})
	}
	rows := Margin(indent).Rows(f.Draft, width)
	room := max(min(height-2, 8), 1)
	if len(rows) > room { // its last words must show, however many blank rows follow them
		if filled := slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.TrimSpace(row) == "" }); len(filled) > 0 {
			rows = filled
		}
		rows = rows[max(len(rows)-room, 0):]
	}
	rows[0] = boxSign + rows[0][len(indent):]
	heading := map[programs.State]string{programs.Unknown: starting, programs.Idle: ready, programs.Active: working}[f.State]
	return append([]string{heading}, rows...)
}

// Read reads the footer. One that is half drawn says nothing.
func (Program) Read(s screen.Screen) programs.Reading {
	top := len(s.Lines) - 1
	for top >= 0 && !strings.HasPrefix(s.Lines[top], rule) {
		top--
	}
	if top < 0 {
		return programs.Reading{}
	}
	heading, rows := s.Lines[top], s.Lines[top+1:]
	for len(rows) > 0 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	switch n := len(rows); {
	case strings.HasPrefix(heading, asking) && n > 2 && rows[n-2] == allowRow && rows[n-1] == denyRow:
		return programs.Reading{State: programs.Waiting, Dialog: dialog(heading, rows[:n-2])}
	case n == 0 || !strings.HasPrefix(rows[0]+" ", boxSign) || heading == starting:
		return programs.Reading{}
	}
	reading := programs.Reading{State: programs.Active, Box: true, Draft: indented(append([]string{" " + rows[0][1:]}, rows[1:]...))}
	if heading == ready {
		reading.State = programs.Idle
	}
	return reading
}

// dialog is always Partial: the policy is to judge the request that the host has reported, and never its picture.
func dialog(heading string, rows []string) *screen.Dialog {
	d := &screen.Dialog{
		Kind: screen.Permission, Question: heading[len(rule):], Options: []string{allowRow[3:], denyRow[3:]},
		Selected: -1, Detail: indented(rows), Partial: true, Input: screen.Digit,
	}
	if strings.HasSuffix(heading, ": run") {
		d.Subject = screen.Command
	} else if strings.HasSuffix(heading, ": edit") {
		d.Subject = screen.Files
	}
	return d
}

// indented gives the text of those rows that are indented or blank.
func indented(rows []string) string {
	var lines []string
	for _, row := range rows {
		if line, ok := strings.CutPrefix(row, indent); ok || row == "" {
			lines = append(lines, line)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
