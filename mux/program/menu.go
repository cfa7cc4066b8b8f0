package program

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	numberedRow = lazy(`^( *(?:([❯›>●▶→]) *|[↑↓] +)?)(\d{1,2})[.)] +(\S.*)$`)
	pointedRow  = lazy(`^( *[❯›▶] +(?:✔ )?)\S`)
	keyHint     = lazy(`(?i)\b(?:enter|esc|escape|space|tab|arrow keys)\b(?:/esc)? (?:to \w+|confirm|continue|select|submit|dismiss|back|skip)|use arrow keys|↑/?↓`)
)

// menu is a list of options among rows.
type menu struct {
	top, end int      // its first row, and the one after its last
	options  []string // the first row of each
	notes    []string // the rows below each: the rest of it, or its description
	selected int
	input    screen.Input
}

func hinted(rows []string) bool { return slices.ContainsFunc(rows, keyHint().MatchString) }

// numbered finds the lowest list that counts from 1 with its numbers in one
// column, which a number inside an option's wrapped text is not in.
func numbered(rows []string) (menu, bool) {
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
		return menu{}, false
	}
	at := items[anchor]
	items = slices.DeleteFunc(items, func(it item) bool { return it.column < at.column-1 || it.column > at.column+1 })
	first := slices.Index(items, at) - (at.number - 1)
	if first < 0 || at.number < 1 {
		return menu{}, false
	}
	m := menu{top: items[first].row, selected: -1, input: screen.Digit}
	for i, it := range items[first:] {
		if it.number != i+1 {
			break
		}
		if it.pointer {
			m.selected = i
		}
		m.end = it.row + 1
		for m.end < len(rows) && indent(rows[m.end]) > it.column && !blank(rows[m.end]) {
			m.end++
		}
		m.options, m.notes = append(m.options, strings.TrimSpace(it.text)), append(m.notes, prose(rows[it.row+1:m.end]))
	}
	return m, len(m.options) >= max(at.number, 2)
}

// pointed finds the list round the lowest pointer, for lists without numbers.
func pointed(rows []string) (menu, bool) {
	at := last(rows, pointedRow().MatchString)
	if at < 0 {
		return menu{}, false
	}
	marker := pointedRow().FindStringSubmatch(rows[at])[1]
	option := func(y int) bool {
		return y >= 0 && y < len(rows) && !blank(rows[y]) && indent(rows[y]) == utf8.RuneCountInString(marker)
	}
	m := menu{top: at, end: at + 1, input: screen.Arrows}
	for option(m.top - 1) {
		m.top--
	}
	for option(m.end) {
		m.end++
	}
	m.selected = at - m.top
	for _, row := range rows[m.top:m.end] {
		m.options = append(m.options, strings.TrimSpace(strings.TrimPrefix(row, marker)))
	}
	m.notes = make([]string, len(m.options))
	return m, true
}

// dialog makes a dialog of the menu. Its question is the nearest one above the
// options, or else the nearest paragraph.
func (m menu) dialog(kind screen.DialogKind, rows []string) *screen.Dialog {
	d := &screen.Dialog{Kind: kind, Options: slices.Clone(m.options), Selected: m.selected, Input: m.input}
	above := content(rows[:m.top])
	d.Question = prose(above[last(above, func(row string) bool { return blank(row) || ruled(strings.TrimSpace(row)) })+1:])
	if kind == screen.Permission {
		for i, note := range m.notes {
			d.Options[i] = strings.TrimSpace(d.Options[i] + " " + note)
		}
		d.Partial = true
	}
	return d
}

// wall makes a dialog of the menu that says all that stands above it.
func (m menu) wall(kind screen.DialogKind, rows []string) *screen.Dialog {
	d := m.dialog(kind, rows)
	above := slices.DeleteFunc(slices.Clone(rows[:m.top]), func(row string) bool { return ruled(strings.TrimSpace(row)) })
	d.Detail = prose(above)
	if asks := slices.IndexFunc(above, holds("?")); asks >= 0 {
		before, _, _ := strings.Cut(strings.TrimSpace(above[asks]), "? ")
		d.Question = strings.TrimSuffix(before, "?") + "?"
		if before == "" {
			d.Question = prose(above[last(above, holds("?")):][:1])
		}
	} else if first := slices.IndexFunc(above, func(row string) bool { return !blank(row) }); first >= 0 {
		d.Question = strings.TrimSpace(above[first])
	}
	return d
}

// blocked is a dialog that takes keys but has no options to pick.
func blocked(kind screen.DialogKind, question string) *screen.Dialog {
	return &screen.Dialog{Kind: kind, Question: question, Options: []string{}, Selected: -1, Partial: true, Input: screen.Blocked}
}

// waiting is the reading of a screen with no input box.
func waiting(d *screen.Dialog) Reading {
	if d == nil {
		return Reading{}
	}
	r := Reading{State: Waiting, Dialog: d}
	if _, ok := Option(*d, "wait"); ok && d.Kind == screen.Menu {
		if e := failure(d.Detail+" "+strings.Join(d.Options, ". "), time.Now()); e.Kind == Limited {
			r.Ending = &e
		}
	}
	return r
}
