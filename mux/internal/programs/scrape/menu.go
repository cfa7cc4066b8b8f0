package scrape

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/screen"
)

var (
	numberedRow = lazy.Regexp(`^( *(?:([❯›>●▶→]) *|[↑↓] +)?)(\d{1,2})[.)] +(\S.*)$`)
	pointedRow  = lazy.Regexp(`^( *[❯›▶] +(?:✔ )?)\S`)
	KeyHint     = lazy.Regexp(`(?i)\b(?:enter|esc|escape|space|tab|arrow keys)\b(?:/esc)? (?:to \w+|confirm|continue|select|submit|dismiss|back|skip)|use arrow keys|↑/?↓`)
)

// Menu is a list of options among rows.
type Menu struct {
	Top, End int      // its first row, and the one after its last
	Options  []string // the first row of each
	notes    []string // the rows below each: the rest of it, or its description
	Selected int
	Input    screen.Input
}

// Hinted reports whether any row has a key hint, such as "Enter to select".
func Hinted(rows []string) bool { return slices.ContainsFunc(rows, KeyHint().MatchString) }

// Numbered finds the lowest list that counts from 1 with its numbers in one
// column, which a number inside an option's wrapped text is not in.
func Numbered(rows []string) (Menu, bool) {
	type item struct {
		row, column, number int
		pointer             bool
		text                string
	}
	var items []item
	for y, row := range rows {
		if m := numberedRow().FindStringSubmatch(row); m != nil {
			n, _ := strconv.Atoi(m[3])
			items = append(items, item{y, utf8.RuneCountInString(m[1]) + len(m[3]), n, m[2] != "", m[4]})
		}
	}
	// The pointer's row, if there is one, says which column is the list's.
	anchor := len(items) - 1
	for i, it := range items {
		if it.pointer {
			anchor = i
		}
	}
	if anchor < 0 {
		return Menu{}, false
	}
	at := items[anchor]
	items = slices.DeleteFunc(items, func(it item) bool { return it.column < at.column-1 || it.column > at.column+1 })
	first := slices.Index(items, at) - (at.number - 1)
	if first < 0 || at.number < 1 {
		return Menu{}, false
	}
	m := Menu{Top: items[first].row, Selected: -1, Input: screen.Digit}
	for i, it := range items[first:] {
		if it.number != i+1 {
			break
		}
		if it.pointer {
			m.Selected = i
		}
		m.End = it.row + 1
		for m.End < len(rows) && Indent(rows[m.End]) > it.column && !Blank(rows[m.End]) {
			m.End++
		}
		m.Options, m.notes = append(m.Options, strings.TrimSpace(it.text)), append(m.notes, Prose(rows[it.row+1:m.End]))
	}
	return m, len(m.Options) >= max(at.number, 2)
}

// Pointed finds the list round the lowest pointer, for lists without numbers.
func Pointed(rows []string) (Menu, bool) {
	at := Last(rows, pointedRow().MatchString)
	if at < 0 {
		return Menu{}, false
	}
	marker := pointedRow().FindStringSubmatch(rows[at])[1]
	option := func(y int) bool {
		return y >= 0 && y < len(rows) && !Blank(rows[y]) && Indent(rows[y]) == utf8.RuneCountInString(marker)
	}
	m := Menu{Top: at, End: at + 1, Input: screen.Arrows}
	for option(m.Top - 1) {
		m.Top--
	}
	for option(m.End) {
		m.End++
	}
	m.Selected = at - m.Top
	for _, row := range rows[m.Top:m.End] {
		m.Options = append(m.Options, strings.TrimSpace(strings.TrimPrefix(row, marker)))
	}
	m.notes = make([]string, len(m.Options))
	return m, true
}

// Dialog makes a dialog of the menu. Its question is the nearest one above the
// options, or else the nearest paragraph.
func (m Menu) Dialog(kind screen.DialogKind, rows []string) *screen.Dialog {
	d := &screen.Dialog{Kind: kind, Options: slices.Clone(m.Options), Selected: m.Selected, Input: m.Input}
	above := Content(rows[:m.Top])
	d.Question = Prose(above[Last(above, func(row string) bool { return Blank(row) || Ruled(strings.TrimSpace(row)) })+1:])
	if kind == screen.Permission {
		for i, note := range m.notes {
			d.Options[i] = strings.TrimSpace(d.Options[i] + " " + note)
		}
		d.Partial = true
	}
	return d
}

// Wall makes a dialog of the menu that says all that stands above it.
func (m Menu) Wall(kind screen.DialogKind, rows []string) *screen.Dialog {
	d := m.Dialog(kind, rows)
	above := slices.DeleteFunc(slices.Clone(rows[:m.Top]), func(row string) bool { return Ruled(strings.TrimSpace(row)) })
	d.Detail = Prose(above)
	if asks := slices.IndexFunc(above, Holds("?")); asks >= 0 {
		before, _, _ := strings.Cut(strings.TrimSpace(above[asks]), "? ")
		d.Question = strings.TrimSuffix(before, "?") + "?"
		if before == "" {
			d.Question = Prose(above[Last(above, Holds("?")):][:1])
		}
	} else if first := slices.IndexFunc(above, func(row string) bool { return !Blank(row) }); first >= 0 {
		d.Question = strings.TrimSpace(above[first])
	}
	return d
}

// Blocked is a dialog that takes keys but has no options to pick.
func Blocked(kind screen.DialogKind, question string) *screen.Dialog {
	return &screen.Dialog{Kind: kind, Question: question, Options: []string{}, Selected: -1, Partial: true, Input: screen.Blocked}
}

// Waiting is the reading of a screen with no input box.
func Waiting(d *screen.Dialog) programs.Reading {
	if d == nil {
		return programs.Reading{}
	}
	r := programs.Reading{State: programs.Waiting, Dialog: d}
	if _, ok := programs.Option(*d, "wait"); ok && d.Kind == screen.Menu {
		if e := failure.Read(d.Detail+" "+strings.Join(d.Options, ". "), time.Now()); e.Kind == programs.Limited || e.Cause != "" {
			r.Ending = &e
		}
	}
	return r
}
