package mux

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// ErrGone means that a pane has closed, its program has exited, or its id is now another pane's.
var ErrGone = errors.New("gone")

// View is a look at a pane, with what its program's screen says.
type View struct {
	tmux.Look
	Screen  screen.Screen
	Reading program.Reading
}

// View looks at a pane. A dead pane's last screen comes with the ErrGone.
func (s Server) View(ref tmux.Ref, p program.Program) (View, error) {
	look, err := s.Tmux.Look(ref.ID)
	if tmux.Gone(err) || err == nil && look.Ref() != ref {
		return View{}, fmt.Errorf("pane %s is %w", ref.ID, ErrGone)
	} else if err != nil {
		return View{}, err
	}
	v := View{Look: look, Screen: pane.Screen(look)}
	if look.Dead {
		return v, fmt.Errorf("pane %s is %w", ref.ID, ErrGone)
	}
	v.Reading = p.Read(v.Screen)
	return v, nil
}

// Tail gives the last rows of the screen that are not blank.
func (v View) Tail(rows int) string { return LastLines(strings.Join(v.Screen.Lines, "\n"), rows) }

// LastLines gives the last lines of a text that are not blank.
func LastLines(text string, n int) string { return turn.LastLines(text, n) }

// forMachine gives the view as the machines take it.
func (v View) forMachine(p program.Program) turn.Pane {
	return pane.Describe(v.Look, v.Screen, v.Reading, Known(p))
}

// Custom stands for any program that rkflow does not know.
func Custom() program.Program {
	p, _ := program.Named("custom")
	return p
}

// Known reports whether rkflow can read a program's input box.
func Known(p program.Program) bool { return pane.Readable(p) }

// ProgramIn tells from a process tree which agent program a pane runs.
func ProgramIn(tree proc.Process) program.Program {
	var argvs [][]string
	for _, p := range tree.Flat() {
		argvs = append(argvs, p.Argv)
	}
	if p, ok := program.Detect(argvs); ok {
		return p
	}
	return Custom()
}
