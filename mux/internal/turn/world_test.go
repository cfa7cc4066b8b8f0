package turn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

var (
	epoch   = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	timings = Default()
)

// world is a model of all that a machine touches: a clock, tmux, the store, an agent and a person.
type world struct {
	*agent
	target Target
	now    time.Time
	agenda []appointment // in order of time

	// tmux.
	buffers  []string
	contents map[string]string
	option   programs.State
	optionAt time.Time
	trail    string
	holder   string
	held     bool
	inputOff bool
	capture  string
	printed  time.Time

	// The store, and the program's files.
	journal    Journal
	stored     Agent
	hooks      []Event
	transcript []Event
	questions  map[string]Asked
	since      *Since

	person   func(Question) string // gives "" for no answer
	deadline time.Time             // of the step, if it has one
	crash    func() (down time.Duration, dies bool)
	refuse   func() bool
	refused  bool
	sluggish time.Duration // the least time between two passes while nothing happens
	nonces   int

	tracing bool
	trace   []string // the phases, and what was done in them
	asked   []string // the kinds of the questions
	why     string   // the last reason that was given for a wait
	report  *Report
	left    *Leave
	fault   string // the first broken promise
}

type appointment struct {
	at time.Time
	do func()
}

type digits struct{}

func (digits) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }

// newWorld gives an idle agent that has had one turn, whose reply is still there to be mistaken for the next.
func newWorld(k kind, work ...[]move) *world {
	w := &world{now: epoch, contents: map[string]string{}, questions: map[string]Asked{}, stored: Agent{Token: "t", Memory: "m", Turns: 1, Warm: true, Rest: "> "}}
	w.agent = &agent{w: w, kind: k, work: work, state: programs.Idle, lag: 5 * time.Millisecond}
	w.target = Target{Name: "builder", Readable: w.readable(), Keys: digits{}, Stall: 2 * time.Hour, Timings: timings}
	w.target.Traits = programs.Traits{Interrupt: []string{programs.Esc}, Unhooked: k == unhooked, Steers: k == readable}
	w.agent.report(programs.Event{Kind: programs.Prompt, Text: task})
	say("the reply of the turn before")(w.agent, func() {})
	w.sleep(time.Second)
	return w
}

func (w *world) fail(format string, args ...any) {
	if w.fault == "" {
		w.fault = fmt.Sprintf(format, args...)
	}
}

func (w *world) note(word string) {
	if w.tracing && (len(w.trace) == 0 || w.trace[len(w.trace)-1] != word) {
		w.trace = append(w.trace, word)
	}
}

func (w *world) after(d time.Duration, do func()) {
	at, i := w.now.Add(max(d, 0)), 0
	for i < len(w.agenda) && !w.agenda[i].at.After(at) {
		i++
	}
	w.agenda = slices.Insert(w.agenda, i, appointment{at, do})
}

func (w *world) sleep(d time.Duration) {
	until := w.now.Add(d)
	for len(w.agenda) > 0 && !w.agenda[0].at.After(until) {
		next := w.agenda[0]
		w.agenda, w.now = w.agenda[1:], next.at
		next.do()
	}
	w.now = until
}

// hear does what `rkflow hook` does, or with stored false what a program does that only writes its pane's state.
func (w *world) hear(e programs.Event, stored bool) {
	w.option, w.optionAt = StateAfter(e.Kind), w.now
	w.trail += string(w.option[:1])
	if stored {
		w.hooks = append(w.hooks, Event{Event: e, Seq: uint64(len(w.hooks) + 1), Time: w.now})
		w.stored.Hooked, w.stored.Prompts, w.stored.Last, w.stored.Cut = true, w.stored.Prompts || e.Kind == programs.Prompt, e.Kind, false
	}
}

func (w *world) observe() Observation {
	w.nonces++
	o := Observation{Journal: w.journal, Agent: w.stored, Hooks: w.hooks[w.journal.Mark.Seq:], Refused: w.refused, Nonce: strconv.Itoa(w.nonces), Questions: w.questions}
	o.Over, w.refused = !w.deadline.IsZero() && !w.now.Before(w.deadline), false
	o.Looked, o.Pane = true, w.look()
	if w.readable() {
		o.Files = Files{Memory: programs.Memory{Transcript: "transcript", Size: int64(len(w.transcript))}, Read: w.now}
		if w.journal.Parcel != nil {
			o.Files.Recorded = w.transcript[w.journal.Mark.Offset:]
		}
		if w.kind == readable && !w.noStatus && !w.gone {
			o.Files.State = w.state
		}
	}
	if n := len(w.transcript); n > 0 && w.transcript[n-1].Kind == programs.Compacted {
		o.Compaction = w.transcript[n-1].Event
	}
	return o
}

func (w *world) look() Pane {
	p := Pane{
		ID: "%1", Gone: w.gone, AtShell: w.gone, Width: 120, Height: 40, CursorShown: true, InputOff: w.inputOff, Buffers: w.buffers, Holder: w.holder, HeldByUs: w.held,
		Option: string(w.option), Told: w.option, ToldAt: w.optionAt, Writes: len(w.trail), Trail: w.trail, Steered: strings.HasPrefix(w.holder, "run"),
	}
	p.Screen, p.Reading = w.draw()
	p.Reading.Bare = w.now.Before(w.bareTo)
	if p.Capture = strings.Join(p.Screen.Lines, "\n"); p.Capture != w.capture {
		w.capture, w.printed = p.Capture, w.now.Add(time.Second)
	}
	p.Printed = w.printed
	return p
}

func (w *world) supply(o *Observation, need Need) {
	switch {
	case need.Again:
		o.Again = new(w.look())
	case need.Scrollback:
		o.Scrollback = new(strings.Join(slices.Concat(w.rows[:max(len(w.rows)-3, 0)], o.Pane.Screen.Lines), "\n"))
	case need.Verdict != nil:
		o.Verdict = &approve.Verdict{Decision: approve.Ask}
		if word, _, _ := strings.Cut(need.Verdict.Command, " "); word == "ls" {
			o.Verdict.Decision = approve.Allow
		} else if word == "sudo" {
			o.Verdict.Decision = approve.Deny
		}
	default:
		w.questions[need.Question] = Asked{}
	}
}

func (w *world) load(name, text string) {
	w.buffers, w.contents[name] = append(slices.Clip(w.buffers), name), text
}

func (w *world) discard(names ...string) {
	w.buffers = slices.DeleteFunc(slices.Clone(w.buffers), func(b string) bool { return slices.Contains(names, b) })
}

var keyNames = map[string]string{"\r": "Enter", " ": "Space", programs.Esc: "Esc", clearLine: "Clear", clearLine + clearLine: "Clear", "\x1b[B": "Down", probeKey: "Probe"}

func (w *world) send(text string, pasted bool) bool {
	if w.refused = w.inputOff || w.refuse != nil && w.refuse(); w.refused {
		return false
	}
	if name, named := keyNames[text]; named {
		w.note(name)
	} else if pasted {
		w.note("Paste")
	} else {
		w.note("Key" + text)
	}
	w.input(text, pasted)
	return true
}

// perform reports whether the step's other actions are to follow.
func (w *world) perform(action Action) bool {
	switch a := action.(type) {
	case Claim:
		if w.held = w.holder == ""; a.Stage != nil {
			w.perform(*a.Stage)
		}
		return w.held
	case Release:
		w.held = false
	case Stage:
		w.buffers = slices.DeleteFunc(slices.Clone(w.buffers), func(b string) bool { return strings.HasPrefix(b, a.Prefix) })
		w.load(a.Parcel.Text, a.Text)
		w.load(a.Parcel.Enter, "\r")
	case Paste:
		if !slices.Contains(w.buffers, a.Buffer) || !w.send(w.contents[a.Buffer], a.Bracketed) {
			return false
		}
		w.discard(a.Buffer)
	case Press:
		return w.send(a.Key, false)
	case Discard:
		w.discard(a.Buffers...)
	case Launch:
		w.note("Launch")
		w.gone, w.state, w.draft, w.dialog, w.stored.Launched = false, programs.Idle, "", nil, true
		w.round++
	case Write:
		if w.journal = a.Journal; a.First {
			w.stored.Turns++
		}
		w.stored.Warm = true
	case NoteDialog:
		for i, text := range a.Load {
			w.load(a.Dialog.Keys[i].Buffer, text)
		}
		if w.stored.Dialog = a.Dialog; a.Denial != nil {
			w.journal.Denial = *a.Denial
		}
	case Finish:
		if p := w.journal.Parcel; p != nil {
			w.discard(p.Text, p.Enter)
		}
		w.journal = Journal{Arrived: a.Arrived, Outcome: &a.Outcome}
		w.stored.Dialog = Dialog{Count: w.stored.Dialog.Count, Done: uint64(len(w.hooks))}
	case Leave:
		w.left = &a
	case Report:
		w.report = &a
	case NoteSince:
		w.since = &a.Since
	case Forget:
		delete(w.questions, a.Key)
	case Explain:
		if a.Why != "" {
			w.why = a.Why
		}
	case Ask:
		w.ask(a)
	}
	return true
}

func (w *world) ask(a Ask) {
	if w.questions[a.Key].Known {
		return
	}
	w.questions[a.Key], w.asked = Asked{Known: true}, append(w.asked, a.Question.Kind)
	w.note("Ask")
	w.after(10*time.Second, func() {
		if w.person == nil {
			return
		}
		if text := w.person(a.Question); text != "" {
			w.questions[a.Key] = Asked{true, &Answer{Text: text}}
		}
	})
}

// drive runs a machine until done holds, as package pane does. A crash replaces the machine by a fresh one.
func drive[M Machine[M]](w *world, fresh func() M, done func() bool) {
	crashed := func() bool {
		if w.crash == nil {
			return false
		}
		down, dies := w.crash()
		if dies {
			w.stored.Launched, w.refused = false, false
			w.sleep(down)
		}
		return dies
	}
	m, eventful := fresh(), w.now
	for pass := 0; !done() && w.fault == ""; pass++ {
		if pass == 2000 || w.now.Sub(epoch) > 24*time.Hour {
			w.fail("it never ended")
		}
		o := w.observe()
		next, actions := m.Step(o, w.now)
		for need, lacks := actions[0].(Need); lacks; need, lacks = actions[0].(Need) {
			w.supply(&o, need)
			next, actions = m.Step(o, w.now)
		}
		if m = next; w.tracing {
			if x, ok := any(m).(Exchange); ok {
				w.note(string(x.Phase))
			}
		}
		for _, action := range actions {
			if crashed() {
				m, eventful = fresh(), w.now
				break
			}
			if _, ended := action.(Finish); ended {
				w.perform(action)
				break
			}
			pause, last := action.(Pause)
			if !last && !w.perform(action) {
				pause, last = Pause{time.Millisecond}, true
			}
			switch action.(type) {
			case Paste, Press, NoteDialog:
				eventful = w.now
			}
			if !last {
				continue
			}
			// The machine must be right however late it looks, so the model saves passes where nothing happens.
			wait := max(pause.For, w.now.Sub(eventful), w.sluggish, 100*time.Millisecond)
			if w.dropsKeys() && w.sluggish < time.Second/2 { // and however soon: late looks alone would hide a key that comes too early
				wait = max(pause.For, time.Millisecond)
			}
			if len(w.agenda) > 0 && w.agenda[0].at.Sub(w.now) <= wait {
				wait = w.agenda[0].at.Sub(w.now)
				eventful = w.now.Add(wait)
			}
			w.sleep(wait)
			break
		}
	}
}

const task = "Fix the parser."

// exchange takes one exchange to its outcome, or until it is left.
func (w *world) exchange(p Prompt) Outcome {
	drive(w, func() Exchange { return NewExchange(w.target, p) }, func() bool { return w.journal.Outcome != nil || w.left != nil })
	if w.journal.Outcome == nil {
		return Outcome{}
	}
	return *w.journal.Outcome
}

// turn takes exchanges until one is the last, as package agent does.
func (w *world) turn() Outcome {
	for n, p := 1, (Prompt{Text: task}); ; n++ {
		p.Key, p.Follows, w.journal = "turn#"+strconv.Itoa(n), n > 1, Journal{}
		out := w.exchange(p)
		if w.fault != "" || out.Next == "" && out.Ending != Unsent {
			return out
		}
		if out.Next != "" {
			p.Text, p.AfterEmpty = out.Next, p.AfterEmpty || out.Ending == Empty
			w.sleep(max(out.Until.Sub(w.now), 0))
		}
	}
}

// given says how often the agent has been given a text.
func (w *world) given(text string) (n int) {
	for _, prompt := range w.prompts {
		if strings.Contains(prompt, text) {
			n++
		}
	}
	return n
}
