package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/rkflow/rkflow/internal/text"
)

// field is a line that a person types.
type field []rune

// edit applies a key or a paste.
func (f *field) edit(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.PasteMsg:
		*f = append(*f, []rune(strings.Join(strings.Fields(text.Safe(msg.Content)), " "))...)
	case tea.KeyPressMsg:
		switch msg.String() {
		case "backspace":
			*f = (*f)[:max(0, len(*f)-1)]
		case "ctrl+u":
			*f = nil
		default:
			*f = append(*f, []rune(msg.Text)...)
		}
	}
}

// line draws its end.
func (f field) line(width int) string {
	return paint(yellow, "> ") + text.Safe(string(f[min(len(f), max(0, len(f)-width+4)):])) + "█"
}
