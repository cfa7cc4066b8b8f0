// Package tui holds the terminal views that redraw: a run's progress, and top.
// All that an agent or a command wrote passes through package text on its way.
package tui

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/rkflow/rkflow/state"
)

// The terminal's own colours read well on both light and dark.
const red, green, yellow, cyan = "1", "2", "3", "6"

func paint(colour, s string) string {
	return lipgloss.NewStyle().Foreground(lipgloss.Color(colour)).Render(s)
}

func faint(s string) string { return lipgloss.NewStyle().Faint(true).Render(s) }
func bold(s string) string  { return lipgloss.NewStyle().Bold(true).Render(s) }

// mood paints a run's status or an agent's state.
func mood(word string) string {
	switch state.Status(strings.TrimSpace(word)) {
	case state.Done:
		return paint(green, word)
	case state.Failed, "gone", "damaged":
		return paint(red, word)
	case state.Waiting, state.Interrupted, state.Paused:
		return paint(yellow, word)
	case state.Running, "active":
		return paint(cyan, word)
	default:
		return faint(word)
	}
}

// size is a terminal's.
type size struct{ width, height int }

// frame cuts lines to the terminal's width.
func (s size) frame(lines []string) string {
	cut := lipgloss.NewStyle().MaxWidth(s.width)
	for i, line := range lines {
		lines[i] = cut.Render(line)
	}
	return strings.Join(lines, "\n")
}

func (s size) rule(title string) string {
	return faint("── ") + title + faint(" "+strings.Repeat("─", max(0, s.width-4-lipgloss.Width(title))))
}

// wrap breaks a text into rows, and drops none of it.
func wrap(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		rows = append(rows, strings.Split(lipgloss.Wrap(line, max(width, 10), ""), "\n")...)
	}
	return rows
}

func last(lines []string, n int) []string { return lines[max(0, len(lines)-max(n, 0)):] }

func pad(s string, width int) string { return fmt.Sprintf("%-*s", width, s) }
