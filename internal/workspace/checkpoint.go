package workspace

import (
	"context"
	"maps"
	"slices"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
)

// Taken is a checkpoint of the work.
type Taken struct {
	git.Checkpoint
	Head     string
	Unstored string // a line for each change that the checkpoint cannot hold
	Edits    string // with List: a line for each edit that waits for a ruling
}

// Files gives a checkpoint of all the files, whoever has changed them. It is for a run that commits nothing.
func (w *Workspace) Files(ctx context.Context) (Taken, error) {
	s, err := w.Snapshot(ctx)
	return Taken{Checkpoint: s.Checkpoint, Head: s.Head, Unstored: lines(describeUnstored(s.Unstored))}, err
}

// Checkpoint gives the work so far. edits says what becomes of a person's edits: Ask, Include, Leave or List.
// After a List, Include and Leave apply to what was listed, and any later edit is asked about.
func (w *Workspace) Checkpoint(ctx context.Context, d *desk.Desk, edits string) (taken Taken, err error) {
	finders := []finder{misplaced, tangledEdits()}
	if edits == Include || edits == Leave {
		finders = append(finders, func(ctx context.Context, v *view) (*question, error) { return nil, v.ruleListed(ctx, edits == Include) })
	}
	if edits != List {
		finders = append(finders, strayEdits())
	}
	err = w.settle(ctx, d, func(v *view) (err error) {
		if v.Listed = nil; edits == List {
			taken.Edits, err = v.list(ctx)
		}
		taken.Checkpoint, taken.Head, taken.Unstored = v.Work, v.At.Head, lines(describeUnstored(v.unwaived()))
		return err
	}, finders...)
	return taken, err
}

// unwaived gives the unstored changes that nobody has left out.
func (v *view) unwaived() map[git.Path]git.Unstored {
	open := maps.Clone(v.Files.Unstored)
	maps.DeleteFunc(open, func(path git.Path, u git.Unstored) bool { return v.Waived[path] == u.Stamp })
	return open
}

// list takes all that is not committed out of the work, but for what a person has included, and describes it.
// So what an earlier part of the flow has left behind is not passed off as the work of the next.
func (v *view) list(ctx context.Context) (string, error) {
	earlier, err := v.Changes(ctx, v.At.Head, v.Work.Tree)
	if err != nil {
		return "", err
	}
	edits := git.Edits{}
	for _, change := range earlier {
		if v.Marks[change.Path] != included {
			edits[change.Path] = change.Old
			delete(v.Marks, change.Path)
		}
	}
	if err := v.edit(ctx, edits); err != nil {
		return "", err
	}
	changes, err := v.marked(ctx, "")
	unstored := v.unwaived()
	v.Listed = slices.AppendSeq(pathsOf(changes), maps.Keys(unstored))
	return lines(slices.Concat(describe(changes), describeUnstored(unstored))), err
}

// ruleListed rules on the edits that were listed, or with no list on all.
func (v *view) ruleListed(ctx context.Context, include bool) error {
	paths := v.Listed
	if paths == nil {
		changes, err := v.marked(ctx, "")
		if err != nil {
			return err
		}
		paths = slices.AppendSeq(pathsOf(changes), maps.Keys(v.unwaived()))
	}
	return v.rule(ctx, paths, include, left)
}

// WorkTree gives the tree of the work as it was at the last step's end, or of all the files in a run that keeps no work apart.
func (w *Workspace) WorkTree(ctx context.Context) (string, error) {
	if r, known, err := records.Read(w.run.File, w.Top); known || err != nil {
		return r.Work.Tree, err
	}
	files, err := w.Snapshot(ctx)
	return files.Tree, err
}
