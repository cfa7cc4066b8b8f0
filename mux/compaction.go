package mux

import (
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
)

// Compaction follows a program's command to compact, once its Enter has gone.
type Compaction struct{ progress turn.Compaction }

// Over takes a fresh view, whether the agent is idle, and its events since the
// command. Once it reports true, the error is nil only if the agent did compact.
func (c *Compaction) Over(p program.Program, v View, idle bool, events []program.Event) (bool, error) {
	over, failure := c.progress.Over(program.Compaction(p, v.Screen, events), idle, v.forMachine(p), turn.Default(), time.Now())
	if failure != "" {
		return over, errors.New(failure)
	}
	return over, nil
}
