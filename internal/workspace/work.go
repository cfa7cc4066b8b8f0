package workspace

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// Change is all that a run has done to one checkout.
type Change struct {
	Top, Repo, Branch string
	From, To          string // commits
}

// Changes gives what a run has done so far to each checkout in which it tells its work apart.
// It can be called beside the runner, and then takes in the turn that is under way.
func Changes(ctx context.Context, run *state.Run) (changes []Change, err error) {
	all, err := records.List(run.File, "")
	for _, r := range all {
		if len(r.Writers) > 0 {
			if c, gone := git.Open(ctx, r.Top); gone == nil && c.Top == r.Top {
				v := &view{Checkout: c, record: r}
				if err := v.observe(ctx, time.Time{}); err != nil {
					return nil, err
				}
				r = v.record
			}
		}
		changes = append(changes, Change{r.Top, r.Repo, r.At.Branch, r.Start.Commit, r.Work.Commit})
	}
	return changes, err
}

// Unfinished lists the work that the run's checkouts hold on top of their HEADs.
func (s *Set) Unfinished(ctx context.Context) (list []state.Work, err error) {
	all, err := records.List(s.Run.File, "")
	for _, r := range all {
		if git.Top(r.Top) != r.Top {
			continue
		}
		w, err := s.Open(ctx, r.Top)
		if err != nil {
			return list, err
		}
		if head, err := w.Tree(ctx, r.At.Head); err != nil {
			return list, err
		} else if head != r.Work.Tree {
			list = append(list, state.Work{Commit: r.Work.Commit, Dir: r.Top})
		}
	}
	return list, err
}

// Shelve commits the work to a worktree's own branch, with no hook and no question.
// What a commit step would have asked about stays out. It gives the commit, or "" if it made none.
func (w *Workspace) Shelve(ctx context.Context, branch, message string) (commit string, err error) {
	var p Plan
	err = w.update(ctx, time.Time{}, func(v *view) error {
		if v.Files.Branch != branch || v.At.Branch != branch || v.Operation() != "" {
			return nil
		}
		doubts, err := v.doubts(ctx, v.Work.Tree)
		if err != nil {
			return err
		}
		edits := git.Edits{}
		for path, d := range doubts {
			edits[path] = d.other
		}
		work, err := v.Save(ctx, v.Work.Tree, v.At.Head, edits)
		if err != nil {
			return err
		}
		if head, err := v.Tree(ctx, v.At.Head); head == work.Tree || err != nil {
			return err
		}
		p.Position, p.Offered = v.At, work.Tree
		if v.Files.Head == v.At.Head {
			commit, err = v.CommitUnchecked(ctx, v.At, work.Tree, message)
			fault.Point("after work is shelved")
			return err
		}
		// HEAD has moved, which may be the doing of an earlier call that was killed.
		parent, _ := v.Parent(ctx, v.Files.Head)
		tree, err := v.Tree(ctx, v.Files.Head)
		if parent == v.At.Head && tree == work.Tree {
			commit = v.Files.Head
		}
		return err
	})
	if commit == "" || err != nil {
		return "", err
	}
	return commit, w.Committed(ctx, p, commit)
}

// Remove removes a worktree that holds nothing but its commit and litter, and reports whether it is gone.
func (s *Set) Remove(ctx context.Context, tree git.Worktree) (gone bool, err error) {
	r, _, _ := records.Read(s.Run.File, git.Top(tree.Root)) // without it, nothing is litter
	return r.remove(ctx, tree)
}

// RemoveClean is Set.Remove with no knowledge of litter.
func RemoveClean(ctx context.Context, tree git.Worktree) (gone bool, err error) {
	return record{}.remove(ctx, tree)
}

func (r record) remove(ctx context.Context, tree git.Worktree) (gone bool, err error) {
	if _, err := os.Lstat(tree.Root); err == nil {
		if _, err := os.Lstat(tree.Root + "/.git"); err != nil {
			return false, nil //nolint:nilerr // what git cannot read is kept
		}
		c, err := git.Open(ctx, tree.Root)
		var spent bool
		if err == nil {
			tree.Repo = c.Repo
			spent, err = r.spent(ctx, c, tree.Base)
		}
		if git.Refused(err) {
			return false, nil
		} else if !spent || err != nil {
			return false, err
		}
	}
	err = tree.Delete(ctx)
	return err == nil, err
}

// spent reports whether nothing would be lost with a worktree.
func (r record) spent(ctx context.Context, c *git.Checkout, base string) (bool, error) {
	if pinned, err := c.Pinned(ctx, base); pinned || err != nil {
		return false, err
	}
	files, err := c.Snapshot(ctx)
	if err != nil {
		return false, err
	}
	for path, u := range files.Unstored {
		if u.Kind != git.Large || r.Waived[path] != u.Stamp || r.Marks[path] == withheld {
			return false, nil
		}
	}
	changes, err := c.Changes(ctx, files.Head, files.Tree)
	return !slices.ContainsFunc(changes, func(c git.Change) bool { return r.Marks[c.Path] != litter }), err
}
