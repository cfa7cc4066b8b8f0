package workspace

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
)

// Unbegun stands for the end of a step that has yet to do anything.
var Unbegun = time.Unix(0, 0)

// grace is how long after a step's end a file may be written and still be the step's.
// It covers file systems whose times are coarse.
const grace = 2 * time.Second

// observe takes a snapshot, and carries the run's own changes since the last one over to the work.
func (v *view) observe(ctx context.Context, until time.Time) error {
	now, err := v.Snapshot(ctx)
	if err != nil {
		return err
	}
	if v.record.Top == "" {
		return v.open(ctx, now)
	}
	if now.Tree == v.Files.Tree && now.Head == v.Files.Head { // every process has a commit of its own for the same files
		now.Checkpoint = v.Files.Checkpoint
	}
	during := authorOf(v.Writers)
	authorAt := func(written func() time.Time) Author {
		switch {
		case until.IsZero() || len(v.Writers) != 1:
		case until.Equal(Unbegun):
			return Person
		case written().After(until.Add(grace)):
			return Unclear
		}
		return during
	}
	last := v.Files
	v.Files = now
	if err := v.sort(ctx, last, func(p git.Path) Author { return authorAt(func() time.Time { return v.Written(p) }) }); err != nil {
		return err
	}
	for _, path := range now.UnstoredSince(last) {
		if u, there := now.Unstored[path]; !there {
			delete(v.Waived, path)
		} else if (during == Tests || during == Setup) && v.Waived[path] == last.Unstored[path].Stamp {
			v.Waived[path] = u.Stamp
		}
	}
	if now.Position == v.At {
		return nil
	} else if last.Position != v.At { // it had moved before, and a person has yet to be asked
		return v.moved(ctx, Person)
	}
	return v.moved(ctx, authorAt(v.Checkout.Moved))
}

// open starts a record. All that is not committed is a person's.
func (v *view) open(ctx context.Context, now git.Snapshot) error {
	head, err := v.Save(ctx, "", now.Head, nil)
	v.record = record{
		Top: v.Checkout.Top, Repo: v.Checkout.Repo, Start: head, Files: now, Work: head, At: now.Position, Anchor: now.Head,
		Marks: map[git.Path]mark{}, Waived: map[git.Path]string{}, Rulings: map[git.Path]bool{}, Writers: map[string]Author{},
	}
	return err
}

// sort attributes each change since the last snapshot.
func (v *view) sort(ctx context.Context, last git.Snapshot, author func(git.Path) Author) error {
	changes, err := v.Changes(ctx, last.Tree, v.Files.Tree)
	if len(changes) == 0 {
		return err
	}
	apart, err := v.byPath(ctx, last.Tree, v.Work.Tree)
	if err != nil {
		return err
	}
	var worked map[git.Path]git.Change
	if authorOf(v.Writers) == Tests {
		if worked, err = v.byPath(ctx, v.Anchor, v.Work.Tree); err != nil {
			return err
		}
	}
	edits, unignored := git.Edits{}, v.unignored(changes)
	var undone []git.Path
	for _, change := range changes {
		path := change.Path
		s := sighting{Change: change, by: author(path), mark: v.Marks[path], work: change.Old}
		if unignored(change) {
			s.by = Person
		}
		if other, differs := apart[path]; differs {
			s.work = other.New
		}
		_, s.inWork = worked[path]
		act, next := s.attribute()
		entry, clean := s.work, true
		switch act {
		case replace:
			entry = change.New
		case carry:
			if entry, clean, err = v.apply(ctx, s.work, change); err != nil {
				return err
			} else if s.work == change.New {
				undone = append(undone, path)
			}
		case ignore:
		}
		if entry != s.work {
			edits[path] = entry
		}
		switch v.Marks[path] = next; {
		case !clean:
			v.Marks[path] = tangled
		case entry == change.New && next != included || next == "": // nothing is left to keep apart
			delete(v.Marks, path)
		}
	}
	if undone != nil {
		v.notes = append(v.notes, fmt.Sprintf("a step has undone your edits of these files; the commit %.12s still has them\n%s", last.Commit, lines(undone)))
	}
	if len(apart) == 0 && len(edits) == len(changes) && v.At.Head == v.Files.Head && !slices.ContainsFunc(changes, func(c git.Change) bool { return edits[c.Path] != c.New }) {
		v.Work = v.Files.Checkpoint
		return nil
	}
	return v.edit(ctx, edits)
}

// unignored gives a test for the files that look new only because a .gitignore has changed. They are older than that change's step.
func (v *view) unignored(changes []git.Change) func(git.Change) bool {
	var rules bool
	moved := map[git.Entry]bool{} // the files of a folder that is moved keep their times
	for _, change := range changes {
		rules, moved[change.Old] = rules || path.Base(change.Path.Name()) == ".gitignore", true
	}
	return func(change git.Change) bool {
		if !rules || change.Old.Exists() || moved[change.New] {
			return false
		}
		written, slack := v.Written(change.Path), 10*time.Millisecond // a file's time is as coarse as the kernel's tick
		if written.Nanosecond() == 0 {
			slack = grace
		}
		return written.Add(slack).Before(v.Begun)
	}
}

func (v *view) byPath(ctx context.Context, from, to string) (map[git.Path]git.Change, error) {
	changes, err := v.Changes(ctx, from, to)
	found := make(map[git.Path]git.Change, len(changes))
	for _, change := range changes {
		found[change.Path] = change
	}
	return found, err
}

// apply makes a change to our version of its file. It reports false, and keeps ours, if the two conflict.
func (v *view) apply(ctx context.Context, ours git.Entry, change git.Change) (git.Entry, bool, error) {
	if ours == change.Old || ours == change.New {
		return change.New, true, nil
	}
	return v.Merge(ctx, ours, change)
}

// carry gives the edits that make the change between two trees to a third, and the paths that conflict.
func (v *view) carry(ctx context.Context, from, to, onto string) (edits git.Edits, conflicts []git.Path, err error) {
	changes, err := v.Changes(ctx, from, to)
	if len(changes) == 0 {
		return nil, nil, err
	}
	apart, err := v.byPath(ctx, from, onto)
	if err != nil {
		return nil, nil, err
	}
	edits = git.Edits{}
	for _, change := range changes {
		ours := change.Old
		if other, differs := apart[change.Path]; differs {
			ours = other.New
		}
		switch entry, clean, err := v.apply(ctx, ours, change); {
		case err != nil:
			return nil, nil, err
		case !clean:
			conflicts = append(conflicts, change.Path)
		case entry != ours:
			edits[change.Path] = entry
		}
	}
	return edits, conflicts, nil
}

// moved lets the work follow HEAD where that needs no question: after the flow's own command,
// after an agent's commits of its own work, and along the branch while there is no work yet.
func (v *view) moved(ctx context.Context, by Author) error {
	now := v.Files.Position
	if by == Command {
		return v.follow(ctx)
	} else if now.Branch != v.At.Branch || v.Operation() != "" {
		return nil
	}
	if by == Agent {
		if own, err := v.agentCommitted(ctx); !own || err != nil {
			return err
		}
		anchor := v.Anchor
		err := v.rebase(ctx, nil)
		v.Anchor = anchor
		return err
	}
	if busy, err := v.hasWork(ctx); busy || err != nil {
		return err
	}
	return v.follow(ctx)
}

// agentCommitted reports whether HEAD has only moved forward, by commits that hold nothing of a person's.
func (v *view) agentCommitted(ctx context.Context) (bool, error) {
	if forward, err := v.Follows(ctx, v.Files.Head, v.Anchor); !forward || err != nil {
		return false, err
	}
	committed, err := v.byPath(ctx, v.At.Head, v.Files.Head)
	if err != nil {
		return false, err
	}
	aside, err := v.aside(ctx)
	return !slices.ContainsFunc(aside, func(c git.Change) bool {
		_, swept := committed[c.Path]
		return swept && v.Marks[c.Path] != litter
	}), err
}

// hasWork reports whether the run has changed anything since its last commit.
func (v *view) hasWork(ctx context.Context) (bool, error) {
	head, err := v.Tree(ctx, v.At.Head)
	return head != v.Work.Tree || v.At.Head != v.Anchor, err
}

// follow puts the work on top of HEAD, wherever that now is.
func (v *view) follow(ctx context.Context) error {
	edits, conflicts, err := v.carry(ctx, v.At.Head, v.Files.Head, v.Work.Tree)
	if err != nil {
		return err
	}
	for _, path := range conflicts {
		v.Marks[path] = tangled
	}
	if authorOf(v.Writers) != Command {
		v.Followed = time.Now()
	}
	begun := v.Start.Tree != v.Work.Tree
	if err := v.rebase(ctx, edits); err != nil {
		return err
	}
	if !begun {
		v.Start = v.Work
	}
	aside, err := v.byPath(ctx, v.Work.Tree, v.Files.Tree)
	maps.DeleteFunc(v.Marks, func(path git.Path, m mark) bool { return aside[path].Path == "" && m != included })
	return err
}

// rebase makes HEAD the parent of the work.
func (v *view) rebase(ctx context.Context, edits git.Edits) (err error) {
	v.At, v.Anchor = v.Files.Position, v.Files.Head
	v.Work, err = v.Save(ctx, v.Work.Tree, v.At.Head, edits)
	return err
}
