package claude

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

var sidebarTop = lazy.Regexp(`^(.*)│ +✕ *$`)

// withoutSidebar cuts off the diff that Claude Code opens on the right of a wide
// pane once it has changed a file. Its bar runs from the top row down to the input
// box, or past a dialog to the bottom.
func withoutSidebar(rows []string) []string {
	if len(rows) == 0 {
		return rows
	}
	top := sidebarTop().FindStringSubmatch(rows[0])
	if top == nil {
		return rows
	}
	column := 0
	for _, r := range top[1] {
		column += columns(r)
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		bar := barNear(row, column)
		if bar < 0 {
			break
		}
		rows[i] = strings.TrimRight(row[:bar], " ")
	}
	return rows
}

// barNear gives the offset of the bar that is nearest to a column, or -1.
// Terminals disagree on the width of some characters, so it may be a little off.
func barNear(row string, column int) int {
	best, off, x := -1, 12, 0
	for at, r := range row {
		if d := max(x-column, column-x); r == '│' && d < off {
			best, off = at, d
		}
		x += columns(r)
	}
	return best
}

func columns(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}
