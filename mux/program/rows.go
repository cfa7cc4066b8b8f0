package program

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// lazy compiles a pattern when it is first used.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func blank(row string) bool { return strings.TrimSpace(row) == "" }

// flush reports whether a row starts in the first column. The programs indent
// all but the first row of a message, so the model cannot draw there.
func flush(row string) bool { return row != "" && row[0] != ' ' }

func indent(row string) int { return len(row) - len(strings.TrimLeft(row, " ")) }

// ruled reports whether a row is a horizontal line from the first column.
func ruled(row string) bool {
	first, _ := utf8.DecodeRuneInString(row)
	return strings.ContainsRune("─╌▔", first) && strings.HasPrefix(row, strings.Repeat(string(first), 4))
}

// content drops the blank rows at the end.
func content(rows []string) []string {
	return rows[:last(rows, func(row string) bool { return !blank(row) })+1]
}

// last gives the index of the lowest row that passes a test, or -1.
func last(rows []string, test func(string) bool) int {
	for i, row := range slices.Backward(rows) {
		if test(row) {
			return i
		}
	}
	return -1
}

func starts(prefixes ...string) func(string) bool {
	return func(row string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(row, prefix) })
	}
}

func holds(text string) func(string) bool {
	return func(row string) bool { return strings.Contains(row, text) }
}

// prose joins rows into one line.
func prose(rows []string) string { return strings.Join(strings.Fields(strings.Join(rows, " ")), " ") }

// paragraph joins the rows up to the first blank one.
func paragraph(rows []string) string {
	if end := slices.IndexFunc(rows, blank); end >= 0 {
		rows = rows[:end]
	}
	return prose(rows)
}

// unframe takes a row out of the box that is drawn round it.
func unframe(row string) string {
	inner := strings.TrimSpace(row)
	if starts("╭", "╰")(inner) {
		return ""
	}
	if inner, ok := strings.CutPrefix(inner, "│"); ok {
		return strings.TrimRight(strings.TrimSuffix(strings.TrimPrefix(inner, " "), "│"), " ")
	}
	return row
}

// mayWrap reports whether any row could be the continuation of the one above,
// in a field of that width. A wrapped line cannot be told from two lines.
func mayWrap(rows []string, width int) bool {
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
