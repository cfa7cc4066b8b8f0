// Package workspace tells a run's work from all else that happens in a checkout, and commits only that.
//
// It keeps two checkpoints: the files as they were last seen, and the work. Whose a change
// is follows from when it appeared, and only the run's own changes are carried from the one to the other.
package workspace

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// record is what a run knows of a checkout.
type record struct {
	Top     string `json:"top"`
	Repo    string `json:"repo"`
	Claimed bool   `json:"claimed,omitempty"` // it has been found fit to commit in

	Start    git.Checkpoint `json:"start"` // what the run's work began from
	Files    git.Snapshot   `json:"files"`
	Work     git.Checkpoint `json:"work"`
	At       git.Position   `json:"at"`                // where the work belongs, and the parent of Work
	Anchor   string         `json:"anchor,omitempty"`  // At's commit before any that an agent has made by itself
	Moved    bool           `json:"moved,omitempty"`   // a person has let the work follow HEAD since the last commit
	Followed time.Time      `json:"followed,omitzero"` // when the work last followed commits that are not the run's

	Marks   map[git.Path]mark   `json:"marks"`
	Waived  map[git.Path]string `json:"waived"`           // the stamps of unstored changes that stay out
	Rulings map[git.Path]bool   `json:"rulings"`          // whether a file that needs a person's leave has it
	Listed  []git.Path          `json:"listed,omitempty"` // the edits that the flow has last shown
	Litter  usualLitter         `json:"litter,omitzero"`
	Writers map[string]Author   `json:"writers"` // the steps that may be changing files now
	Begun   time.Time           `json:"begun"`   // when the first of them began
}

// records is keyed by the top of the checkout.
const records state.Table[record] = "workspaces"

// Set holds the workspaces of a run.
type Set struct {
	Run   *state.Run
	Store *git.Store
	Scope Scope

	locks sync.Map // by the top of the checkout
}

// NewSet gives a run's workspaces.
func NewSet(run *state.Run) *Set {
	return &Set{Run: run, Store: git.NewStore(run.Path(), run.ID, string(run.Home))}
}

// Workspace is one checkout of a run.
type Workspace struct {
	*git.Checkout
	run  *state.Run
	lock *sync.Mutex
}

// Open gives the workspace that holds dir.
func (s *Set) Open(ctx context.Context, dir string) (*Workspace, error) {
	c, err := s.Store.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	lock, _ := s.locks.LoadOrStore(c.Top, &sync.Mutex{})
	return &Workspace{c, s.Run, lock.(*sync.Mutex)}, nil
}

// view is a record that has just been brought up to date.
type view struct {
	*git.Checkout
	record
	notes []string // for the run's log
}

// update looks at the files, lets change work on the record, and stores it.
// Changes after a time that is not zero are a person's, whatever step is under way.
func (w *Workspace) update(ctx context.Context, until time.Time, change func(*view) error) error {
	w.lock.Lock()
	defer w.lock.Unlock()
	r, _, err := records.Read(w.run.File, w.Top)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(r)
	v := &view{Checkout: w.Checkout, record: r}
	if err := v.observe(ctx, until); err != nil {
		return err
	}
	if err := change(v); err != nil {
		return err
	}
	if after, _ := json.Marshal(v.record); slices.Equal(before, after) && v.notes == nil {
		return nil
	}
	return w.run.Update(func(tx *state.Tx) error {
		if records.Put(tx, w.Top, v.record); v.Work != r.Work || v.At != r.At {
			v.moment().put(tx, w.Top)
		}
		for _, note := range v.notes {
			state.Log(tx, state.Entry{Kind: state.Said, Text: note})
		}
		return nil
	})
}

// Begin notes that a step may change files from now on, and gives the files as they are. For a step that
// had begun under an earlier runner, idle says since when it has done nothing, or gives zero if it is at work.
func (w *Workspace) Begin(ctx context.Context, step string, by Author, idle func() (time.Time, error)) (files git.Snapshot, err error) {
	r, _, err := records.Read(w.run.File, w.Top)
	var until time.Time
	if err == nil && r.Writers[step] != Person {
		if until, err = idle(); until.IsZero() {
			return r.Files, err
		} else if until.Add(grace).Before(r.Begun) {
			until = Unbegun
		}
	}
	if err != nil {
		return files, err
	}
	err = w.update(ctx, until, func(v *view) error {
		if len(v.Writers) == 0 {
			v.Begun = time.Now()
		}
		v.Writers[step], files = by, v.Files
		return nil
	})
	return files, err
}

// End notes that a step has ended, and gives the files as they are. at is when it ended,
// if that is known: a runner that was dead at the time learns of it much later.
func (w *Workspace) End(ctx context.Context, step string, at time.Time) (files git.Snapshot, err error) {
	err = w.update(ctx, at, func(v *view) error {
		tests := authorOf(v.Writers) == Tests
		delete(v.Writers, step)
		if files = v.Files; tests {
			return v.sweep(ctx)
		}
		return nil
	})
	return files, err
}

// Disown makes litter of all that a new worktree has beside its commit, such as what a checkout hook has made.
// It does nothing once the worktree is known.
func (w *Workspace) Disown(ctx context.Context) error {
	if _, known, err := records.Read(w.run.File, w.Top); known || err != nil {
		return err
	}
	return w.update(ctx, time.Time{}, func(v *view) error {
		aside, err := v.aside(ctx)
		for _, change := range aside {
			v.Marks[change.Path] = litter
		}
		for path, u := range v.Files.Unstored {
			v.Waived[path] = u.Stamp
		}
		return err
	})
}

// aside lists how the files differ from the work.
func (v *view) aside(ctx context.Context) ([]git.Change, error) {
	return v.Changes(ctx, v.Work.Tree, v.Files.Tree)
}

// edit changes the work.
func (v *view) edit(ctx context.Context, edits git.Edits) (err error) {
	if len(edits) > 0 {
		v.Work, err = v.Save(ctx, v.Work.Tree, v.At.Head, edits)
	}
	return err
}
