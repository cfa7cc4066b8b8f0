package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/rkflow/rkflow/state"
)

// AskToCancel tells a run's runner, or its next one, to cancel it.
func AskToCancel(run *state.Run) error {
	return run.Amend(func(_ *state.Tx, s *state.Summary) error {
		if s.Status == state.Done {
			return fmt.Errorf("%s is done already", run.ID)
		}
		s.Cancel = true
		return nil
	})
}

// Cancel cancels a run, and returns once it is torn down. With no runner alive it becomes the runner.
func Cancel(ctx context.Context, run *state.Run, progress func(state.Entry)) error {
	var err error
	if summary, unreadable := run.Summary(); unreadable == nil && !summary.Status.Final() {
		err = makeRoom(run)
	}
	if err == nil {
		err = AskToCancel(run)
	}
	for err == nil {
		var r *Runner
		if r, err = Take(run); err == nil {
			r.Progress = progress
			if err = r.Drive(ctx); err == nil {
				r.Release()
			}
			return err
		}
		if ctx.Err() != nil {
			return ErrInterrupted
		} else if errors.Is(err, state.ErrOwned) { // Take has waited
			err = nil
		}
	}
	return err
}

// Pause keeps a run from starting any new step, or lets it again. It reports whether that is a change.
func Pause(run *state.Run, pause bool) (changed bool, err error) {
	err = run.Amend(func(tx *state.Tx, s *state.Summary) error {
		if pause && !s.Ended.IsZero() {
			return fmt.Errorf("%s has ended: it is %s", run.ID, s.Status)
		}
		if changed, s.Pause = s.Pause != pause, pause; changed && pause {
			state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "paused"})
		} else if changed {
			state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "resumed"})
		}
		return nil
	})
	return changed, err
}
