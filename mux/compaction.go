package mux

import (
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux/program"
)

// How long an idle agent must say the same of a compaction before that is believed.
const (
	compactedAfter = 500 * time.Millisecond // an older notice may still be the last on its screen
	refusedAfter   = 2 * time.Second
	ignoredAfter   = 15 * time.Second
)

// Compaction follows a program's command to compact, once its Enter has gone.
type Compaction struct {
	said  program.EventKind
	since time.Time
}

// Over takes a fresh view, whether the agent is idle, and its events since the
// command. Once it reports true, the error is nil only if the agent did compact.
func (c *Compaction) Over(p program.Program, v View, idle bool, events []program.Event) (bool, error) {
	e := program.Compaction(p, v.Screen, events)
	if !idle && e.Kind != program.Compacted || e.Kind == program.Working {
		*c = Compaction{}
		return false, nil
	}
	if c.since.IsZero() || c.said != e.Kind {
		c.said, c.since = e.Kind, time.Now()
	}
	switch lasted := time.Since(c.since); e.Kind {
	case program.Compacted:
		return lasted >= compactedAfter, nil
	case program.Failed:
		return lasted >= refusedAfter, errors.New(e.Text)
	default:
		return lasted >= ignoredAfter, errors.New("it is idle, and shows no sign of having done so; its pane ends with:\n" + v.Tail(12))
	}
}
