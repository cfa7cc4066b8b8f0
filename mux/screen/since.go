package screen

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// gutter is the most bytes that a program draws before each line of an echo.
const gutter = 24

var inputPrompt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[\s│┃|]*(?:[\w.@:~/()\[\]-]{0,60}[>❯›»$#]+)(?:[\s\x{a0}]|$)`)
})

// Since gives a program's reply from two captures with history, one from before
// the prompt was pasted and one from after the turn: the new rows, less the
// prompt's echo and the next input prompt.
func Since(before, after []string, prompt string) string {
	before, after = trimmed(before), trimmed(after)
	kept, gone := overlap(before, after)
	if kept == len(after) && len(gone) == 0 {
		return ""
	}
	lines := squashedLines(prompt)
	rows := after[kept:]
	if n := echoRows(rows, lines); n > 0 {
		rows = rows[n:]
	} else if len(gone) > 1 {
		// The screen was drawn afresh, and its echo is where the last one was.
		if ends := flatten(after[:kept]).find(strings.Join(lines, "")); len(ends) > 0 {
			rows = after[flatten(after).row(ends[len(ends)-1]-1)+1:]
		}
	}
	rows = withoutInput(withoutCopies(rows, lines), gone)
	return strings.Trim(strings.Join(rows, "\n"), "\n")
}

func trimmed(rows []string) []string {
	out := make([]string, len(rows))
	for i, row := range rows {
		out[i] = strings.TrimRight(row, " \t\u00a0")
	}
	return trimBlank(out)
}

// overlap gives how many rows at the top of after are old, allowing for history
// that has scrolled away, and the rows at the end of before that were overwritten.
func overlap(before, after []string) (kept int, gone []string) {
	gone = before
	for shift := 0; len(before)-shift > kept; shift++ {
		n := 0
		for n < len(after) && shift+n < len(before) && before[shift+n] == after[n] {
			n++
		}
		if n > kept {
			kept, gone = n, before[shift+n:]
		}
	}
	return kept, gone
}

// echoRows gives the number of rows up to the end of the first echo, or 0.
func echoRows(rows, lines []string) int {
	f := flatten(rows)
	if len(lines) == 0 || f.text == "" {
		return 0
	}
	end := 0
	if chips := f.chips(); len(chips) > 0 && chips[0] <= f.ends[f.row(0)] {
		end = chips[0]
	} else {
		end = f.follow(lines)
	}
	if end == 0 {
		// Only the head or the tail of a long line is shown.
		for _, needle := range []string{tail(lines[len(lines)-1], needleLen), head(lines[0], needleLen)} {
			if ends := f.find(needle); len(ends) > 0 && len(needle) >= needleLen {
				return f.row(ends[0]-1) + 1
			}
		}
		return 0
	}
	return f.row(end-1) + 1
}

// follow gives where a run of the prompt's lines ends. The run starts at the
// first line or, if that has scrolled away, at the top; lines may be left out.
func (f flat) follow(lines []string) int {
	end := 0
	for _, at := range f.find(lines[0]) {
		if f.endsRow(at) {
			end, lines = at, lines[1:]
			break
		}
	}
	for _, line := range lines {
		near := f.text[end:min(len(f.text), end+gutter+len(line))]
		if i := strings.LastIndex(near, line); i >= 0 {
			if first := strings.Index(near, line); f.endsRow(end + first + len(line)) {
				i = first
			}
			if f.endsRow(end + i + len(line)) {
				end += i + len(line)
			}
		}
	}
	return end
}

// withoutCopies drops further echoes. One row that quotes the prompt after words
// of its own is the program's.
func withoutCopies(rows, lines []string) []string {
	if len(lines) == 0 {
		return rows
	}
	f := flatten(rows)
	var out []string
	next := 0
	for _, end := range f.find(lines[0]) {
		start := end - len(lines[0])
		top := f.row(start)
		if top < next || !f.endsRow(end) {
			continue
		}
		for _, line := range lines[1:] {
			i := strings.Index(f.text[end:min(len(f.text), end+gutter+len(line))], line)
			if i < 0 {
				end = 0
				break
			}
			end += i + len(line)
		}
		if end == 0 || f.row(end-1) == top && strings.ContainsFunc(f.text[f.start(top):start], unicode.IsLetter) {
			continue
		}
		out = append(out, rows[next:top]...)
		next = f.row(end-1) + 1
	}
	return append(out, rows[next:]...)
}

// withoutInput drops the input prompt at the end, with its border and footer.
// They are known by the overwritten rows: the last prompt among them, and below.
func withoutInput(rows, gone []string) []string {
	from := max(0, len(gone)-1)
	for i, row := range gone {
		if inputPrompt().MatchString(row) {
			from = i
		}
	}
	shape := func(row string) string { return drop(squash(row), unicode.IsDigit) }
	rows = trimBlank(rows)
	cut := len(rows)
	for _, row := range slices.Backward(gone[from:]) {
		if cut > 0 && shape(rows[cut-1]) == shape(row) {
			cut--
		}
	}
	if cut == len(rows) && cut > 0 && squash(inputPrompt().FindString(rows[cut-1])) == squash(rows[cut-1]) {
		cut--
	}
	for cut < len(rows) && cut > 0 && squash(rows[cut-1]) == "" {
		cut--
	}
	return rows[:cut]
}
