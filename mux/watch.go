package mux

import (
	"context"
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Sweep is how often a waiter looks when nothing has woken it: tmux's hooks can
// be replaced by a user's own, and some deaths fire none.
const Sweep = turn.Sweep

// Watch shows see all panes: at once, whenever a state or a claim changes or a
// pane ends, and at every Sweep. It returns when see does true, or ctx is done.
// A server that has gone has no panes; one that does not answer is tried again.
func (s Server) Watch(ctx context.Context, see func([]tmux.Pane) bool) error {
	type change struct {
		panes []tmux.Pane
		tick  string
		err   error
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	woken, armed := make(chan change, 1), false
	sweep := time.NewTicker(Sweep)
	defer sweep.Stop()

	var c change
	var pulse string
	c.panes, c.tick, c.err = s.Tmux.Change(ctx, "")
	for sweeps := 1; ; {
		switch {
		case errors.Is(c.err, tmux.ErrNoAnswer):
		case c.err != nil && !errors.Is(c.err, tmux.ErrNoServer):
			return c.err
		case see(c.panes):
			return nil
		}
		if tick := c.tick; !armed && c.err == nil {
			armed = true
			go func() {
				panes, next, err := s.Tmux.Change(waiting, tick)
				woken <- change{panes, next, err}
			}()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case c = <-woken:
			if armed = false; c.err == nil {
				continue
			}
		case <-sweep.C:
			// A pulse does not show a shell that has come back, so every tenth sweep is a whole one.
			before := pulse
			pulse, _ = s.Tmux.Pulse()
			if sweeps++; pulse == before && pulse != "" && c.err == nil && sweeps%10 != 0 {
				continue
			}
		}
		c.panes, c.tick, c.err = s.Tmux.Change(ctx, "")
	}
}
