package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
)

// Restoration is a planned return to a checkpoint.
type Restoration struct {
	Before string `json:"before"`         // the checkpoint that is undone
	To     string `json:"to"`             // the one that takes its place
	Work   bool   `json:"work,omitempty"` // both are of the work, and not of all the files
}

// PlanRestore works out a return to a checkpoint: of the work, or else of all the files.
func (w *Workspace) PlanRestore(ctx context.Context, checkpoint string, work bool) (r Restoration, err error) {
	if r.To, err = w.Resolve(ctx, checkpoint); err != nil {
		return r, err
	}
	if r.Work = work; !work {
		files, err := w.Snapshot(ctx)
		r.Before = files.Commit
		return r, err
	}
	err = w.update(ctx, time.Time{}, func(v *view) error {
		r.Before = v.Work.Commit
		r.To, err = v.withGained(ctx, r.To)
		return err
	})
	return r, err
}

// withGained adds to a checkpoint the commits that the branch has gained since, other than an agent's own.
func (v *view) withGained(ctx context.Context, checkpoint string) (string, error) {
	parent, err := v.Parent(ctx, checkpoint)
	if err != nil {
		return "", err
	}
	if has, err := v.Follows(ctx, checkpoint, v.Anchor); has || err != nil {
		return checkpoint, err
	}
	edits, conflicts, err := v.carry(ctx, parent, v.Anchor, checkpoint)
	if conflicts != nil {
		return "", fmt.Errorf("the checkpoint conflicts with commits that the branch has gained since, in\n%s", lines(conflicts))
	}
	tree, treeErr := v.Tree(ctx, checkpoint)
	if err := errors.Join(err, treeErr); err != nil {
		return "", err
	}
	joined, err := v.Save(ctx, tree, v.Anchor, edits)
	return joined.Commit, err
}

// Restore undoes in the files what lies between two checkpoints. It can be called again after a kill.
// It changes nothing if a person has edited the same lines.
func (w *Workspace) Restore(ctx context.Context, r Restoration) error {
	write := func(v *view) error {
		edits, conflicts, err := v.carry(ctx, r.Before, r.To, v.Files.Tree)
		target, unreadable := v.byPath(ctx, r.Before, r.To)
		conflicts = slices.DeleteFunc(conflicts, func(path git.Path) bool {
			if v.Marks[path] == litter {
				edits[path] = target[path].New
			}
			return v.Marks[path] == litter
		})
		if err = errors.Join(err, unreadable); err == nil && len(conflicts) > 0 {
			err = errLosesEdits(conflicts)
		}
		if err != nil {
			return err
		} else if !r.Work { // the work never has a file that is only no longer ignored
			return v.WriteSparingIgnored(ctx, edits)
		}
		return v.Write(ctx, edits)
	}
	if !r.Work {
		files, err := w.Snapshot(ctx)
		if err != nil {
			return err
		}
		return write(&view{Checkout: w.Checkout, record: record{Files: files}})
	}
	return w.update(ctx, time.Time{}, func(v *view) error {
		err := write(v)
		if err == nil {
			v.Files, err = v.Snapshot(ctx)
		}
		if err == nil {
			var tree string
			if tree, err = v.Tree(ctx, r.To); err == nil {
				v.Work, err = v.Save(ctx, tree, v.At.Head, nil)
			}
		}
		return err
	})
}

func errLosesEdits(paths []git.Path) error {
	return fmt.Errorf("going back would lose your edits of these files; undo or move those first\n%s", lines(paths))
}
