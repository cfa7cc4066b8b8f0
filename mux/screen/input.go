package screen

import (
	"slices"
	"strings"
	"unicode"
)

// Holds reports whether what an input box shows is a text, its end, or a chip
// that stands for it, with nothing typed after it.
func Holds(draft, text string) bool {
	shown := flatten([]string{draft})
	return shown.text != "" && (strings.HasSuffix(squash(text), shown.text) || slices.Contains(shown.chips(), len(shown.text)))
}

// AtCursor reports whether a text, or a chip, is the last thing drawn down to the cursor's row.
func AtCursor(s Screen, text string) bool {
	lines := squashedLines(text)
	if len(lines) == 0 || s.CursorY >= len(s.Lines) {
		return false
	}
	shown := flatten(s.Lines[:s.CursorY+1])
	if last := lines[len(lines)-1]; len(last) < shortLen && shown.text != "" { // it may end a longer word by chance
		before, ends := strings.CutSuffix(strings.TrimRight(s.Lines[shown.row(len(shown.text)-1)], " │|"), last)
		if ends && strings.TrimRightFunc(before, unicode.IsLetter) != before {
			return false
		}
	}
	return strings.HasSuffix(shown.text, tail(lines[len(lines)-1], needleLen)) || slices.Contains(shown.chips(), len(shown.text))
}

// Words gives the letters of rows: what stays the same while a clock ticks or a spinner turns.
func Words(rows []string) string {
	return drop(strings.Join(rows, ""), func(r rune) bool { return !unicode.IsLetter(r) })
}

// Typed reports whether a row holds an input prompt's sign, and something after it.
func Typed(row string) bool {
	sign := inputPrompt().FindString(row)
	return sign != "" && strings.TrimSpace(row[len(sign):]) != ""
}
