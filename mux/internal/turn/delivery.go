package turn

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Delivery takes one text from its paste to the program's taking it. Every machine that sends a text has one.
type Delivery struct {
	Text     string
	Parcel   Parcel
	Readable bool
	Settle   time.Duration // an Enter sooner than this after the echo is not a submit
	Reports  bool          // the program says so when it takes a text
	Timings  *Timings

	pasted, echoed, entered time.Time // by this process
	staged                  string    // the words down to the cursor, just before the Enter
	nudge                   nudge
}

// maxNudges is how often a swallowed Enter is pressed again.
const maxNudges = 4

// nudge is the state of pressing Enter again.
type nudge struct {
	count  int
	spaced time.Time // when the space went; zero while none is out
	x, y   int       // the cursor before it
	moved  time.Time
}

// Refused takes back the last key of a Nudge, which did not go.
func (d *Delivery) Refused() {
	n := &d.nudge
	if n.spaced.IsZero() && n.count > 0 {
		n.count--
	}
	n.spaced = time.Time{}
}

// Obstacle says why a paste would not land in the input box, or gives "".
func (d *Delivery) Obstacle(p Pane) string {
	switch {
	case p.InputOff:
		return "its pane has input switched off"
	case p.Reading.Dialog != nil:
		return "it shows a dialog: " + p.Reading.Dialog.Question
	case d.Readable && !p.Reading.Box:
		return "it shows no input box"
	}
	return ""
}

// Paste pastes the text.
func (d *Delivery) Paste(now time.Time) Action {
	d.pasted, d.echoed, d.entered, d.staged, d.nudge = now, time.Time{}, time.Time{}, "", nudge{}
	return Paste{Buffer: d.Parcel.Text, Bracketed: true}
}

// Echoed reports whether the text stands in the input box, with no dialog over it.
func (d *Delivery) Echoed(p Pane, now time.Time) bool {
	switch before := d.Parcel.Before; {
	case p.Reading.Dialog != nil:
		return false
	case d.Readable:
		return p.Reading.Box && p.Reading.Draft != "" && (screen.Holds(p.Reading.Draft, d.Text) || screen.AtCursor(p.Screen, d.Text))
	case screen.Echoed(before, p.Screen, d.Text):
		return true
	default: // a program that says it is idle, and whose cursor the paste has just moved, shows the text in some way of its own
		since, moved := now.Sub(d.pasted), p.Screen.CursorX != before.CursorX || p.Screen.CursorY != before.CursorY
		return moved && since > d.Timings.OwnEchoFrom && since < d.Timings.OwnEchoTo && p.Told == programs.Idle
	}
}

// Submit gives the Enter once the echo has shown for as long as the program needs, and else nil.
func (d *Delivery) Submit(p Pane, now time.Time) Action {
	if !d.Echoed(p, now) {
		return nil
	}
	if d.echoed.IsZero() {
		d.echoed = now
	}
	if now.Sub(d.echoed).Abs() < d.Settle {
		return nil
	}
	d.entered, d.staged = now, wordsToCursor(p.Screen)
	return Paste{Buffer: d.Parcel.Enter}
}

func wordsToCursor(s screen.Screen) string {
	return screen.Words(s.Lines[:min(s.CursorY+1, len(s.Lines))])
}

// Unsent reports whether the text is still in the input box.
func (d *Delivery) Unsent(p Pane, now time.Time) bool {
	if d.Readable {
		return d.Echoed(p, now)
	}
	if p.Reading.Dialog != nil || p.Screen.CursorY >= len(p.Screen.Lines) || !screen.AtCursor(p.Screen, d.Text) {
		return false
	}
	// An Enter that was taken leaves the cursor below the text, at the margin; unless the program would have said so.
	below := p.Screen.CursorX == 0 && strings.TrimSpace(p.Screen.Lines[p.Screen.CursorY]) == ""
	printed := d.staged != "" && !strings.HasSuffix(d.staged, wordsToCursor(p.Screen))
	return (!below || d.Reports) && !printed && !p.Canonical
}

// Nudge is called while a program has not taken a text whose Enter has gone. It gives a key to press, or nil.
//
// A slow program and a swallowed Enter look the same, and spare Enters queue up
// and later approve a dialog. So Nudge types a space, and presses again only
// once that has moved the cursor: then the program has read the first Enter, and
// still holds the text. It reports false when it has no tries left.
func (d *Delivery) Nudge(p Pane, now time.Time) (key Action, hopeful bool) {
	n := &d.nudge
	if d.entered.IsZero() { // an earlier process sent the Enter, and a space of its own may still be unread
		d.entered = now.Add(d.Timings.Unread)
	}
	switch {
	case now.Sub(d.entered) < d.Timings.Nudge || !d.Unsent(p, now):
	case n.count == maxNudges:
		return nil, false
	case n.spaced.IsZero():
		n.spaced, n.x, n.y = now, p.Screen.CursorX, p.Screen.CursorY
		return Press{" "}, true
	case p.Screen.CursorX == n.x && p.Screen.CursorY == n.y:
	case n.moved.IsZero():
		n.moved = now
	case now.Sub(n.moved) >= d.Timings.NudgeGap<<n.count:
		d.nudge, d.entered = nudge{count: n.count + 1}, now
		return Press{"\r"}, true
	}
	return nil, true
}

// OneLine is a text for a program that would take each of its lines for a prompt.
func OneLine(text string) string { return strings.ReplaceAll(strings.Trim(text, "\n"), "\n", " ") }

// PastSuggestions puts a /command on the second line where that is needed to keep a program's suggestions from opening.
// A busy program may still suggest what it had for an empty line, and the Enter would run that: /clear, say.
// A line break at the end would do too, but Ctrl-U could then not take the command back.
func PastSuggestions(text string, t programs.Traits) string {
	if t.Suggests && strings.HasPrefix(strings.TrimSpace(text), "/") && !strings.Contains(text, "\n") {
		return "\n" + text
	}
	return text
}

// carry points the step's delivery at a text and at the journal's parcel.
func (s *step) carry(text string) {
	d := &s.delivery
	if d.Text, d.Readable, d.Settle, d.Timings = text, s.Readable, s.Traits.Settle, s.Timings; s.Journal.Mark.Lines {
		d.Text = OneLine(text)
	}
	if s.Journal.Parcel != nil {
		d.Parcel = *s.Journal.Parcel
	}
}

// pack gives the journal for a paste now, and the Stage that it needs if its parcel is a new one.
func (s *step) pack(prefix, text string, byLines bool) (j Journal, stage *Stage) {
	j = Journal{Token: s.Agent.Token, Memory: s.Agent.Memory, Mark: Mark{
		Seq: s.seq(), Writes: s.Pane.Writes, State: s.Pane.Option, Transcript: s.Files.Transcript, Offset: s.Files.Size,
		Time: s.now, Cut: s.Agent.Cut, Lines: s.Journal.Mark.Lines, Answer: s.doing() == programs.Waiting,
	}}
	before := screen.Screen{Lines: s.Pane.Screen.Lines, CursorX: s.Pane.Screen.CursorX, CursorY: s.Pane.Screen.CursorY}
	if old := s.Journal.Parcel; old != nil && old.phase(s.Pane) == Gated { // its paste was refused
		j.Parcel = &Parcel{old.Text, old.Enter, before}
	} else {
		j.Parcel = &Parcel{prefix + s.Nonce + "-text", prefix + s.Nonce + "-enter", before}
		if j.Mark.Lines = byLines && !s.Readable && s.Pane.ByLines; j.Mark.Lines {
			text = OneLine(text)
		}
		stage = &Stage{*j.Parcel, PastSuggestions(text, s.Traits), prefix}
	}
	s.delivery.Parcel = *j.Parcel
	return j, stage
}

// seq gives the number of the last event from a hook.
func (s *step) seq() uint64 {
	if n := len(s.Hooks); n > 0 {
		return s.Hooks[n-1].Seq
	}
	return s.Journal.Mark.Seq
}

func (s *step) paste() {
	s.acted = s.now
	s.do(s.delivery.Paste(s.now))
}

func (s *step) echoed() bool { return s.delivery.Echoed(s.Pane, s.now) }

// unsent is worked out once in a step, since the text may be long.
func (s *step) unsent() bool {
	if s.inBox == nil {
		s.inBox = new(s.delivery.Unsent(s.Pane, s.now))
	}
	return *s.inBox
}

// submit sends the Enter if it is time, and reports whether it has.
func (s *step) submit() bool {
	enter := s.delivery.Submit(s.Pane, s.now)
	if enter != nil {
		s.acted = s.now
		s.do(enter)
	}
	return enter != nil
}

// nudge reports false once Enter has been pressed in vain too often.
func (s *step) nudge() bool {
	key, hopeful := s.delivery.Nudge(s.Pane, s.now)
	if s.lookAgainIn(s.Timings.NudgeLook); key != nil {
		s.do(key)
	}
	return hopeful
}

// probeKey is typed to see whether a program is listening. No person's draft consists of it.
const probeKey = "¤"

// probe is the state of that test.
type probe struct {
	sent          time.Time
	shown, passed bool
}

// listening reports whether a program that draws its input box early has shown that it reads it.
// Until then a paste would be lost, or be taken for keys. It types one character, and takes that back.
func (s *step) listening() bool {
	p, due := &s.probe, s.now.Sub(s.probe.sent).Abs() >= s.Timings.Reprobe
	loading := s.Pane.Reading.Bare && s.Agent.Turns > 0 && !s.Agent.Warm // the conversation would replace the prompt
	switch {
	case loading && !s.lasted(loadingTimer, true, s.Timings.Load):
		return false
	case s.Pane.probed():
		if !p.shown || due {
			s.do(Press{clearLine})
			p.sent, s.acted = s.now, s.now
		}
		p.shown, p.passed = true, false
	case p.passed || p.shown || s.Traits.Warmup == 0 || s.Agent.Warm || strings.Contains(s.Pane.Trail, "a"):
		p.passed = true
	case s.Pane.Drafted() || s.doing() != programs.Idle: // it is in use
		return true
	case due:
		s.do(Press{probeKey})
		p.sent, s.acted = s.now, s.now
	}
	return p.passed
}

// clearLine is Ctrl-U.
const clearLine = "\x15"
