package screen

import (
	"regexp"
	"sort"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// chips matches, in squashed text, what programs draw in place of a long paste.
var chips = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\[(?:pasted?[^\[\]]{0,16}\d[^\[\]]{0,24}|image#\d+)\]`)
})

// squash leaves what survives being drawn: no spaces, borders or invisible characters.
func squash(text string) string {
	return norm.NFC.String(drop(text, func(r rune) bool {
		return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector) ||
			r == '|' || r >= 0x2500 && r <= 0x259f
	}))
}

// squashedLines gives the lines of a text that have anything to show.
func squashedLines(text string) []string {
	var lines []string
	for line := range strings.Lines(Sanitize(text)) {
		if line = squash(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// flat is rows squashed into one string, so that wrapping does not matter.
type flat struct {
	text string
	ends []int // where each row ends in text
}

func flatten(rows []string) flat {
	var text strings.Builder
	ends := make([]int, len(rows))
	for i, row := range rows {
		text.WriteString(squash(row))
		ends[i] = text.Len()
	}
	return flat{text.String(), ends}
}

// row gives the row that holds a byte of the text.
func (f flat) row(at int) int { return sort.SearchInts(f.ends, at+1) }

// start gives where a row starts in the text.
func (f flat) start(row int) int {
	if row == 0 {
		return 0
	}
	return f.ends[row-1]
}

// endsRow reports whether the text up to end is whole rows.
func (f flat) endsRow(end int) bool { return end > 0 && f.ends[f.row(end-1)] == end }

// find gives the end of each copy of needle.
func (f flat) find(needle string) []int {
	var ends []int
	for at := 0; needle != ""; {
		i := strings.Index(f.text[at:], needle)
		if i < 0 {
			break
		}
		at += i + len(needle)
		ends = append(ends, at)
	}
	return ends
}

// chips gives the end of each paste chip.
func (f flat) chips() []int {
	var ends []int
	for _, at := range chips().FindAllStringIndex(f.text, -1) {
		ends = append(ends, at[1])
	}
	return ends
}

func head(text string, n int) string {
	runes := []rune(text)
	return string(runes[:min(n, len(runes))])
}

func tail(text string, n int) string {
	runes := []rune(text)
	return string(runes[max(0, len(runes)-n):])
}

// trimBlank drops the blank rows at the end.
func trimBlank(rows []string) []string {
	for len(rows) > 0 && strings.TrimSpace(rows[len(rows)-1]) == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}
