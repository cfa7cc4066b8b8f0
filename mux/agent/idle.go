package agent

import (
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
)

// Idle reports whether an agent is known to be doing no work, and if its hooks tell, since when.
func (c *Crew) Idle(name string) (idle bool, since time.Time, err error) {
	r, _, err := records.Read(c.Run.File, name)
	if err != nil {
		return false, since, err
	}
	events, err := eventsOf(name).List(c.Run.File, "")
	for _, e := range events {
		if e.Kind != program.Ready && e.Kind != program.Exited {
			since = e.Time
		}
	}
	if idle = !r.Warm || r.Ended || r.Prompts && turn.StateAfter(r.Last) == program.Idle; !idle {
		_, gone := r.view(mux.At(c.Run.Home, r.Socket))
		idle = errors.Is(gone, mux.ErrGone)
	}
	return idle, since, err
}
