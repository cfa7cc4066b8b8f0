package turn

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// kind is how much a program tells of itself.
type kind int

const (
	readable kind = iota // it has hooks, a transcript, a status file and a screen that rkflow can read
	unhooked             // it has the transcript and the screen
	hooked               // it has hooks for its prompts and its replies
	stating              // it writes its pane's state
	silent               // it has only its screen
)

// agent is a model of an agent program. It records what a real one would have suffered.
type agent struct {
	w    *world
	kind kind

	// Its habits.
	work       [][]move      // what it does about the first prompt of rkflow's, the second, and so on
	lag        time.Duration // how long it takes to read its input
	swallows   int           // how many Enters it ignores
	chips      bool          // it shows a paste as a placeholder
	noStatus   bool          // it has no status file, though it is readable
	suggests   bool          // an Enter in a /command's line runs /clear
	hooksEarly bool          // its hook for a prompt runs when that is queued, and not when its turn begins
	bareTo     time.Time     // it shows its saved conversation from then
	deafTo     time.Time     // it throws away what it reads until then
	hookLag    func(programs.Event) (lag time.Duration, lost bool)

	rows    []string // above its input line
	draft   string
	state   programs.State
	notice  *programs.Event
	dialog  *screen.Dialog
	shownAt time.Time
	chosen  func(option int)
	gone    bool
	unread  int      // inputs
	queued  []string // prompts that came while it was at work
	round   int      // changes when a turn is cut short
	waiting bool     // for background work
	hookAt  time.Time

	prompts []string // all that it has been given
	choices []string // the options that rkflow has picked
}

// move is one thing that an agent does in a turn. It calls next to go on.
type move func(a *agent, next func())

func (a *agent) play(moves []move) {
	if round := a.round; len(moves) > 0 {
		moves[0](a, func() {
			if a.round == round && !a.gone {
				a.play(moves[1:])
			}
		})
	}
}

func (a *agent) readable() bool { return a.kind == readable || a.kind == unhooked }

// report writes an event to the transcript, and runs its hook.
func (a *agent) report(e programs.Event) {
	a.record(e)
	a.hook(e)
}

func (a *agent) record(e programs.Event) {
	if a.readable() {
		a.w.transcript = append(a.w.transcript, Event{Event: e, Time: a.w.now})
	}
}

// hook delivers an event late or never, but in order.
func (a *agent) hook(e programs.Event) {
	lag, lost := time.Duration(0), false
	if a.hookLag != nil {
		lag, lost = a.hookLag(e)
	}
	if lost || a.kind == unhooked || a.kind == silent {
		return
	}
	if due := a.w.now.Add(lag); due.After(a.hookAt) {
		a.hookAt = due
	}
	a.w.after(a.hookAt.Sub(a.w.now), func() { a.w.hear(e, a.kind != stating) })
}

// input takes what the terminal passes on. It judges the input by what the pane shows at that time.
func (a *agent) input(text string, pasted bool) {
	switch choice := len(text) == 1 && text >= "1" && text <= "9"; {
	case a.gone:
		a.w.fail("%q went to the shell that has replaced the agent", text)
	case choice && a.dialog == nil:
		a.w.fail("the key %q went with no dialog on the screen", text)
	case !choice && a.dialog != nil && a.dialog.Kind != screen.Question && text != programs.Esc:
		a.w.fail("%q went to a dialog", text)
	case strings.Contains(a.draft, theirs) && (pasted || text == "\r"):
		a.w.fail("%q went into a person's draft", text)
	}
	a.unread++
	a.w.after(a.lag, func() {
		if a.unread--; !a.gone && !a.w.now.Before(a.deafTo) {
			a.read(text, pasted)
		}
	})
}

func (a *agent) read(text string, pasted bool) {
	option, err := strconv.Atoi(text)
	switch {
	case text == programs.Esc:
		a.escape()
	case a.dropsKeys():
	case a.dialog != nil && a.dialog.Kind == screen.Question && pasted:
		a.dialog.Options = slices.Concat(a.dialog.Options[:len(a.dialog.Options)-1], []string{text})
	case a.dialog != nil && a.dialog.Kind == screen.Question && text == "\x1b[B":
		a.dialog.Selected++
	case a.dialog != nil && a.dialog.Kind == screen.Question && text == "\r":
		a.choices = append(a.choices, a.dialog.Options[a.dialog.Selected])
		a.pick(a.dialog.Selected)
	case a.dialog != nil && text == "\r":
		a.w.fail("a spare Enter has answered a dialog")
	case a.dialog != nil && err == nil:
		a.choices = append(a.choices, a.dialog.Options[option-1])
		a.pick(option - 1)
	case a.dialog != nil:
	case err == nil:
		a.w.fail("a dialog's key has landed in the input box")
	case text == "\r" && a.swallows > 0:
		a.swallows--
	case text == "\r" && strings.TrimSpace(a.draft) != "":
		prompt := strings.TrimSpace(a.draft)
		if a.suggests && strings.HasPrefix(prompt, "/") && !strings.Contains(a.draft, "\n") {
			prompt = "/clear"
		}
		a.draft, a.prompts = "", append(a.prompts, prompt)
		a.take(prompt)
	case text == "\r" && a.state == programs.Active:
		a.w.fail("a spare Enter came during the turn, and could have answered a dialog")
	case strings.HasPrefix(text, clearLine), text == "\x03":
		a.draft = ""
	case text != "\r":
		a.draft += text
	}
}

// theirs is in all that a person types.
const theirs = "what a person wrote"

// take starts a turn, or keeps the prompt for later.
func (a *agent) take(prompt string) {
	if a.state == programs.Waiting && a.dialog == nil { // it is the answer to its question
		a.state = programs.Idle
	}
	if a.state != programs.Idle {
		if a.queued = append(a.queued, prompt); a.hooksEarly {
			a.hook(programs.Event{Kind: programs.Prompt, Text: prompt})
		}
		return
	}
	a.hook(programs.Event{Kind: programs.Prompt, Text: prompt})
	a.begin(prompt)
}

func (a *agent) begin(prompt string) {
	a.state, a.notice, a.rows = programs.Active, nil, append(a.rows, "> "+prompt)
	a.record(programs.Event{Kind: programs.Prompt, Text: prompt})
	switch {
	case prompt == checkPrompt && a.waiting:
		a.play([]move{think(time.Second), stopWith(programs.Event{Kind: programs.Working, Shells: true, Text: "WAITING"})})
	case prompt == checkPrompt:
		a.play([]move{think(time.Second), stopWith(programs.Event{Kind: programs.Working, Shells: true, Text: "DONE"})})
	case strings.Contains(prompt, theirs):
		a.play([]move{think(time.Second), say("an answer to the person")})
	case len(a.work) == 0:
		a.play([]move{think(time.Second), say("an answer to a prompt too many")})
	default:
		moves := a.work[0]
		a.work = a.work[1:]
		a.play(moves)
	}
}

func (a *agent) rest() {
	if a.state = programs.Idle; len(a.queued) > 0 {
		prompt := a.queued[0]
		if a.queued = a.queued[1:]; a.hooksEarly {
			a.begin(prompt)
		} else {
			a.take(prompt)
		}
	}
}

// escape ends a turn. No hook runs.
func (a *agent) escape() {
	if a.state == programs.Active || a.state == programs.Waiting {
		a.round++
		a.dialog, a.notice = nil, &programs.Event{Kind: programs.Interrupted}
		a.record(*a.notice)
		a.rest()
	}
}

func (a *agent) show(d screen.Dialog, chosen func(int)) {
	a.dialog, a.shownAt, a.chosen, a.state = &d, a.w.now, chosen, programs.Waiting
}

// dropsKeys reports whether it shows a dialog that is too new to take keys.
func (a *agent) dropsKeys() bool {
	return a.dialog != nil && a.w.now.Sub(a.shownAt) < 250*time.Millisecond
}

func (a *agent) pick(option int) {
	a.dialog, a.state = nil, programs.Active
	a.chosen(option)
}

// draw gives what its pane shows.
func (a *agent) draw() (s screen.Screen, r programs.Reading) {
	draft, last := a.draft, ""
	if a.chips {
		draft = strings.Replace(draft, task, "[Pasted text #1 +126 lines]", 1)
	}
	s.Lines = append(make([]string, 0, 5), a.rows[max(len(a.rows)-3, 0):]...)
	switch {
	case a.gone:
		last = "$ "
	case a.dialog != nil:
		last = a.dialog.Question
	case a.state == programs.Unknown:
	case a.readable() || a.state == programs.Idle:
		last = "> " + draft
	case a.state == programs.Waiting:
		last = "Shall I go on? [y/n] " + draft
	default:
		s.Lines = append(s.Lines, "thinking...")
	}
	s.Lines = append(s.Lines, strings.TrimRight(last, " "))
	s.CursorX, s.CursorY = len([]rune(last)), len(s.Lines)-1
	if a.readable() && !a.gone {
		r = programs.Reading{State: a.state, Box: a.dialog == nil && a.state != programs.Unknown, Draft: draft, Ending: a.notice}
		if a.dialog != nil {
			r.Dialog = new(*a.dialog)
		}
	}
	return s, r
}

// The moves.

func think(d time.Duration) move { return func(a *agent, next func()) { a.w.after(d, next) } }

func stopWith(e programs.Event) move {
	return func(a *agent, next func()) {
		if a.rows = append(a.rows, e.Text); e.Kind == programs.Failed || e.Kind == programs.Limited {
			a.notice = &e
		}
		a.report(e)
		a.rest()
		next()
	}
}

func say(text string) move { return stopWith(programs.Event{Kind: programs.Reply, Text: text}) }

func die(a *agent, _ func()) { a.gone = true }

func useTool(a *agent, next func()) {
	a.report(programs.Event{Kind: programs.Working})
	next()
}

// request asks for leave to run a command. A refusal ends the turn.
func request(command string) move {
	return func(a *agent, next func()) {
		a.hook(programs.Event{Kind: programs.Permission, Request: &approve.Request{Kind: approve.Command, Command: command}})
		a.show(screen.Dialog{Kind: screen.Permission, Subject: screen.Command, Question: "Proceed?", Detail: command, Options: []string{"Yes", "No"}, Input: screen.Digit}, func(option int) {
			if option == 0 {
				useTool(a, next)
			} else {
				a.escape()
			}
		})
	}
}

func showDialog(d screen.Dialog) move {
	return func(a *agent, next func()) { a.show(d, func(int) { next() }) }
}

// wakeAfter goes on when background work has ended, as soon as the agent is idle.
func wakeAfter(d time.Duration, e programs.Event) move {
	return func(a *agent, next func()) {
		a.waiting = true
		var wake func()
		wake = func() {
			if a.state != programs.Idle {
				a.w.after(time.Second, wake)
				return
			}
			a.waiting, a.state = false, programs.Active
			a.report(e)
			next()
		}
		a.w.after(d, wake)
	}
}

func wokenAfter(d time.Duration) move {
	return wakeAfter(d, programs.Event{Kind: programs.Working, Woken: true})
}

// background stops with work under way.
func background(text string) move {
	return stopWith(programs.Event{Kind: programs.Working, Shells: true, Text: text})
}

// sentBack replies, and stays busy while a user's stop hook runs, which then sends it back to work.
func sentBack(text string, after time.Duration) move {
	return func(a *agent, next func()) {
		a.report(programs.Event{Kind: programs.Reply, Text: text})
		a.w.after(after, next)
	}
}
