// Package tui holds the terminal views that redraw: a run's progress, and top.
// All that an agent or a command wrote passes through package text on its way.
package tui

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi" // not lipgloss, whose initialisation runs tmux in every rkflow that starts in a pane

	"github.com/rkflow/rkflow/state"
)

// The terminal's own colours read well on both light and dark.
const red, green, yellow, cyan = ansi.Red, ansi.Green, ansi.Yellow, ansi.Cyan

func paint(colour ansi.BasicColor, s string) string {
	return ansi.Style{}.ForegroundColor(colour).Styled(s)
}

func faint(s string) string { return ansi.Style{}.Faint().Styled(s) }
func bold(s string) string  { return ansi.Style{}.Bold().Styled(s) }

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
	rows := strings.Split(untab(strings.Join(lines, "\n")), "\n")
	for i, row := range rows {
		if s.width > 0 { // it is 0 until the terminal has told it
			rows[i] = ansi.Truncate(row, s.width, "")
		}
	}
	return strings.Join(rows, "\n")
}

func (s size) rule(title string) string {
	return faint("── ") + title + faint(" "+strings.Repeat("─", max(0, s.width-4-ansi.StringWidth(title))))
}

// wrap breaks a text into rows, and drops none of it.
func wrap(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(untab(text), "\n") {
		rows = append(rows, strings.Split(ansi.Wrap(line, max(width, 10), ""), "\n")...)
	}
	return rows
}

func untab(s string) string { return strings.ReplaceAll(s, "\t", "    ") }

func last(lines []string, n int) []string { return lines[max(0, len(lines)-max(n, 0)):] }

func pad(s string, width int) string { return fmt.Sprintf("%-*s", width, s) }
