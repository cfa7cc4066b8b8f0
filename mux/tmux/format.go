package tmux

import (
	"crypto/rand"
	"strconv"
	"strings"
)

// Column is a format, and the field that its value goes to.
type Column struct {
	Format string
	Into   any // *string, *int or *bool
}

// Query reads rows of type T from one of tmux's list commands.
type Query[T any] struct {
	columns func(*T) []Column
	mark    string // names, titles and paths can hold any byte, so values are set apart by a random word
}

// NewQuery makes a query from a row's columns.
func NewQuery[T any](columns func(*T) []Column) Query[T] {
	return Query[T]{columns, separator()}
}

func separator() string { return "<" + rand.Text()[:12] + ">" }

// Format is the argument of -F.
func (q Query[T]) Format() string {
	var b strings.Builder
	for _, column := range q.columns(new(T)) {
		b.WriteString(column.Format + q.mark)
	}
	return b.String()
}

// Rows reads what the command printed, and returns what came after it too.
func (q Query[T]) Rows(out string) (rows []T, rest string) {
	for strings.Contains(out, q.mark) {
		var row T
		for _, column := range q.columns(&row) {
			var value string
			value, out, _ = strings.Cut(out, q.mark)
			switch into := column.Into.(type) {
			case *string:
				*into = value
			case *int:
				*into, _ = strconv.Atoi(value)
			case *bool:
				*into = value != "" && value != "0"
			}
		}
		rows, out = append(rows, row), strings.TrimPrefix(out, "\n")
	}
	return rows, out
}
