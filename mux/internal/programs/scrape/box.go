package scrape

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/screen"
)

// InputBox is the reading of an input box at rest. In shell mode a paste would
// be run, so that counts as a draft and as no box.
func InputBox(draft string, shell bool) programs.Reading {
	if shell {
		return programs.Reading{State: programs.Idle, Draft: "!" + draft}
	}
	return programs.Reading{State: programs.Idle, Box: true, Draft: draft}
}

// Typed gives the text of an input box that takes the rows from top to before
// end, less its marker, dim suggestions and, on a screen without styles, the
// placeholders that match ghost.
func Typed(s screen.Screen, top, end int, ghost *regexp.Regexp) string {
	var lines []string
	for y := top; y < end; y++ {
		var line strings.Builder
		spans := s.Spans(y)
		for i, span := range spans {
			// The cursor is drawn in reverse over a suggestion's first letter.
			cursor := span.Inverse && i+1 < len(spans) && spans[i+1].Dim && strings.TrimSpace(spans[i+1].Text) != ""
			switch {
			case pasteChip().MatchString(span.Text), !span.Dim && !cursor:
				line.WriteString(span.Text)
			default:
				line.WriteString(strings.Repeat(" ", utf8.RuneCountInString(span.Text)))
			}
		}
		runes := []rune(line.String())
		lines = append(lines, strings.TrimRight(string(runes[min(2, len(runes)):]), " "))
	}
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	if !s.Coloured() && ghost.MatchString(text) {
		return ""
	}
	return text
}

var pasteChip = lazy.Regexp(`\[(?:Pasted|Image) `)
