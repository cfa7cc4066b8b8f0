package mux

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/tmux"
)

// awaitPrompt waits until a pane's shell reads commands.
func (s Server) awaitPrompt(ctx context.Context, pane tmux.Ref, patience time.Duration) (View, error) {
	for begun := time.Now(); ; {
		v, err := s.View(pane, Custom())
		if err != nil {
			return v, err
		}
		// A line editor takes the terminal out of line mode, and puts it back for a loop or a read.
		edits := slices.Contains([]string{"bash", "zsh", "fish"}, shellName(v.Pane))
		switch {
		case v.InputOff:
			return v, fmt.Errorf("pane %s has its input switched off", v.ID)
		case AtShell(v.Pane) && (!edits || !proc.Canonical(v.TTY)):
			return v, nil
		case time.Since(begun) > patience:
			return v, fmt.Errorf("pane %s is not at a shell prompt: %s is busy there; end that, or use another pane", v.ID, v.Command)
		}
		if err := breathe(ctx, begun); err != nil {
			return v, err
		}
	}
}

// emptyPrompt waits for a prompt with nothing typed at it. Ctrl-C is the one key
// that drops a half-typed command in every shell and editing mode, also one of
// several lines. It leaves the text on the screen.
func (s Server) emptyPrompt(ctx context.Context, pane tmux.Ref, patience time.Duration) (View, error) {
	before, err := s.awaitPrompt(ctx, pane, patience)
	if err != nil {
		return before, err
	}
	if barePrompt(before) {
		return before, s.Keys(before.Pane, []string{"C-u"}) // for keys that have not been echoed yet
	}
	if err := s.Keys(before.Pane, []string{"C-c"}); err != nil {
		return before, err
	}
	// What is typed before the new prompt is drawn can be dropped with the old line.
	var changed time.Time
	for begun, last := time.Now(), before; ; {
		v, err := s.awaitPrompt(ctx, pane, patience)
		if v.Capture != last.Capture || v.CursorY != last.CursorY {
			changed, last = time.Now(), v
		}
		drawn := !changed.IsZero() && v.CursorX > 0 && !strings.HasSuffix(cursorRow(v), "^C") && time.Since(changed) > 50*time.Millisecond
		if err != nil || drawn || time.Since(begun) > time.Second {
			return v, err
		}
		if err := breathe(ctx, begun); err != nil {
			return v, err
		}
	}
}

func cursorRow(v View) string {
	if v.CursorY >= len(v.Screen.Lines) {
		return ""
	}
	return strings.TrimRight(v.Screen.Lines[v.CursorY], " ")
}

// barePrompt reports whether the cursor's row is one of the usual prompts and nothing more.
func barePrompt(v View) bool {
	signs := "$#%❯"
	if shellName(v.Pane) == "fish" {
		signs += ">" // in other shells it asks for the rest of a command
	}
	row := cursorRow(v)
	sign, size := utf8.DecodeLastRuneInString(row)
	earlier := func(r rune) bool { return strings.Contains(row[:len(row)-size], string(r)+" ") }
	return strings.ContainsRune(signs, sign) && v.CursorX == utf8.RuneCountInString(row)+1 && !strings.ContainsFunc(signs+">", earlier)
}
