// Package pane is the I/O of a turn: it observes a pane for the machines of package turn, and performs their actions.
package pane

import (
	"context"
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux/internal/turn"
)

// World is what a machine runs in.
type World interface {
	// Observe reads what is cheap to read.
	Observe() (turn.Observation, error)
	// Supply adds what a step needs to an observation.
	Supply(*turn.Observation, turn.Need) error
	// Perform reports false if an action was refused, because the pane had changed.
	Perform(turn.Action) (done bool, err error)
}

// Pass observes once, lets a machine step, and performs its actions. It gives the pause before the next pass, or reports that the machine has ended.
func Pass[M turn.Machine[M]](m *M, w World) (pause time.Duration, ended bool, err error) {
	o, err := w.Observe()
	for err == nil {
		next, actions := (*m).Step(o, time.Now())
		if need, lacking := actions[0].(turn.Need); lacking {
			err = w.Supply(&o, need)
			continue
		}
		*m = next
		return perform(w, actions)
	}
	return turn.Sweep, false, err
}

func perform(w World, actions []turn.Action) (pause time.Duration, ended bool, err error) {
	last := len(actions) - 1
	pause = actions[last].(turn.Pause).For
	for _, action := range actions[:last] {
		if leave, ok := action.(turn.Leave); ok && leave.Error != "" {
			return pause, true, errors.New(leave.Error)
		} else if ok {
			return pause, true, nil
		}
		if done, err := w.Perform(action); !done || err != nil {
			return pause, false, err
		}
		if _, ended := action.(turn.Finish); ended {
			return pause, true, nil
		}
	}
	return pause, false, nil
}

// Loop calls pass until that reports an end or an error: after the pause that it asks for, or as soon as something
// is sent on wake. When ctx ends, it goes on and tells pass so, since a machine may have a turn to stop.
func Loop(ctx context.Context, wake <-chan struct{}, pass func(over bool) (pause time.Duration, ended bool, err error)) error {
	for done := ctx.Done(); ; {
		over := ctx.Err() != nil // read first, so that one whole pass looks for evidence after it
		pause, ended, err := pass(over)
		if ended || err != nil {
			return err
		} else if over {
			done, pause = nil, min(pause, 50*time.Millisecond)
		}
		if pause <= time.Millisecond { // a call of tmux takes longer
			continue
		}
		select {
		case <-wake:
		case <-done:
		case <-time.After(pause):
		}
	}
}
