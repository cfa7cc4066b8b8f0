package mux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Written is the result of a write under the read guard.
type Written struct {
	Pane   string `json:"pane"`
	Joined bool   `json:"joined,omitempty"` // newlines became spaces, since one could have submitted the text
}

// Type types text, and no Enter. One character goes as a key press, since a dialog drops a paste.
func (b Bridge) Type(ctx context.Context, pane tmux.Ref, text string) (Written, error) {
	text = strings.TrimRight(screen.Sanitize(text), "\n")
	switch {
	case text == "":
		return Written{}, usagef("the text to type is empty; Enter is a key: rkflow mux keys %s Enter", pane.ID)
	case len(text) > maxText:
		return Written{}, usagef("the text is %d bytes, and the limit is %d: put it in a file, and name that", len(text), maxText)
	}
	w, buffer := Written{Pane: pane.ID}, "rkflow-type-"+Token()
	err := b.write(ctx, pane, func(v View) error {
		// tmux does not tell whether a program takes bracketed pastes. An agent's input box does.
		if strings.Contains(text, "\n") && (!v.Reading.Box || v.Reading.Dialog != nil) {
			text, w.Joined = strings.ReplaceAll(text, "\n", " "), true
		}
		if len(text) > proc.MaxCanonicalLine && proc.Canonical(v.TTY) {
			return usagef("the program in %s reads its terminal by lines, which would cut a line of %d bytes at %d", v.ID, len(text), proc.MaxCanonicalLine)
		}
		err := b.Server.Tmux.Load(tmux.Buffer{Name: buffer, Text: text})
		pasted := false
		if err == nil {
			pasted, err = b.Server.Tmux.Paste(v.Unchanged(), buffer, utf8.RuneCountInString(text) > 1)
		}
		if !pasted {
			b.Server.Tmux.Discard(buffer)
			return cmp.Or(err, fmt.Errorf("pane %s has just changed, and nothing was typed: read it again", v.ID))
		}
		return nil
	})
	return w, err
}

// Message is Type, with the sender's header first.
func (b Bridge) Message(ctx context.Context, pane tmux.Ref, text string) (Written, error) {
	if strings.TrimSpace(screen.Sanitize(text)) == "" {
		return Written{}, usagef("the message is blank")
	}
	return b.Type(ctx, pane, b.Server.Header()+" "+text)
}

// Keys presses keys, by their tmux names.
func (b Bridge) Keys(ctx context.Context, pane tmux.Ref, keys []string) (Written, error) {
	return Written{Pane: pane.ID}, b.write(ctx, pane, func(v View) error { return b.Server.Keys(v.Pane, keys) })
}

// write takes its turn at a pane, and uses up the caller's read. Wrong usage costs no read.
func (b Bridge) write(ctx context.Context, pane tmux.Ref, do func(View) error) error {
	s := b.Server
	read, _, err := readMarks.Read(s.Home.Shared(), b.markKey(pane))
	if err := cmp.Or(err, checkRead(read)); err != nil {
		return err
	}
	release, err := s.Hold(ctx, pane)
	if err != nil {
		return err
	}
	defer release()
	if read, err = b.spend(pane); err != nil {
		return err
	}
	v, err := s.View(pane, ProgramIn(proc.Snapshot().Tree(pane.PID)))
	if err != nil {
		return err
	} else if v.InputOff {
		return fmt.Errorf("pane %s has its input switched off", v.ID)
	}
	if err = do(v); errors.Is(err, ErrUsage) {
		return cmp.Or(b.mark(pane, read), err)
	}
	return err
}
