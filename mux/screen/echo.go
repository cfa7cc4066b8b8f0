package screen

import (
	"slices"
	"strings"
)

const (
	needleLen = 24 // characters of a text's head or tail that stand for it
	shortLen  = 4  // fewer bytes than this turn up by chance, in a clock for one
)

// Echoed reports whether pasted text, or a chip that stands for it, is on the
// screen after the paste in a place where it was not before.
func Echoed(before, after Screen, text string) bool {
	lines := squashedLines(text)
	if len(lines) == 0 {
		return before.CursorX != after.CursorX || before.CursorY != after.CursorY
	}
	was, is := flatten(before.Lines), flatten(after.Lines)
	// Line ends after the text leave the cursor that many rows below it.
	below := strings.Count(text[len(strings.TrimRight(text, " \t\n")):], "\n")
	appeared := func(old, now []int) bool {
		switch {
		case len(now) == 0:
			return false
		case len(now) > len(old):
			return true
		}
		// An old copy may have gone as the new one came: off the top, or in a placeholder.
		gained := func(old, now []int) bool {
			return is.count(now, after.CursorY-below, after.CursorY) > was.count(old, before.CursorY-below, before.CursorY)
		}
		if (gained(old, now) || gained(was.typed(old, -1), is.typed(now, -1))) && redrawn(before, after, after.CursorY) {
			return true
		}
		return typedOnLastRow(was, is, old, now)
	}
	for _, needle := range []string{tail(lines[len(lines)-1], needleLen), head(lines[0], needleLen)} {
		old, now := was.find(needle), is.find(needle)
		if len(needle) < shortLen {
			old, now = was.typed(old, before.CursorY), is.typed(now, after.CursorY)
		}
		if appeared(old, now) {
			return true
		}
	}
	return appeared(was.chips(), is.chips())
}

// count gives how many of the copies end in the rows from top to bottom.
func (f flat) count(ends []int, top, bottom int) int {
	n := 0
	for _, end := range ends {
		if row := f.row(end - 1); row >= top && row <= bottom {
			n++
		}
	}
	return n
}

// typed keeps the copies that end a row or are on the cursor's.
func (f flat) typed(ends []int, cursor int) []int {
	return slices.DeleteFunc(slices.Clone(ends), func(end int) bool { return !f.endsRow(end) && f.row(end-1) != cursor })
}

// redrawn tells a changed screen from a cursor that only passes an old copy.
func redrawn(before, after Screen, row int) bool {
	if row < 0 || row >= len(before.Lines) || row >= len(after.Lines) {
		return true
	}
	return before.Lines[row] != after.Lines[row] || len(trimBlank(before.Lines)) != len(trimBlank(after.Lines))
}

// typedOnLastRow needs no cursor: the screen ended in an input prompt, and now
// ends in that prompt and a copy.
func typedOnLastRow(was, is flat, old, now []int) bool {
	if was.text == "" || slices.Contains(old, len(was.text)) || !slices.Contains(now, len(is.text)) {
		return false
	}
	prompt := was.text[was.start(was.row(len(was.text)-1)):]
	return strings.HasPrefix(is.text[is.start(is.row(len(is.text)-1)):], prompt)
}
