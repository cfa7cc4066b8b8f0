package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Problem is one error in a flow.
type Problem struct {
	Pos
	Message string `json:"message"`
	Source  string `json:"source,omitempty"` // the line that it is on
}

// Error gives file:line:column: message, then the source line and a caret.
func (p Problem) Error() string {
	head := fmt.Sprintf("%s: %s", p.Pos, p.Message)
	if strings.TrimSpace(p.Source) == "" {
		return head
	}
	const width = 120
	line := []rune(p.Source)
	at := min(max(p.Column-1, 0), len(line))
	from := max(0, min(at-width/2, len(line)-width))
	line, at = line[from:min(from+width, len(line))], at-from
	for i, r := range line {
		if unicode.IsControl(r) {
			line[i] = ' '
		}
	}
	return fmt.Sprintf("%s\n    %s\n    %s^", head, string(line), strings.Repeat(" ", at))
}

// Problems is every error of a flow and of the files that it uses, in order.
type Problems []Problem

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.Error()
	}
	return strings.Join(texts, "\n")
}

// sorted also drops the repeats that an anchor used twice produces.
func (ps Problems) sorted() Problems {
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}

// suggest ends a message about an unknown name with the nearest valid one, or
// else with the choices.
func suggest(name string, valid []string) string {
	if near := nearest(name, valid); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	const most = 30
	switch {
	case len(valid) == 0:
		return "; there are none"
	case len(valid) > most:
		return "; the choices are " + strings.Join(valid[:most], ", ") + ", …"
	}
	return "; the choices are " + strings.Join(valid, ", ")
}

func nearest(name string, valid []string) string {
	a := []rune(strings.ToLower(name))
	best, limit := "", min(len(a)/3+1, len(a)-1, 3)
	for _, v := range valid[:min(len(valid), 500)] {
		b := []rune(strings.ToLower(v))
		if len(a) > 64 || len(b) > len(a)+3 || len(a) > len(b)+3 {
			continue
		}
		if d := distance(a, b); d <= limit {
			best, limit = v, d-1
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps between a and b.
func distance(a, b []rune) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(last[j+1]+1, row[j]+1, last[j]+change)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
		before, last, row = last, row, before
	}
	return last[len(b)]
}
