package mux

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// ErrUsage marks a request that no state of the server could satisfy.
var ErrUsage = errors.New("wrong usage")

type usageError string

func (e usageError) Error() string      { return string(e) }
func (usageError) Is(target error) bool { return target == ErrUsage }

func usagef(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// CheckTarget refuses what is not %N, @N, =session:window or a label. A bare
// session:window is refused because tmux would try it as a window's name first.
func CheckTarget(target string) error {
	switch {
	case target == "":
	case target[0] == '%' || target[0] == '@':
		if _, err := strconv.ParseUint(target[1:], 10, 32); err == nil {
			return nil
		}
	case target[0] == '=':
		if session, window, _ := strings.Cut(target[1:], ":"); session != "" && window != "" {
			return nil
		}
	case !strings.Contains(target, ":"):
		return nil
	}
	return usagef("invalid target %q: use %%N for a pane, @N for a window, =session:window, or a label", target)
}

// Resolve finds the pane that a target names.
func (s Server) Resolve(target string) (tmux.Place, error) {
	if err := CheckTarget(target); err != nil {
		return tmux.Place{}, err
	}
	places, err := s.Tmux.Places()
	if err != nil {
		return tmux.Place{}, err
	}
	return resolve(places, target)
}

func resolve(places []tmux.Place, target string) (tmux.Place, error) {
	where := func(match func(tmux.Place) bool) []tmux.Place {
		return slices.DeleteFunc(slices.Clone(places), func(p tmux.Place) bool { return !match(p) })
	}
	var found []tmux.Place
	kind := "window"
	switch target[0] {
	case '%':
		kind, found = "pane", where(func(p tmux.Place) bool { return p.ID == target })
	case '@':
		found = where(func(p tmux.Place) bool { return p.WindowID == target })
	case '=':
		session, window, _ := strings.Cut(target[1:], ":")
		found = where(func(p tmux.Place) bool { return p.Session == session && strconv.Itoa(p.WindowIndex) == window })
		if len(found) == 0 {
			found = where(func(p tmux.Place) bool { return p.Session == session && p.WindowName == window })
		}
	default:
		kind, found = "a pane labelled", where(func(p tmux.Place) bool { return p.Label == target })
	}
	if len(found) == 0 {
		return tmux.Place{}, fmt.Errorf("%w %s: %s", tmux.ErrNoTarget, kind, target)
	}
	if slices.ContainsFunc(found, func(p tmux.Place) bool { return p.WindowID != found[0].WindowID }) {
		return tmux.Place{}, fmt.Errorf("more than one window matches %s: name it by @N", target)
	}
	// A window stands for its agent's pane, else for its active one.
	rank := func(p tmux.Place) int {
		n := 0
		if StateOf(p.Pane).State != program.Unknown {
			n = 2
		}
		if p.Active {
			n++
		}
		return n
	}
	return slices.MaxFunc(found, func(a, b tmux.Place) int { return rank(a) - rank(b) }), nil
}
