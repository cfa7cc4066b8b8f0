package mux

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/tmux"
)

const keyNames = "enter escape tab btab space bspace up down left right home end ic insert dc delete " +
	"npage pagedown pgdn ppage pageup pgup f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 " +
	"kp0 kp1 kp2 kp3 kp4 kp5 kp6 kp7 kp8 kp9 kp/ kp* kp- kp+ kp. kpenter"

// CheckKeys refuses a word that is not a key's name, which tmux would type as text.
func CheckKeys(keys []string) error {
	for _, key := range keys {
		name := key
		if len(name) == 2 {
			name = strings.TrimPrefix(name, "^")
		}
		for len(name) > 2 && name[1] == '-' && strings.Contains("CMScms", name[:1]) {
			name = name[2:]
		}
		r, size := utf8.DecodeRuneInString(name)
		single := size == len(name) && r != utf8.RuneError && unicode.IsPrint(r)
		if !single && !slices.Contains(strings.Fields(keyNames), strings.ToLower(name)) {
			return usagef("%q is not a key: give one character, or a name such as Enter, Escape, Down, Tab or C-c", key)
		}
	}
	return nil
}

// KeyCommands gives the commands that press keys, by their tmux names, in one pane.
func KeyCommands(pane string, keys []string) []tmux.Command {
	// With synchronize-panes on, the pane's neighbours would get them too.
	send := append(tmux.Command{"send-keys", "-t", pane, "--"}, keys...)
	alone := tmux.Script(tmux.SetPane(pane, "synchronize-panes", "off"), send, tmux.SetPane(pane, "synchronize-panes", ""))
	return []tmux.Command{tmux.LeaveMode(pane), {"if-shell", "-F", "-t", pane, "#{pane_synchronized}", alone, tmux.Script(send)}}
}

// Keys presses keys in a pane, if it is still the one given and can take input.
func (s Server) Keys(p tmux.Pane, keys []string) error {
	if err := CheckKeys(keys); err != nil {
		return err
	}
	sent, err := s.Tmux.Guarded(p.Ref().Guard().And("#{pane_dead}#{pane_input_off}", "00"), KeyCommands(p.ID, keys)...)
	if err == nil && !sent {
		err = fmt.Errorf("pane %s is dead, replaced, or has its input switched off; no key was sent", p.ID)
	}
	return err
}
