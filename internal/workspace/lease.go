package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// lease names the one run that may commit in a checkout. It lies in the checkout's git folder, where
// runs of every state folder find it. Nothing removes it: it counts for as long as its run says so.
type lease struct {
	Home    state.Home `json:"home"`
	Run     string     `json:"run"`
	Created time.Time  `json:"created"` // tells the run from a later one with its id
}

// Refusal is the reason why a run may not commit in a checkout.
type Refusal struct{ error }

// Claim takes the checkout's lease. The first time, it also refuses a checkout that is unfit to commit in.
func (w *Workspace) Claim(ctx context.Context) error {
	r, _, err := records.Read(w.run.File, w.Top)
	if err == nil && !r.Claimed {
		err = w.checkFit(ctx)
	}
	if err == nil {
		err = w.Lease(ctx)
	}
	if err != nil || r.Claimed {
		return err
	}
	return w.update(ctx, time.Time{}, func(v *view) error {
		v.Claimed = true
		return nil
	})
}

func (w *Workspace) checkFit(ctx context.Context) error {
	if operation := w.Operation(); operation != "" {
		end := "git " + operation + " --abort"
		if operation == "bisect" {
			end = "git bisect reset"
		}
		return Refusal{fmt.Errorf("%s is in the middle of a git %s: finish it, end it with `%s`, or add --worktree", w.Top, operation, end)}
	}
	err := w.CheckIdentity(ctx)
	if git.Refused(err) {
		return Refusal{err}
	}
	return err
}

// Lease takes the checkout's lease, unless another run holds it.
func (w *Workspace) Lease(ctx context.Context) error {
	summary, err := w.run.Summary()
	if err != nil {
		return err
	}
	path := filepath.Join(w.GitDir, "rkflow", "lease")
	unlock, err := git.Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	var other lease
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &other) == nil {
		if other.Home == w.run.Home && other.Run == w.run.ID && other.Created.Equal(summary.Created) {
			return nil
		} else if err := other.refusal(w.Top, w.run.Home); err != nil {
			return Refusal{err}
		}
	}
	defer fault.Write("the lease")()
	data, _ := json.Marshal(lease{w.run.Home, w.run.ID, summary.Created})
	if err := os.WriteFile(path+".new", data, 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// refusal says why the lease still counts, or is nil. A run that has failed holds on only if it has work in the checkout.
func (l lease) refusal(top string, asker state.Home) error {
	run, err := l.Home.Run(l.Run)
	if errors.Is(err, state.ErrNoRun) {
		return nil
	}
	rkflow := "rkflow"
	if l.Home != asker {
		rkflow = fmt.Sprintf("RKFLOW_HOME=%q rkflow", l.Home)
	}
	const instead = "Add --worktree to work beside it"
	summary, err := run.Summary()
	if err != nil {
		return fmt.Errorf("the run %s may be at work in %s, but cannot be read. %s, or remove it with `%s rm %[1]s`", l.Run, top, instead, rkflow)
	}
	r, _, _ := records.Read(run.File, top)
	switch {
	case summary.Status.Final() || !summary.Created.Equal(l.Created) || summary.Status == state.Failed && r.Work.Tree == r.Start.Tree:
		return nil
	case run.HasRunner():
		return fmt.Errorf("the run %s is at work in %s. %s, or end it with `%s cancel %[1]s`", l.Run, top, instead, rkflow)
	}
	return fmt.Errorf("the run %s has unfinished work in %s. %s, carry it on with `%s resume %[1]s`, or end it with `%[4]s cancel %[1]s`, which leaves its files as they are",
		l.Run, top, instead, rkflow)
}
