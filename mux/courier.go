package mux

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
)

// maxText is the most bytes that are sent to a pane at once.
const maxText = 8 << 20

// Parcel is a text and its Enter, waiting in two tmux buffers. Which of them
// are left says how far the delivery has come, also to a later process.
type Parcel struct {
	Text   string        `json:"text"`
	Enter  string        `json:"enter"`
	Before screen.Screen `json:"before"` // the screen before the paste
}

// Phase is how far a delivery has come.
type Phase int

// The phases. A buffer that is gone was pasted, which does not prove that the
// program took it: a dialog drops pastes.
const (
	Staged Phase = iota
	Pasted
	Entered
)

// Phase reads a parcel's phase from a view.
func (p Parcel) Phase(v View) Phase {
	switch {
	case slices.Contains(v.Buffers, p.Text):
		return Staged
	case slices.Contains(v.Buffers, p.Enter):
		return Pasted
	}
	return Entered
}

// Courier lets a program deliver one text to one pane by hand, as rkflow's own machines do. Each method takes a fresh view, and
// acts only if the pane is still as that view shows it.
type Courier struct {
	Server  Server
	Program program.Program
	Text    string
	Parcel  Parcel
	Reports bool // the program says so when it takes a text

	delivery turn.Delivery
}

// NewCourier prepares a text for a program: no control character survives, and
// nothing that the program would take as a command.
func NewCourier(s Server, p program.Program, text string) (*Courier, error) {
	text = screen.Sanitize(text)
	switch {
	case strings.TrimSpace(text) == "":
		return nil, usagef("the text to send is blank")
	case len(text) > maxText:
		return nil, usagef("the text to send is %d bytes, and the limit is %d: put it in a file, and name that", len(text), maxText)
	}
	return &Courier{Server: s, Program: p, Text: p.Defuse(text)}, nil
}

// machine gives the delivery, brought up to the courier's fields.
func (c *Courier) machine() *turn.Delivery {
	d := &c.delivery
	d.Text, d.Parcel, d.Reports, d.Timings = c.Text, turn.Parcel(c.Parcel), c.Reports, turn.Default()
	d.Readable, d.Settle = Known(c.Program), c.Program.Traits().Settle
	return d
}

// perform performs an action, if there is one.
func (c *Courier) perform(v View, action turn.Action) (bool, error) {
	if action == nil {
		return false, nil
	}
	done, err := (&pane.Terminal{Tmux: c.Server.Tmux, Last: v.Look}).Perform(action)
	return done, asUsage(err)
}

// asUsage makes a text that is too long for its terminal the caller's fault.
func asUsage(err error) error {
	if errors.As(err, new(pane.LongLineError)) {
		return usagef("%v", err)
	}
	return err
}

// Obstacle says why a paste would not land in the input box, or gives "".
func (c *Courier) Obstacle(v View) string { return c.machine().Obstacle(v.forMachine(c.Program)) }

// Drafted reports whether a known program's input box holds something.
func Drafted(v View) bool { return turn.Pane{Reading: v.Reading}.Drafted() }

// Stage loads the parcel into tmux, and notes the screen before the paste. The
// buffers' names start with prefix; leftovers with it are removed.
func (c *Courier) Stage(v View, prefix string) error {
	name := prefix + Token()
	c.Parcel = Parcel{Text: name + "-text", Enter: name + "-enter"}
	c.Note(v)
	_, err := c.perform(v, turn.Stage{Parcel: turn.Parcel(c.Parcel), Text: turn.PastSuggestions(c.Text, c.Program.Traits()), Prefix: prefix})
	return err
}

// Note takes a view as the screen before the paste.
func (c *Courier) Note(v View) {
	c.Parcel.Before = screen.Screen{Lines: v.Screen.Lines, CursorX: v.CursorX, CursorY: v.CursorY}
}

// Paste pastes the text.
func (c *Courier) Paste(v View) (bool, error) { return c.perform(v, c.machine().Paste(time.Now())) }

// Echoed reports whether the text stands in the input box, with no dialog over it.
func (c *Courier) Echoed(v View) bool { return c.machine().Echoed(v.forMachine(c.Program), time.Now()) }

// Submit sends the Enter, once the echo has shown for as long as the program needs.
func (c *Courier) Submit(v View) (bool, error) {
	return c.perform(v, c.machine().Submit(v.forMachine(c.Program), time.Now()))
}

// Unsent reports whether the text is still in the input box.
func (c *Courier) Unsent(v View) bool { return c.machine().Unsent(v.forMachine(c.Program), time.Now()) }

// Nudge is called while a program has not taken a text whose Enter has gone. It presses Enter again
// only where the program has provably swallowed the last, and reports false when it has no tries left.
func (c *Courier) Nudge(v View) (hopeful bool, err error) {
	key, hopeful := c.machine().Nudge(v.forMachine(c.Program), time.Now())
	pressed, err := c.perform(v, key)
	if key != nil && !pressed {
		c.delivery.Refused()
	}
	return hopeful, err
}

// Discard removes what is left of the parcel.
func (c *Courier) Discard() { c.Server.Tmux.Discard(c.Parcel.Text, c.Parcel.Enter) }

// Press sends one key, as raw terminal input, if the pane is as the view shows it.
func (s Server) Press(v View, key string) (bool, error) { return s.Tmux.Press(v.Unchanged(), key) }

// Backoff gives the pause before the next look, for a wait that has lasted so long.
func Backoff(waited time.Duration) time.Duration { return turn.Backoff(waited) }
