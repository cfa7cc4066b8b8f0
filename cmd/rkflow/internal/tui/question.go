package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
)

// deaf is how long a new question ignores keys, which were meant for something else.
const deaf = 300 * time.Millisecond

// question shows a pending question and takes its answer. No choice is a
// default, so an Enter alone answers nothing.
type question struct {
	runner.Pending
	run     *state.Run
	shown   time.Time
	typed   field
	scroll  int
	problem string
}

// follow keeps what was typed while the same question is pending, and else shows the first one.
func (q *question) follow(run *state.Run, pending []runner.Pending) *question {
	switch {
	case q != nil && q.run.ID == run.ID && slices.ContainsFunc(pending, func(p runner.Pending) bool { return p.ID == q.ID }):
		return q
	case len(pending) == 0:
		return nil
	}
	return &question{Pending: pending[0], run: run, shown: time.Now()}
}

// take handles a key or a paste, and reports whether the question has been answered.
func (q *question) take(msg tea.Msg) bool {
	if time.Since(q.shown) < deaf {
		return false
	}
	q.typed.edit(msg)
	key, ok := msg.(tea.KeyPressMsg)
	if !ok {
		return false
	}
	switch q.problem = ""; key.String() {
	case "enter":
		if _, _, err := q.run.Answer(q.ID, q.answer()); err != nil {
			q.problem = text.Line(err.Error(), 200)
		}
		return q.problem == ""
	case "tab":
		if n := len(q.Choices); n > 0 {
			q.typed = []rune(q.Choices[(slices.Index(q.Choices, string(q.typed))+1)%n])
		}
	case "up":
		q.scroll--
	case "down":
		q.scroll++
	case "pgup":
		q.scroll -= 8
	case "pgdown":
		q.scroll += 8
	}
	return false
}

// answer reads what was typed: a choice or its number may have a note after it.
func (q *question) answer() state.Answer {
	typed := strings.TrimSpace(string(q.typed))
	is := func(word string) func(string) bool { return func(c string) bool { return strings.EqualFold(c, word) } }
	word, note, _ := strings.Cut(typed, " ")
	if q.Kind == state.Exhausted || slices.ContainsFunc(q.Choices, is(typed)) || q.Free && !slices.ContainsFunc(q.Choices, is(word)) || len(q.Choices) == 0 {
		return state.Answer{Text: typed}
	}
	return state.Answer{Text: word, Note: note}
}

// lines draws the question in at most so many rows, and says so if some of it is out of sight.
func (q *question) lines(s size) []string {
	var choices []string
	for i, choice := range q.Choices {
		choices = append(choices, fmt.Sprintf("%d %s", i+1, text.Line(choice, 200)))
	}
	foot := []string{strings.Join(choices, "   ")}
	if len(foot[0]) > s.width {
		foot = choices
	}
	help := "type an answer, then Enter"
	if len(choices) > 0 {
		help = "type a choice or its number (Tab), a note if you like, then Enter"
	}
	if help = faint(help); q.problem != "" {
		help = paint(red, q.problem)
	}
	foot = append(foot, q.typed.line(s.width), help)

	body := wrap(text.Exact(strings.TrimSpace(q.Question)), s.width)
	if room := max(2, s.height-1-len(foot)); len(body) > room {
		total := len(body)
		q.scroll = max(0, min(q.scroll, total-room+1))
		body = append(body[q.scroll:q.scroll+room-1], paint(yellow, fmt.Sprintf("rows %d to %d of %d: ↑ ↓ show the rest", q.scroll+1, q.scroll+room-1, total)))
	}
	return slices.Concat([]string{s.rule(paint(yellow, string(q.Kind)) + " at " + text.Line(q.Step, 60))}, body, foot)
}
