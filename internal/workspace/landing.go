package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// Landing is the work put on top of a branch, as one change.
type Landing struct {
	Return
	Tip       string `json:"tip"`
	Merged    bool   `json:"merged,omitempty"`   // it has taken in commits that it was not tested with
	Resolved  bool   `json:"resolved,omitempty"` // it has had a conflict, at which the setup could not run
	Rejection string `json:"rejection,omitempty"`
}

// conflicted holds, by the top of a checkout, the files that have had a conflict there.
const conflicted state.Table[[]git.Path] = "conflicted"

// PlanLanding works out a checkpoint, or with none the work so far, on top of a branch. Conflicts are left in it, with markers.
func (w *Workspace) PlanLanding(ctx context.Context, checkpoint, branch string) (l Landing, err error) {
	v := &view{Checkout: w.Checkout}
	err = w.update(ctx, time.Time{}, func(now *view) error {
		l.Restoration, l.From = Restoration{Before: now.Work.Commit, Work: true}, now.Files.Position
		return nil
	})
	if err == nil {
		l.Tip, err = w.Tip(ctx, branch)
	}
	if err != nil || l.Tip == "" {
		return l, cmp.Or(err, fmt.Errorf("there is no branch %s to land on", branch))
	}
	checkpoint = cmp.Or(checkpoint, l.Before)
	base, err := w.baseOf(ctx, checkpoint, l.Tip)
	if err != nil {
		return l, err
	}
	merged, conflicts, err := v.onto(ctx, base, checkpoint, l.Tip, branch)
	if err != nil {
		return l, err
	}
	start, err := w.Save(ctx, "", l.Tip, nil)
	if err != nil {
		return l, err
	}
	l.Top, l.To, l.Merged = w.Top, merged.Commit, base != l.Tip
	l.Moment = moment{Work: merged, Start: start, At: git.Position{Branch: l.From.Branch, Head: l.Tip}, Anchor: l.Tip}
	earlier, err := conflicted.Change(w.run.File, w.Top, func(paths *[]git.Path) { *paths = append(*paths, conflicts...) })
	if conflicts != nil || err != nil {
		l.Rejection = fmt.Sprintf("Other work has landed on %s meanwhile, and is now in your files. It conflicts with yours in those below. Keep what both sides mean to do, "+
			"and remove the conflict markers. A file with none is yours as you left it: `git diff HEAD` shows what that undoes. No git merge is under way.\n%s", branch, lines(conflicts))
		return l, err
	}
	l.Resolved = earlier != nil
	markers, err := w.Markers(ctx, l.Tip, merged.Commit, earlier)
	if markers != nil {
		l.Rejection = "The work has conflict markers, which cannot be committed. Resolve and remove them:\n" + lines(markers)
	}
	return l, err
}

// baseOf gives the commit that the work in a checkpoint is a change to. That is where it leaves the branch, unless it began from commits
// that the branch does not have, as after a person's reset or amend. Those are not the work, and nobody has reviewed them with it.
func (w *Workspace) baseOf(ctx context.Context, checkpoint, tip string) (string, error) {
	shared, err := w.MergeBase(ctx, tip, checkpoint)
	all, unreadable := moments.List(w.run.File, w.Top+"\x00")
	if err := cmp.Or(err, unreadable); err != nil {
		return "", err
	}
	for _, m := range slices.Backward(slices.CompactFunc(all, func(a, b moment) bool { return a.Start == b.Start })) {
		began, err := w.Parent(ctx, m.Start.Commit)
		if err != nil || began == shared {
			return shared, err
		}
		if own, err := w.Follows(ctx, checkpoint, began); err != nil {
			return "", err
		} else if !own { // a later landing's, which failed
			continue
		}
		if has, err := w.Follows(ctx, shared, began); has || err != nil {
			return shared, err
		}
		return began, nil
	}
	return shared, nil
}

// Land puts the checkout where a landing says. It can be called again after a kill.
func (w *Workspace) Land(ctx context.Context, l Landing) error {
	if err := w.FollowSubmodules(ctx, l.Before, l.To); err != nil {
		return err
	}
	return w.Move(ctx, l.Return)
}

// onto makes the change from base to work on top of tip.
func (v *view) onto(ctx context.Context, base, work, tip, branch string) (merged git.Checkpoint, conflicts []git.Path, err error) {
	if base == tip {
		tree, err := v.Tree(ctx, work)
		if err == nil {
			merged, err = v.Save(ctx, tree, tip, nil)
		}
		return merged, nil, err
	}
	edits, conflicts, err := v.carry(ctx, base, work, tip)
	ours, oursErr := v.byPath(ctx, base, work)
	theirs, theirsErr := v.byPath(ctx, base, tip)
	if err := cmp.Or(err, oursErr, theirsErr); err != nil {
		return merged, nil, err
	}
	for _, path := range conflicts {
		landed := theirs[path].New
		if edits[path], err = v.MergeMarked(ctx, landed, ours[path], branch, "this task"); err != nil {
			return merged, nil, err
		} else if edits[path] == landed { // it is no text, or one side has deleted it
			edits[path] = ours[path].New
		}
	}
	if merged, err = v.Save(ctx, "", tip, edits); err != nil {
		return merged, nil, err
	}
	// A file that takes the place of the other side's folder, or the other way round, changes paths that it has not named.
	changes, err := v.Changes(ctx, tip, merged.Commit)
	return merged, append(conflicts, slices.DeleteFunc(pathsOf(changes), func(path git.Path) bool { return ours[path].Path != "" })...), err
}
