package defuse

import (
	"strings"
	"unicode"
)

// WithoutStrays removes the invisible characters that no emoji or word needs.
func WithoutStrays(text string) string {
	if !strings.ContainsFunc(text, Invisible) {
		return text
	}
	runes := []rune(text + " ")
	kept := make([]rune, 1, len(runes)) // a first element, so that each has one before it
	for i, r := range runes[:len(runes)-1] {
		if !Invisible(r) || needed(kept[len(kept)-1], r, runes[i+1]) {
			kept = append(kept, r)
		}
	}
	return string(kept[1:])
}

func needed(before, r, after rune) bool {
	const (
		space, nonJoiner, joiner = '\u200b', '\u200c', '\u200d'
		leftToRight, rightToLeft = '\u200e', '\u200f'
		asEmoji, keycap, flag    = '\ufe0f', '\u20e3', '\U0001f3f4'
	)
	emoji := func(r rune) bool { return r >= 0x2190 && unicode.In(r, unicode.So, unicode.Sk) }
	tag := func(r rune) bool { return r >= 0xe0020 && r < 0xe007f }
	shaped := func(r rune) bool { return r >= 0x0600 && r < 0x0e00 && unicode.In(r, unicode.L, unicode.M) } // Arabic to Sinhala
	switch r {
	case asEmoji:
		return emoji(before) || after == keycap
	case joiner:
		return shaped(before) || (emoji(before) || before == asEmoji) && emoji(after)
	case nonJoiner:
		return shaped(before)
	case space:
		unspaced := []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}
		return unicode.In(before, unspaced...) && unicode.In(after, unspaced...)
	case leftToRight, rightToLeft:
		return unicode.In(before, unicode.Hebrew, unicode.Arabic) && unicode.IsLetter(before)
	}
	return (tag(r) || r == 0xe007f) && (before == flag || tag(before))
}
