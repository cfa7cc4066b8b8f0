package mux

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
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

// Courier delivers one text to one pane. Each method takes a fresh view, and
// acts only if the pane is still as that view shows it.
type Courier struct {
	Server  Server
	Program program.Program
	Text    string
	Parcel  Parcel
	Reports bool // the program says so when it takes a text

	heedless bool      // a dialog does not hold the Enter back
	pasted   time.Time // by this process
	echoed   time.Time
	entered  time.Time
	staged   string // the words down to the cursor, just before the Enter
	nudge    nudge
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

// Obstacle says why a paste would not land in the input box, or gives "".
func (c *Courier) Obstacle(v View) string {
	switch {
	case v.InputOff:
		return "its pane has input switched off"
	case v.Reading.Dialog != nil:
		return "it shows a dialog: " + v.Reading.Dialog.Question
	case !Known(c.Program):
	case !v.Reading.Box:
		return "it shows no input box"
	}
	return ""
}

// Drafted reports whether a known program's input box holds something.
func Drafted(v View) bool { return strings.TrimSpace(v.Reading.Draft) != "" }

// Stage loads the parcel into tmux, and notes the screen before the paste. The
// buffers' names start with prefix; leftovers with it are removed.
func (c *Courier) Stage(v View, prefix string) error {
	for line := range strings.Lines(c.Text) {
		if len(line) > proc.MaxCanonicalLine && proc.Canonical(v.TTY) {
			return usagef("the program in %s reads its terminal by lines, which would cut a line of %d bytes at %d", v.ID, len(line), proc.MaxCanonicalLine)
		}
	}
	c.Server.Tmux.Discard(slices.DeleteFunc(slices.Clone(v.Buffers), func(b string) bool { return !strings.HasPrefix(b, prefix) })...)
	name := prefix + Token()
	c.Parcel = Parcel{Text: name + "-text", Enter: name + "-enter"}
	c.Note(v)
	return c.Server.Tmux.Load(tmux.Buffer{Name: c.Parcel.Text, Text: c.Text}, tmux.Buffer{Name: c.Parcel.Enter, Text: "\r"})
}

// Note takes a view as the screen before the paste.
func (c *Courier) Note(v View) {
	c.Parcel.Before = screen.Screen{Lines: v.Screen.Lines, CursorX: v.CursorX, CursorY: v.CursorY}
}

// Paste pastes the text.
func (c *Courier) Paste(v View) (bool, error) {
	c.pasted = time.Now()
	return c.Server.Tmux.Paste(v.Unchanged(), c.Parcel.Text, true)
}

// Echoed reports whether the text stands in the input box, with no dialog over it.
func (c *Courier) Echoed(v View) bool {
	switch {
	case v.Reading.Dialog != nil:
		return false
	case Known(c.Program):
		return v.Reading.Box && (screen.Holds(v.Reading.Draft, c.Text) || v.Reading.Draft != "" && screen.AtCursor(v.Screen, c.Text))
	case screen.Echoed(c.Parcel.Before, v.Screen, c.Text):
		return true
	}
	// A program that says it is idle, and whose cursor our paste has just moved,
	// shows the text in some way of its own.
	since := time.Since(c.pasted)
	moved := v.CursorX != c.Parcel.Before.CursorX || v.CursorY != c.Parcel.Before.CursorY
	return moved && since > time.Second && since < 5*time.Second && StateOf(v.Pane).State == program.Idle
}

// Submit sends the Enter, once the echo has shown for as long as the program needs.
func (c *Courier) Submit(v View) (bool, error) {
	if !c.Echoed(v) {
		return false, nil
	}
	if c.echoed.IsZero() {
		c.echoed = time.Now()
	}
	if time.Since(c.echoed) < c.Program.Traits().Settle {
		return false, nil
	}
	c.entered, c.staged = time.Now(), screen.Words(v.Screen.Lines[:v.CursorY+1])
	return c.Server.Tmux.Paste(v.Unchanged(), c.Parcel.Enter, false)
}

// Discard removes what is left of the parcel.
func (c *Courier) Discard() { c.Server.Tmux.Discard(c.Parcel.Text, c.Parcel.Enter) }

// Press sends one key, as raw terminal input, if the pane is as the view shows it.
func (s Server) Press(v View, key string) (bool, error) { return s.Tmux.Press(v.Unchanged(), key) }

// Backoff gives the pause before the next look, for a wait that has lasted so long.
func Backoff(waited time.Duration) time.Duration {
	return min(max(waited/4, time.Millisecond), Sweep)
}
