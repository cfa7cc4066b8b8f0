package workspace

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
)

// ErrUnchanged is the error for a commit of nothing.
var ErrUnchanged = errors.New("nothing was changed, so there is nothing to commit")

// Plan is a commit that nobody has any more to say about.
type Plan struct {
	git.Commit
	Checkpoint string `json:"checkpoint"`          // holds the tree
	Offered    string `json:"offered"`             // the tree before a person's rulings
	Rebased    bool   `json:"rebased,omitempty"`   // it has taken in commits that it was not tested with
	Made       bool   `json:"made,omitempty"`      // HEAD has the tree already
	Unchanged  bool   `json:"unchanged,omitempty"` // there is nothing to commit
}

// Plan settles what a commit of a checkpoint is to hold, or with none a commit of the work
// so far. It fails with ErrUnchanged if that is what HEAD or the earlier checkpoint since holds.
func (w *Workspace) Plan(ctx context.Context, d *desk.Desk, checkpoint, since string) (p Plan, err error) {
	finders := []finder{misplaced, tangledEdits()}
	if checkpoint == "" {
		finders = append(finders, strayEdits())
	}
	var doubts map[git.Path]doubt
	finders = append(finders, uncommittable, func(ctx context.Context, v *view) (q *question, err error) {
		if p.Offered, p.Rebased, err = v.offer(ctx, checkpoint); err == nil {
			doubts, err = v.doubts(ctx, p.Offered)
		}
		return v.unruled(doubts), err
	})
	err = w.settle(ctx, d, func(v *view) error {
		edits, err := v.rulings(ctx, doubts)
		if err != nil {
			return err
		}
		final, err := v.Save(ctx, p.Offered, v.At.Head, edits)
		if err != nil {
			return err
		}
		p.Position, p.Tree, p.Checkpoint = v.At, final.Tree, final.Commit
		head, err := v.Tree(ctx, v.At.Head)
		p.Made = head == p.Tree
		if err == nil && since != "" {
			since, err = v.Tree(ctx, since)
		}
		if err == nil && (since == p.Tree || p.Made && v.At.Head == v.Anchor && !v.record.Moved) {
			return ErrUnchanged
		}
		return err
	}, finders...)
	return p, err
}

// offer gives the tree of a checkpoint on top of HEAD, and reports whether that has changed it.
func (v *view) offer(ctx context.Context, checkpoint string) (tree string, rebased bool, err error) {
	if checkpoint == "" || checkpoint == v.Work.Commit {
		return v.Work.Tree, checkpoint == "" && v.record.Moved, nil
	}
	parent, err := v.Parent(ctx, checkpoint)
	if err == nil {
		tree, err = v.Tree(ctx, checkpoint)
	}
	if err != nil {
		return "", false, err
	}
	edits, conflicts, err := v.carry(ctx, parent, v.At.Head, tree)
	if err != nil {
		return "", false, err
	}
	if conflicts != nil { // the work has met the same ones, and a person has ruled on them
		later, err := v.byPath(ctx, tree, v.Work.Tree)
		if err != nil {
			return "", false, err
		}
		for _, path := range conflicts {
			if change, differs := later[path]; differs {
				edits[path] = change.New
			}
		}
	}
	moved, err := v.Save(ctx, tree, v.At.Head, edits)
	return moved.Tree, moved.Tree != tree, err
}

// Prepare makes a planned commit ready for its command, and gives the tree of the files before any hook has run.
func (w *Workspace) Prepare(ctx context.Context, p Plan, message string) (files string, err error) {
	err = w.update(ctx, time.Time{}, func(v *view) error {
		index, err := v.indexEdits(ctx, p.Head, p.Tree)
		if files = v.Files.Tree; err != nil {
			return err
		}
		return v.Checkout.Prepare(ctx, p.Commit, message, index)
	})
	return files, err
}

// indexEdits gives what the user's index needs so as to follow HEAD from one tree to another.
// What a person has staged stays staged.
func (v *view) indexEdits(ctx context.Context, from, to string) (git.Edits, error) {
	changes, err := v.byPath(ctx, from, to)
	if err != nil {
		return nil, err
	}
	staged, err := v.Staged(ctx, from)
	if err != nil {
		return nil, err
	}
	aside, err := v.byPath(ctx, to, v.Files.Tree)
	if err != nil {
		return nil, err
	}
	edits, replaced := git.Edits{}, git.Edits{}
	for path, change := range changes {
		edits[path] = change.New
	}
	for _, index := range staged {
		change, committed := changes[index.Path]
		_, edited := aside[index.Path]
		switch {
		case !committed:
		case index.New == change.New:
			delete(edits, index.Path)
		case edited:
			if edits[index.Path], _, err = v.Merge(ctx, index.New, change); err != nil {
				return nil, err
			}
		default:
			replaced[index.Path] = index.New
		}
	}
	if len(replaced) > 0 { // the index may have had the only copy
		_, err = v.Save(ctx, "", from, replaced)
	}
	return edits, err
}

// Rewritten gives a checkpoint of the planned tree with what the hooks of a commit that was not made
// have changed in it. That is all that they staged, and their edits of the files that the commit changes;
// but not what they staged only because it lay about. files is what Prepare gave, and ended when the hooks did.
// It is unsettled if a hook's edit touches a person's. Then only a plan for the work so far, which asks about that, will do.
func (w *Workspace) Rewritten(ctx context.Context, p Plan, files, stagedTree string, ended time.Time) (next git.Checkpoint, unsettled bool, err error) {
	err = w.update(ctx, time.Time{}, func(v *view) error {
		staged, stagedErr := v.Changes(ctx, p.Tree, stagedTree)
		aside, asideErr := v.byPath(ctx, p.Tree, files)
		ours, oursErr := v.byPath(ctx, p.Head, p.Tree)
		written, conflicts, writtenErr := v.carry(ctx, files, v.Files.Tree, p.Tree)
		if err := errors.Join(stagedErr, asideErr, oursErr, writtenErr); err != nil {
			return err
		}
		edits := git.Edits{}
		for _, change := range staged {
			_, isAside := aside[change.Path]
			if _, unstored := v.Files.Unstored[change.Path]; !isAside && !unstored {
				edits[change.Path] = change.New
			}
		}
		for path, entry := range written {
			if _, changed := ours[path]; changed && !v.Written(path).After(ended.Add(grace)) {
				edits[path] = entry
			}
		}
		if next, err = v.Save(ctx, p.Tree, p.Head, edits); err != nil {
			return err
		}
		for _, path := range conflicts {
			if _, changed := ours[path]; changed && v.Marks[path] != withheld {
				v.Marks[path], unsettled = tangled, true
			}
		}
		if edits, _, err = v.carry(ctx, p.Tree, next.Tree, v.Work.Tree); err != nil {
			return err
		}
		return v.edit(ctx, edits)
	})
	return next, unsettled, err
}

// Swept lists what was to stay out of a planned commit, and is in the one that a hook has put in its place.
func (w *Workspace) Swept(ctx context.Context, p Plan, files, commit string) (string, error) {
	v := &view{Checkout: w.Checkout}
	aside, asideErr := v.byPath(ctx, p.Tree, files)
	added, addedErr := v.Changes(ctx, p.Tree, commit)
	return lines(describe(slices.DeleteFunc(added, func(c git.Change) bool { return aside[c.Path].Path == "" }))), errors.Join(asideErr, addedErr)
}

// Committed notes that the work is in a commit, and brings the user's index up to it.
// It fails with git.ErrIndexLocked while it cannot, and can be called again.
func (w *Workspace) Committed(ctx context.Context, p Plan, commit string) error {
	return w.update(ctx, time.Time{}, func(v *view) error {
		onTop, err := v.Follows(ctx, v.Files.Head, commit) // a post-commit hook may have added a commit of its own
		if err != nil {
			return err
		}
		if !p.Made && v.Files.Branch == p.Branch && onTop {
			index, err := v.indexEdits(ctx, p.Head, v.Files.Head)
			if err == nil {
				err = v.Stage(ctx, index)
			}
			if err != nil {
				return err
			}
		}
		edits, _, err := v.carry(ctx, p.Offered, commit, v.Work.Tree)
		if err != nil {
			return err
		}
		if v.Work, err = v.Save(ctx, v.Work.Tree, commit, edits); err != nil {
			return err
		}
		v.At, v.Anchor, v.record.Moved = git.Position{Branch: p.Branch, Head: commit}, commit, false
		maps.DeleteFunc(v.Marks, func(_ git.Path, m mark) bool { return m == included })
		for path, include := range v.Rulings {
			if delete(v.Rulings, path); !include {
				v.Marks[path] = withheld
			}
		}
		aside, err := v.Changes(ctx, commit, v.Files.Tree)
		if out := slices.Concat(describe(aside), describeUnstored(v.Files.Unstored)); len(out) > 0 {
			v.notes = append(v.notes, "these changes are not in the commit, and stay as they are\n"+lines(out))
		}
		return err
	})
}
