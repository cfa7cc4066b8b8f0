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
	Merged    bool   `json:"merged,omitempty"` // it has taken in commits that it was not tested with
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
	base, err := w.MergeBase(ctx, l.Tip, checkpoint)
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
	markers, err := w.Markers(ctx, l.Tip, merged.Commit, earlier)
	if markers != nil {
		l.Rejection = "The work has conflict markers, which cannot be committed. Resolve and remove them:\n" + lines(markers)
	}
	return l, err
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
