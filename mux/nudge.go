package mux

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/screen"
)

const (
	maxNudges  = 4
	nudgeAfter = time.Second
)

// nudge is the state of pressing Enter again.
type nudge struct {
	count  int
	spaced time.Time // when the space went; zero while none is out
	x, y   int       // the cursor before it
	moved  time.Time
}

// Unsent reports whether the text is still in the input box.
func (c *Courier) Unsent(v View) bool {
	if Known(c.Program) {
		return c.Echoed(v)
	}
	if v.Reading.Dialog != nil || !screen.AtCursor(v.Screen, c.Text) {
		return false
	}
	// Below the text, at the margin, is where an Enter leaves the cursor that was taken; unless the program would have said so.
	below := v.CursorX == 0 && strings.TrimSpace(v.Screen.Lines[v.CursorY]) == ""
	printed := c.staged != "" && !strings.HasSuffix(c.staged, screen.Words(v.Screen.Lines[:v.CursorY+1]))
	return (!below || c.Reports) && !printed && !proc.Canonical(v.TTY)
}

// Nudge is called while a program has not taken a text whose Enter has gone.
//
// A slow program and a swallowed Enter look the same, and spare Enters queue up
// and later approve a dialog. So Nudge types a space, and presses again only
// once that has moved the cursor: then the program has read the first Enter, and
// still holds the text. It reports false when it has no tries left.
func (c *Courier) Nudge(v View) (hopeful bool, err error) {
	n := &c.nudge
	if c.entered.IsZero() {
		c.entered = time.Now()
	}
	switch {
	case time.Since(c.entered) < nudgeAfter || !c.Unsent(v):
	case n.count == maxNudges:
		return false, nil
	case n.spaced.IsZero():
		var sent bool
		if sent, err = c.Server.Press(v, " "); sent {
			n.spaced, n.x, n.y = time.Now(), v.CursorX, v.CursorY
		}
	case v.CursorX == n.x && v.CursorY == n.y:
	case n.moved.IsZero():
		n.moved = time.Now()
	case time.Since(n.moved) >= 250*time.Millisecond<<n.count: // or this Enter too would count as part of a paste
		c.nudge, c.entered = nudge{count: n.count + 1}, time.Now()
		_, err = c.Server.Press(v, "\r")
	}
	return true, err
}
