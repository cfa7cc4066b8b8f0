package mux

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

const (
	settleTime    = 600 * time.Millisecond
	probeText     = "#rk-ready-probe" // a comment, to a shell
	probePatience = 700 * time.Millisecond

	// In a smaller pane an input box is folded, or not drawn.
	leastWidth, leastHeight = 80, 20
)

// Ready waits for a pane's program to finish starting. It reports ready; parked,
// behind a wall that would eat a message; narrow; gone; or running.
func (s Server) Ready(ctx context.Context, ref tmux.Ref, timeout time.Duration) (w Waited, err error) {
	start := time.Now()
	ctx, cancel := Bounded(ctx, timeout)
	defer cancel()
	var last string
	for changed := start; w.Report == "" && err == nil; {
		p := ProgramIn(proc.TreeOf(ref.PID))
		var v View
		if v, err = s.View(ref, p); err != nil {
			break
		}
		if v.Capture != last {
			last, changed = v.Capture, time.Now()
		}
		if w, err = s.readiness(v, p, time.Since(changed) >= settleTime && v.Tail(1) != ""); w.Report == "" && err == nil {
			select {
			case <-ctx.Done():
				err = context.Cause(ctx)
			case <-time.After(100 * time.Millisecond):
			}
		}
	}
	switch w.Target = ref.ID; {
	case errors.Is(err, ErrGone):
		w.Report, err = ReportGone, nil
	case errors.Is(err, errTimeUp):
		w, err = Waited{Report: ReportRunning, Hint: "call again"}, nil
	}
	w.ElapsedMS = time.Since(start).Milliseconds()
	return w, err
}

// readiness judges one look, and gives no report while the program may still be starting.
func (s Server) readiness(v View, p program.Program, settled bool) (Waited, error) {
	dialog := v.Reading.Dialog
	switch {
	case StateOf(v.Pane).State != program.Unknown && (dialog == nil || dialog.Kind != screen.Wall):
		return Waited{Report: "ready", Detail: "state"}, nil
	case !settled:
		return Waited{}, nil
	case v.Width < leastWidth || v.Height < leastHeight:
		return Waited{Report: "narrow", Detail: fmt.Sprintf("%dx%d", v.Width, v.Height)}, nil
	case dialog != nil:
		return Waited{Report: "parked", Screen: v.Tail(12)}, nil
	case v.Reading.Box: // its input box is known by sight
		return Waited{Report: "ready", Detail: "echo"}, nil
	case Known(p): // it has drawn neither its input box nor a dialog yet
		return Waited{}, nil
	}
	return s.probe(v)
}

// probe pastes a word, sees whether it shows, and takes it back. It never presses Enter.
func (s Server) probe(before View) (Waited, error) {
	c := &Courier{Server: s, Program: Custom(), Text: probeText}
	if err := c.Stage(before, "rkflow-ready-"+Token()); err != nil {
		return Waited{}, err
	}
	pasted, err := c.Paste(before)
	if c.Discard(); !pasted {
		return Waited{}, err
	}
	v, echoed, err := c.until(before, true)
	cleared := false
	for try := 0; try < 4 && !cleared && err == nil; try++ {
		if _, err = s.Press(v, "\x15"); err == nil {
			v, cleared, err = c.until(v, false)
		}
	}
	switch {
	case err != nil:
		return Waited{}, err
	case !cleared:
		return Waited{}, fmt.Errorf("the probe %s stands in %s, and Ctrl-U does not clear it", probeText, v.ID)
	case echoed:
		return Waited{Report: "ready", Detail: "echo"}, nil
	case strings.Join(v.Screen.Lines, "\n") == strings.Join(before.Screen.Lines, "\n"):
		return Waited{Report: "parked", Screen: v.Tail(12)}, nil
	}
	return Waited{}, nil
}

// until looks at a pane until the probe shows, or no longer does, or its time is up.
func (c *Courier) until(v View, shows bool) (_ View, reached bool, err error) {
	ref, start := v.Ref(), time.Now()
	err = pane.Loop(context.Background(), nil, func(bool) (_ time.Duration, _ bool, err error) {
		v, err = c.Server.View(ref, c.Program)
		reached = err == nil && c.Echoed(v) == shows
		return min(Backoff(time.Since(start)), 50*time.Millisecond), reached || time.Since(start) > probePatience, err
	})
	return v, reached, err
}
