package mux

import (
	"context"
	"errors"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Ready waits for a pane's program to finish starting. It reports ready; parked,
// behind a wall that would eat a message; narrow; gone; or running.
func (s Server) Ready(ctx context.Context, ref tmux.Ref, timeout time.Duration) (Waited, error) {
	start := time.Now()
	ctx, cancel := Bounded(ctx, timeout)
	defer cancel()
	var machine turn.Ready
	world := &sending{Terminal: pane.Terminal{Tmux: s.Tmux, Ref: ref}}
	defer world.discard()
	err := pane.Loop(ctx, nil, func(over bool) (time.Duration, bool, error) {
		world.over, world.Program = over, Custom() // only the echo can tell of a probe
		if !machine.Probing() {
			world.Program = ProgramIn(proc.TreeOf(ref.PID))
		}
		machine.Target = pane.Target(ref.ID, world.Program)
		return pane.Pass(&machine, world)
	})
	found := machine.Found
	w := Waited{Report: found.Word, Target: ref.ID, Detail: found.Detail, Screen: found.Screen}
	if err == nil && found.Word == "" {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errTimeUp) {
		w, err = Waited{Report: ReportRunning, Hint: "call again"}, nil
	}
	w.ElapsedMS = time.Since(start).Milliseconds()
	return w, err
}
