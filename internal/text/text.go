// Package text makes what agents and commands wrote safe to show, and short enough.
package text

import (
	"strings"
	"unicode"

	"github.com/rkflow/rkflow/mux/screen"
)

// Safe drops escape sequences, control characters but for newline and tab, and
// the marks that reverse the direction of what follows.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, screen.Sanitize(s))
}

// Exact is Safe for a text that a person has to judge whole: what Safe would drop is shown as a sign.
func Exact(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '\u2400' + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line gives a text as one safe line of at most so many characters.
func Line(s string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(Safe(s[:min(len(s), 16*limit)])), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// Indent puts a prefix before every line.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix)
}
