package agent

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/screen"
)

// What can be told from the screen of a program that rkflow does not know.

// shownRows is how many rows, from the bottom, ready and busy are matched against.
const shownRows = 6

// beforeCursor gives what the cursor's row shows to the left of it.
func beforeCursor(v mux.View) string {
	if v.CursorY >= len(v.Screen.Lines) {
		return ""
	}
	row := []rune(v.Screen.Lines[v.CursorY] + strings.Repeat(" ", v.CursorX))
	return string(row[:v.CursorX])
}

// resting reports whether the cursor stands where it did before the first prompt.
func (l *leg) resting() bool { return l.agent.Rest != "" && beforeCursor(l.view) == l.agent.Rest }

// drafted reports whether something has been typed on the input line.
func (l *leg) drafted() bool {
	switch {
	case mux.Known(l.agent.program()) || l.follows:
		return false
	case l.agent.Turns == 0:
		return l.agent.Adopted && screen.Typed(beforeCursor(l.view))
	case l.agent.Rest == "": // it may have said that it was ready before it drew its input line
		return screen.Typed(beforeCursor(l.view))
	}
	typed, ok := strings.CutPrefix(beforeCursor(l.view), l.agent.Rest)
	return ok && strings.TrimSpace(typed) != ""
}

// asking reports whether a program that tells nothing of its state has stopped at a plain question.
func (l *leg) asking() bool {
	if l.view.State != "" || l.agent.Turns == 0 || mux.Known(l.agent.program()) || l.resting() || screen.AtCursor(l.view.Screen, l.courier.Text) {
		return false
	}
	asks := []string{"question_mark", "yes_no", "action_word", "press_key"}
	return slices.Contains(asks, screen.Classify([]string{beforeCursor(l.view)}).Indicator) && !matches(l.Agent.Ready, l.inputRows())
}

func matches(pattern string, rows []string) bool {
	re, err := regexp.Compile("(?m)" + pattern)
	// tmux drops the spaces at the end of a row, where a pattern may look for one.
	return pattern != "" && err == nil && (re.MatchString(strings.Join(rows, "\n")) || re.MatchString(strings.Join(rows, " \n")+" "))
}

func (l *leg) lastRows() []string { return strings.Split(l.view.Tail(shownRows), "\n") }

// inputRows gives the rows from the one that the cursor is on, or has just left, to the last that is not blank.
func (l *leg) inputRows() []string {
	rows := l.view.Screen.Lines
	top := min(l.view.CursorY, len(rows)-1)
	for top > 0 && strings.TrimSpace(rows[top]) == "" {
		top--
	}
	return strings.Split(mux.LastLines(strings.Join(rows[max(top, 0):], "\n"), len(rows)), "\n")
}

// showsReady matches ready at the cursor. Higher rows count only while the cursor
// is at rest, since they may be an old input prompt, or the prompt's own echo.
func (l *leg) showsReady() bool {
	if l.agent.Turns == 0 || l.resting() {
		return matches(l.Agent.Ready, l.lastRows()) || matches(l.Agent.Ready, l.inputRows())
	}
	return matches(l.Agent.Ready, l.inputRows()) && !(l.entered && screen.AtCursor(l.view.Screen, l.courier.Text))
}

// showsBusy matches busy. A line that has scrolled up behind later words, on a screen that is still, is an old one.
func (l *leg) showsBusy() bool {
	rows := l.lastRows()
	if !matches(l.Agent.Busy, rows) {
		return false
	}
	recent := slices.DeleteFunc(rows[:max(0, len(rows)-len(l.inputRows()))], func(row string) bool { return screen.Words([]string{row}) == "" })
	live := matches(l.Agent.Busy, append(recent[max(0, len(recent)-1):], l.inputRows()...))
	return live || !l.still(time.Second) && age(time.Unix(int64(l.view.Activity), 0)) < 3*time.Second
}

// still reports whether the screen has not changed for so long.
func (l *leg) still(long time.Duration) bool {
	same := l.view.Capture == l.lastCapture
	if l.lastCapture = l.view.Capture; !same {
		l.changed = time.Now()
	}
	return time.Since(l.changed) >= long && (same || long > 0)
}
