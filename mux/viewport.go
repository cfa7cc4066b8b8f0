package mux

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/tmux"
)

// Viewport is what a pane shows.
type Viewport struct {
	SchemaVersion int      `json:"schema_version"`
	Pane          string   `json:"pane"`
	Cols          int      `json:"cols"`
	Rows          int      `json:"rows"`
	Cursor        Cursor   `json:"cursor"`
	Lines         []string `json:"lines"` // one for each row, top first, with no spaces at the end
}

// Cursor is a cursor's place, from 0.
type Cursor struct {
	X       int  `json:"x"`
	Y       int  `json:"y"`
	Visible bool `json:"visible"`
}

// Viewport reads what a pane shows, also a dead one.
func (s Server) Viewport(pane tmux.Ref) (Viewport, error) {
	v, err := s.View(pane, Custom())
	if err != nil && !v.Dead {
		return Viewport{}, err
	}
	return v.viewport(), nil
}

func (v View) viewport() Viewport {
	lines := make([]string, v.Height)
	for i := range min(len(lines), len(v.Screen.Lines)) {
		lines[i] = strings.TrimRight(v.Screen.Lines[i], " ")
	}
	return Viewport{1, v.ID, v.Width, v.Height, Cursor{v.CursorX, v.CursorY, v.CursorShown}, lines}
}

// Sight is what to wait for on a screen: a line that matches, or else so long with no change.
type Sight struct {
	Line *regexp.Regexp
	Idle time.Duration
}

// WaitFor waits for a sight, and gives the screen. If ctx ends first, the last screen comes with the error.
func (s Server) WaitFor(ctx context.Context, pane tmux.Ref, want Sight) (Viewport, error) {
	var last View
	for begun, changed := time.Now(), time.Now(); ; {
		// Rows are joined first, so the screen that is returned is no older than the match.
		seen, unread := s.showsLine(pane, want.Line)
		v, err := s.View(pane, Custom())
		if v.Capture != last.Capture || v.CursorX != last.CursorX || v.CursorY != last.CursorY {
			changed = time.Now()
		}
		if v.Dead && !seen {
			seen, unread = s.showsLine(pane, want.Line)
		}
		switch {
		case errors.Is(err, tmux.ErrNoAnswer), errors.Is(unread, tmux.ErrNoAnswer):
		case err != nil && (!v.Dead || !seen):
			return last.viewport(), err
		case seen, want.Line == nil && time.Since(changed) >= want.Idle:
			return v.viewport(), nil
		default:
			last = v
		}
		if err := breathe(ctx, begun); err != nil {
			return last.viewport(), err
		}
	}
}

// showsLine matches each line of the screen, with wrapped rows joined.
func (s Server) showsLine(pane tmux.Ref, pattern *regexp.Regexp) (bool, error) {
	if pattern == nil {
		return false, nil
	}
	text, err := s.Tmux.Capture(pane.ID, 0, true)
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); pattern.MatchString(line) || pattern.MatchString(strings.TrimRight(line, " ")) {
			return true, nil
		}
	}
	return false, err
}
