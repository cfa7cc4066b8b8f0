package turn

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// StateAfter gives what an agent is doing after an event.
func StateAfter(kind programs.EventKind) programs.State {
	switch kind {
	case programs.Prompt, programs.Working:
		return programs.Active
	case programs.Permission, programs.Question:
		return programs.Waiting
	case programs.Ready, programs.Reply, programs.Failed, programs.Limited, programs.Interrupted:
		return programs.Idle
	default:
		return programs.Unknown
	}
}

// StateOf says what an agent is doing, from a single observation.
func StateOf(t Target, o Observation, now time.Time) programs.State {
	return (&tracker{Target: t}).begin(o, now).doing()
}

// doing is the one place that weighs an agent's hooks, its files and its screen.
func (s *step) doing() programs.State {
	shown, told, filed := s.Pane.Reading, s.Pane.Told, s.Files.State
	if s.Agent.Hooked && (s.Agent.Prompts || s.Readable || told == programs.Unknown) {
		told = StateAfter(s.Agent.Last)
	}
	switch {
	case !s.Readable && s.Agent.Cut && !s.Agent.Prompts: // its reply to the prompt that was stopped is still to come
		return programs.Active
	case !s.Readable && s.asking():
		return programs.Waiting
	case !s.Readable:
		return told
	case shown.Dialog != nil:
		return programs.Waiting
	case filed != programs.Unknown && (filed != programs.Idle || shown.State != programs.Unknown || shown.Box):
		return filed
	case shown.State != programs.Idle:
		return shown.State
	case told == programs.Idle || told == programs.Unknown || shown.Ending != nil: // no hook runs when a turn is interrupted
		return programs.Idle
	case s.quiet(s.Timings.LooksIdle):
		return programs.Idle
	}
	return programs.Active
}

// quiet reports whether the screen has not changed for so long, as this process or tmux has seen it.
func (s *step) quiet(long time.Duration) bool {
	return s.still(long) || s.now.Sub(s.Pane.Printed) >= long
}

// The rest is what can be told from the screen of a program that rkflow cannot read.

// shownRows is how many rows, from the bottom, ready and busy are matched against.
const shownRows = 6

// resting reports whether the cursor stands where it did before the first prompt.
func (s *step) resting() bool { return s.Agent.Rest != "" && s.Pane.BeforeCursor() == s.Agent.Rest }

// typed reports whether something stands on the input line of a run's agent, whose empty line is known from its first turn.
func (s *step) typed() bool {
	before := s.Pane.BeforeCursor()
	switch {
	case s.Readable:
		return false
	case s.Agent.Turns == 0:
		return s.Agent.Adopted && screen.Typed(before)
	case s.Agent.Rest == "": // it may have said that it was ready before it drew its input line
		return screen.Typed(before)
	}
	typed, ok := strings.CutPrefix(before, s.Agent.Rest)
	return ok && strings.TrimSpace(typed) != ""
}

// looksTyped guesses the same for any program. It errs towards a draft, which only delays a message.
func (s *step) looksTyped() bool {
	const marks = ">❯›»$#%:"
	row := strings.TrimRight(s.Pane.BeforeCursor(), " \u00a0│|")
	last, _ := utf8.DecodeLastRuneInString(row)
	return !s.Readable && s.Pane.CursorShown &&
		(unicode.In(last, unicode.Letter, unicode.Digit) || strings.ContainsAny(row, marks) && !strings.ContainsRune(marks, last))
}

// asking reports whether a program that tells nothing of its state has stopped at a plain question.
func (s *step) asking() bool {
	if s.Pane.Option != "" || s.Agent.Turns == 0 || s.Readable || s.resting() || screen.AtCursor(s.Pane.Screen, s.delivery.Text) {
		return false
	}
	asks := []string{"question_mark", "yes_no", "action_word", "press_key"}
	return slices.Contains(asks, screen.Classify([]string{s.Pane.BeforeCursor()}).Indicator) && !matches(s.Ready, s.inputRows())
}

func matches(pattern string, rows []string) bool {
	if pattern == "" {
		return false
	}
	re, err := regexp.Compile("(?m)" + pattern)
	// tmux drops the spaces at the end of a row, where a pattern may look for one.
	return err == nil && (re.MatchString(strings.Join(rows, "\n")) || re.MatchString(strings.Join(rows, " \n")+" "))
}

func (s *step) lastRows() []string { return strings.Split(s.Pane.tail(shownRows), "\n") }

// inputRows gives the rows from the one that the cursor is on, or has just left, to the last that is not blank.
func (s *step) inputRows() []string {
	rows := s.Pane.Screen.Lines
	top := min(s.Pane.Screen.CursorY, len(rows)-1)
	for top > 0 && strings.TrimSpace(rows[top]) == "" {
		top--
	}
	return strings.Split(LastLines(strings.Join(rows[max(top, 0):], "\n"), len(rows)), "\n")
}

// showsReady matches ready at the cursor. Higher rows count only while the cursor
// is at rest, since they may be an old input prompt, or the prompt's own echo.
func (s *step) showsReady() bool {
	if s.Agent.Turns == 0 || s.resting() {
		return matches(s.Ready, s.lastRows()) || matches(s.Ready, s.inputRows())
	}
	return matches(s.Ready, s.inputRows()) && !(s.entered() && screen.AtCursor(s.Pane.Screen, s.delivery.Text))
}

// showsBusy matches busy. A line that has scrolled up behind later words, on a screen that is still, is an old one.
func (s *step) showsBusy() bool {
	rows := s.lastRows()
	if !matches(s.Busy, rows) {
		return false
	}
	above := slices.DeleteFunc(rows[:max(0, len(rows)-len(s.inputRows()))], func(row string) bool { return screen.Words([]string{row}) == "" })
	live := matches(s.Busy, append(above[max(0, len(above)-1):], s.inputRows()...))
	return live || !s.still(s.Timings.StartRaw) && s.age(s.Pane.Printed.Add(-printedStep)) < s.Timings.OldBusy
}

// entered reports whether the Enter is known to have gone.
func (s *step) entered() bool { return s.Pane.ID != "" && s.Journal.Parcel.phase(s.Pane) == Entered }

// starting reports whether a program that says nothing of itself has yet to settle. The pane's
// own quiet counts too, so that the time passes however often the runner is replaced.
func (s *step) starting() bool {
	if s.Pane.Canonical && !s.Agent.Adopted && !s.Pane.Blocked {
		return !s.quiet(s.Timings.StartCanonical)
	}
	return !s.quiet(s.Timings.StartRaw)
}
