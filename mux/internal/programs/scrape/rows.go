// Package scrape finds input boxes, menus and paragraphs in the rows of an agent's screen.
package scrape

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Blank reports whether a row has only spaces.
func Blank(row string) bool { return strings.TrimSpace(row) == "" }

// Flush reports whether a row starts in the first column. The programs indent
// all but the first row of a message, so the model cannot draw there.
func Flush(row string) bool { return row != "" && row[0] != ' ' }

// Indent counts the spaces that start a row.
func Indent(row string) int { return len(row) - len(strings.TrimLeft(row, " ")) }

// Ruled reports whether a row is a horizontal line from the first column.
func Ruled(row string) bool {
	first, _ := utf8.DecodeRuneInString(row)
	return strings.ContainsRune("─╌▔", first) && strings.HasPrefix(row, strings.Repeat(string(first), 4))
}

// Content drops the blank rows at the end.
func Content(rows []string) []string {
	return rows[:Last(rows, func(row string) bool { return !Blank(row) })+1]
}

// Last gives the index of the lowest row that passes a test, or -1.
func Last(rows []string, test func(string) bool) int {
	for i, row := range slices.Backward(rows) {
		if test(row) {
			return i
		}
	}
	return -1
}

// Starts gives a test for rows that start with any of the prefixes.
func Starts(prefixes ...string) func(string) bool {
	return func(row string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(row, prefix) })
	}
}

// Holds gives a test for rows that contain a text.
func Holds(text string) func(string) bool {
	return func(row string) bool { return strings.Contains(row, text) }
}

// Prose joins rows into one line.
func Prose(rows []string) string { return strings.Join(strings.Fields(strings.Join(rows, " ")), " ") }

// Paragraph joins the rows up to the first blank one.
func Paragraph(rows []string) string {
	if end := slices.IndexFunc(rows, Blank); end >= 0 {
		rows = rows[:end]
	}
	return Prose(rows)
}

// Unframe takes a row out of the box that is drawn round it.
func Unframe(row string) string {
	inner := strings.TrimSpace(row)
	if Starts("╭", "╰")(inner) {
		return ""
	}
	if inner, ok := strings.CutPrefix(inner, "│"); ok {
		return strings.TrimRight(strings.TrimSuffix(strings.TrimPrefix(inner, " "), "│"), " ")
	}
	return row
}

// MayWrap reports whether any row could be the continuation of the one above,
// in a field of that width. A wrapped line cannot be told from two lines.
func MayWrap(rows []string, width int) bool {
	// No character is wider than its bytes, so this errs towards yes.
	const margin = 4
	for i, row := range rows {
		next := ""
		if i+1 < len(rows) {
			next, _, _ = strings.Cut(strings.TrimSpace(rows[i+1]), " ")
		}
		if len(row)+len(next)+margin >= width {
			return true
		}
	}
	return false
}
