package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// The answers, which are also the ways to treat a person's edits.
const (
	Include = "include"
	Leave   = "leave"
	Ask     = "ask"
	List    = "list"
	stop    = "stop"
	proceed = "continue"
)

// question is something that a person has to settle before the work can go on.
type question struct {
	fact, choice string // what is the matter, and what the answers mean
	files        string
	choices      []string
	apply        func(ctx context.Context, v *view, answer string) error
}

// finder gives the question that a view raises, or nil.
type finder func(context.Context, *view) (*question, error)

// settle asks until no finder has a question, and then calls done with the same view of the files.
func (w *Workspace) settle(ctx context.Context, d *desk.Desk, done func(*view) error, finders ...finder) error {
	var q *question
	var answer state.Answer
	for key := ""; ; {
		err := w.update(ctx, time.Time{}, func(v *view) (err error) {
			if q != nil {
				err = q.apply(ctx, v, answer.Text)
			}
			q = nil
			for i := 0; i < len(finders) && q == nil && err == nil; i++ {
				q, err = finders[i](ctx, v)
			}
			if q != nil || err != nil {
				return err
			}
			return done(v)
		})
		if err == nil && key != "" {
			err = d.Forget(key) // the same question can come again
		}
		if err != nil {
			return err
		} else if q == nil {
			return d.Clear()
		}
		text := strings.TrimSpace(q.fact + " " + q.choice + "\n" + q.files)
		key = fmt.Sprintf("workspace/%.8x", sha256.Sum256([]byte(text)))
		if answer, err = d.Wait(ctx, key, state.Question{Kind: state.Plain, Text: text, Choices: q.choices}); err != nil {
			return err
		} else if answer.Text == stop {
			return errors.New(strings.TrimSpace("Stopped, and nothing is committed. " + q.fact + "\n" + q.files))
		}
	}
}

// lines gives a line for each of the first paths.
func lines[T ~string](paths []T) string {
	const most = 30
	var b strings.Builder
	for _, path := range paths[:min(len(paths), most)] {
		fmt.Fprintln(&b, path)
	}
	if len(paths) > most {
		fmt.Fprintf(&b, "and %d more", len(paths)-most)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// describe gives a line for each change, as git's short status does.
func describe(changes []git.Change) (described []string) {
	for _, change := range changes {
		letter := "M "
		if !change.Old.Exists() {
			letter = "A "
		} else if !change.New.Exists() {
			letter = "D "
		}
		described = append(described, letter+string(change.Path))
	}
	return described
}

func describeUnstored(unstored map[git.Path]git.Unstored) (described []string) {
	for _, path := range slices.Sorted(maps.Keys(unstored)) {
		described = append(described, fmt.Sprintf("? %s: %s", path, unstored[path].Kind))
	}
	return described
}

// misplaced asks about a checkout that is not where the work belongs.
func misplaced(_ context.Context, v *view) (*question, error) {
	now := v.Files.Position
	q := &question{choices: []string{proceed, stop}, apply: func(ctx context.Context, v *view, _ string) error {
		if v.Files.Position != now || now == v.At || v.Operation() != "" {
			return nil
		}
		v.record.Moved = true
		return v.follow(ctx)
	}}
	switch operation := v.Operation(); {
	case operation != "":
		q.fact, q.choice = fmt.Sprintf("The checkout is in the middle of a git %s.", operation), "Finish or abort that and continue, or stop?"
	case now != v.At:
		q.fact = fmt.Sprintf("HEAD has moved: the work began on %s, and the checkout is now on %s.", v.At, now)
		q.choice = "Continue, and commit there unless you have moved it back, or stop?"
	default:
		q = nil
	}
	return q, nil
}

// marked lists the paths with a mark whose files differ from the work.
func (v *view) marked(ctx context.Context, m mark) ([]git.Change, error) {
	aside, err := v.aside(ctx)
	return slices.DeleteFunc(aside, func(c git.Change) bool { return v.Marks[c.Path] != m }), err
}

// rule includes the files at some paths in the work as they are, or else gives them a mark.
func (v *view) rule(ctx context.Context, paths []git.Path, include bool, otherwise mark) error {
	aside, err := v.byPath(ctx, v.Work.Tree, v.Files.Tree)
	if err != nil {
		return err
	}
	edits := git.Edits{}
	for _, path := range paths {
		if u, unstored := v.Files.Unstored[path]; unstored && !include {
			v.Waived[path] = u.Stamp
		}
		if change, differs := aside[path]; differs && include {
			edits[path], v.Marks[path] = change.New, included
		} else if differs {
			v.Marks[path] = otherwise
		}
	}
	return v.edit(ctx, edits)
}

func pathsOf(changes []git.Change) (paths []git.Path) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// about makes a finder for the paths with a mark, which get another if they are left out.
func about(m, ifLeft mark, fact, choice string) finder {
	return func(ctx context.Context, v *view) (*question, error) {
		if m != "" && !slices.Contains(slices.Collect(maps.Values(v.Marks)), m) {
			return nil, nil
		}
		changes, err := v.marked(ctx, m)
		if len(changes) == 0 {
			return nil, err
		}
		return &question{fact, choice, lines(describe(changes)), []string{Include, stop, Leave}, func(ctx context.Context, v *view, answer string) error {
			return v.rule(ctx, pathsOf(changes), answer == Include, ifLeft)
		}}, nil
	}
}

func tangledEdits() finder {
	return about(tangled, withheld, "The run's changes to these files cannot be told apart from yours.",
		"Include the files as they are, stop, or leave out all further changes to them?")
}

func strayEdits() finder {
	return about("", left, "These files have changed outside any agent's turn.", "Include the changes in the run's commit, stop, or leave them out?")
}
