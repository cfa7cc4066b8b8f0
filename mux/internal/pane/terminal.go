package pane

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Readable reports whether rkflow can read a program's input box. Any other program is known only by what it reports.
func Readable(p programs.Program) bool { return !p.Traits().Unreadable }

// Target describes a program to the machines.
func Target(name string, p programs.Program) turn.Target {
	timings := turn.Default()
	timings.Wake = fault.Duration("RKFLOW_TEST_WAKE", timings.Wake)
	timings.Outage = fault.Duration("RKFLOW_TEST_OUTAGE", timings.Outage)
	return turn.Target{Name: name, Readable: Readable(p), Traits: p.Traits(), Keys: p, Timings: timings}
}

// Token gives a random word that is safe in a tmux format, a file name and a shell.
func Token() string { return strings.ToLower(rand.Text()[:16]) }

// Terminal observes one pane, and performs the actions on it.
type Terminal struct {
	Tmux    tmux.Client
	Ref     tmux.Ref
	Program programs.Program
	Last    tmux.Look // input goes only while the pane is as this shows it; zero if the pane is no more
	Refused bool      // the last input did not go
}

// Look looks at the pane.
func (t *Terminal) Look() (turn.Pane, error) {
	if t.Ref.ID == "" { // a launch was cut short; tmux would take no id for its current pane
		return turn.Pane{Gone: true}, nil
	}
	look, err := t.Tmux.Look(t.Ref.ID)
	if tmux.Gone(err) || err == nil && look.Ref() != t.Ref {
		t.Last = tmux.Look{}
		return turn.Pane{Gone: true}, nil
	} else if err != nil {
		return turn.Pane{}, err
	}
	t.Last = look
	shown := Screen(look)
	var reading programs.Reading
	if !look.Dead {
		reading = t.Program.Read(shown)
	}
	return Describe(look, shown, reading, Readable(t.Program)), nil
}

// Screen parses a look's capture.
func Screen(look tmux.Look) screen.Screen {
	s := screen.New(look.Capture)
	s.Title, s.CursorX, s.CursorY = look.Title, look.CursorX, look.CursorY
	return s
}

// Describe gives a look as the machines take it. The terminal's modes matter only for a program that is not readable.
func Describe(look tmux.Look, shown screen.Screen, reading programs.Reading, readable bool) turn.Pane {
	p := Option(look.Pane)
	p.Capture, p.Screen, p.Reading, p.Buffers, p.AtShell = look.Capture, shown, reading, look.Buffers, AtShell(look.Pane)
	if !readable && !look.Dead {
		p.Canonical, p.ByLines = proc.Canonical(look.TTY), proc.ByLines(look.TTY)
		p.Blocked = p.Canonical && proc.Reading(look.PID)
	}
	return p
}

// Option describes a pane without its screen.
func Option(p tmux.Pane) turn.Pane {
	told := Told(p)
	return turn.Pane{
		ID: p.ID, Gone: p.Dead, Width: p.Width, Height: p.Height, Alternate: p.Alternate, CursorShown: p.CursorShown, InputOff: p.InputOff,
		Printed: time.Unix(int64(p.Activity)+1, 0), Option: p.State, Told: told.State, ToldAt: told.Since, Writes: p.Writes, Trail: p.Trail,
	}
}

// LongLineError is the error for a text that the terminal would cut.
type LongLineError struct{ error }

// Perform performs an action on the pane. It fails for any other.
func (t *Terminal) Perform(action turn.Action) (done bool, err error) {
	guard := t.Last.Unchanged()
	switch a := action.(type) {
	case turn.Stage:
		return true, t.Stage(t.Last, a)
	case turn.Discard:
		t.Tmux.Discard(a.Buffers...)
		return true, nil
	case turn.Press:
		done, err = t.Tmux.Press(guard, a.Key)
	case turn.Paste:
		if a.Key != "" {
			done, err = t.Tmux.PasteKey(guard, a.Buffer, a.Key)
		} else {
			done, err = t.Tmux.Paste(guard, a.Buffer, a.Bracketed)
		}
		fault.Point("after a paste")
	default:
		return false, fmt.Errorf("%w: the action %T in this place", errors.ErrUnsupported, action)
	}
	t.Refused = !done
	return done, err
}

// Stage loads a parcel into tmux.
func (t *Terminal) Stage(look tmux.Look, s turn.Stage) error {
	for line := range strings.Lines(s.Text) {
		if len(line) > proc.MaxCanonicalLine && proc.Canonical(look.TTY) {
			return LongLineError{fmt.Errorf("the program in %s reads its terminal by lines, which would cut a line of %d bytes at %d", look.ID, len(line), proc.MaxCanonicalLine)}
		}
	}
	t.Tmux.Discard(slices.DeleteFunc(slices.Clone(look.Buffers), func(b string) bool { return !strings.HasPrefix(b, s.Prefix) })...)
	return t.Tmux.Load(tmux.Buffer{Name: s.Parcel.Text, Text: s.Text}, tmux.Buffer{Name: s.Parcel.Enter, Text: "\r"})
}

// Observe starts an observation.
func (t *Terminal) Observe(j turn.Journal) turn.Observation {
	o := turn.Observation{Journal: j, Refused: t.Refused, Nonce: Token()}
	t.Refused = false
	return o
}
