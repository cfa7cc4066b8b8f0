package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
)

// moment is how a checkout stood at a time.
type moment struct {
	Time   time.Time      `json:"time"`
	Work   git.Checkpoint `json:"work"` // all the files, where the run does not tell its work apart
	Start  git.Checkpoint `json:"start,omitzero"`
	At     git.Position   `json:"at"`
	Anchor string         `json:"anchor,omitempty"`
}

// moments is keyed by the top of the checkout and a number. A workspace has one after each change
// of its work. Any other checkout has one from before each step that may write.
const moments state.Table[moment] = "moments"

func (r record) moment() moment { return moment{time.Now(), r.Work, r.Start, r.At, r.Anchor} }

func (m moment) put(tx *state.Tx, top string) {
	moments.Put(tx, top+"\x00"+state.Numbered(moments.Next(tx)), m)
}

// Remember notes the files of a checkout in which the run does not tell its work apart.
func (w *Workspace) Remember(ctx context.Context) (git.Snapshot, error) {
	files, err := w.Snapshot(ctx)
	if err != nil {
		return files, err
	}
	return files, w.run.Update(func(tx *state.Tx) error {
		moment{Time: time.Now(), Work: files.Checkpoint, At: files.Position}.put(tx, w.Top)
		return nil
	})
}

// Return is a planned return of a checkout to an earlier moment.
type Return struct {
	Restoration
	Top    string       `json:"top"`
	Moment moment       `json:"moment"`
	From   git.Position `json:"from"`
	Kept   string       `json:"kept"` // a checkpoint of all the files as they are, on top of HEAD
}

// PlanReturn works out how to put the checkout back as it was at a time. It reports false if nothing is known of that.
// It refuses to take a commit off the branch that a person has made, or that a remote has.
func (w *Workspace) PlanReturn(ctx context.Context, to time.Time) (r Return, known bool, err error) {
	all, err := moments.List(w.run.File, w.Top+"\x00")
	if err != nil {
		return r, false, err
	}
	now, tracked, err := records.Read(w.run.File, w.Top)
	if err != nil {
		return r, false, err
	}
	for i, m := range all {
		if tracked && (i == 0 || m.Time.Before(to)) || !tracked && !known && !m.Time.Before(to) {
			r.Moment, known = m, true
		}
	}
	if !known {
		return r, false, nil
	}
	files, err := w.Snapshot(ctx)
	if err != nil {
		return r, false, err
	}
	r.Top, r.From, r.Kept = w.Top, files.Position, files.Commit
	if r.Restoration = (Restoration{Before: files.Commit, To: r.Moment.Work.Commit, Work: tracked}); tracked {
		r.Before = now.Work.Commit
		if _, conflicts, err := (&view{Checkout: w.Checkout}).carry(ctx, r.Before, r.To, files.Tree); conflicts != nil || err != nil {
			return r, true, cmp.Or(err, errLosesEdits(conflicts))
		}
	}
	return r, true, w.checkReturn(ctx, r, now, tracked)
}

func (w *Workspace) checkReturn(ctx context.Context, r Return, now record, tracked bool) error {
	then := r.Moment.At
	if r.From == then {
		return nil
	}
	forward, err := w.Follows(ctx, r.From.Head, then.Head)
	if err != nil {
		return err
	}
	if !forward || r.From.Branch != then.Branch || then.Head == "" || w.Operation() != "" || tracked && (now.At != r.From || now.Followed.After(r.Moment.Time)) {
		return fmt.Errorf("%s was on %s then, and something other than this run has moved it to %s", w.Top, then, r.From)
	}
	if pushed, err := w.Pushed(ctx, r.From.Head, then.Head); pushed || err != nil {
		return cmp.Or(err, fmt.Errorf("a remote has commits that %s has gained since", cmp.Or(then.Branch, "HEAD")))
	}
	if !tracked {
		return fmt.Errorf("%s has gained commits since, which may be yours; to go back, first run `git reset --soft %s`", w.Top, then.Head)
	}
	return nil
}

// Return carries out a plan. It can be called again after a kill.
func (w *Workspace) Return(ctx context.Context, r Return, ref string) error {
	if err := w.Keep(ctx, ref, r.Kept); err != nil {
		return err
	}
	return w.Move(ctx, r)
}

// Move puts the files, HEAD and the work where a plan says. It can be called again after a kill.
func (w *Workspace) Move(ctx context.Context, r Return) error {
	if err := w.goBack(ctx, r); err != nil || !r.Work {
		return err
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	files, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	return w.run.Update(func(tx *state.Tx) error {
		now, _ := records.Get(tx, w.Top)
		m := r.Moment
		now.Files, now.Work, now.Start, now.At, now.Anchor, now.Moved = files, m.Work, m.Start, m.At, m.Anchor, false
		clear(now.Writers)
		maps.DeleteFunc(now.Marks, func(_ git.Path, m mark) bool { return m == tangled })
		records.Put(tx, w.Top, now)
		now.moment().put(tx, w.Top)
		return nil
	})
}

// goBack returns the files and the branch. After a kill, a person may have moved HEAD since the plan was made.
func (w *Workspace) goBack(ctx context.Context, r Return) error {
	files, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	if at := files.Position; at.Branch != r.From.Branch || r.From != r.Moment.At && at != r.From && at != r.Moment.At {
		unreturned, err := w.Follows(ctx, at.Head, r.From.Head)
		if err == nil && (unreturned || at.Branch != r.From.Branch) {
			err = fmt.Errorf("%s was on %s when its files began to be changed, and is now on %s; put that back and resume, or cancel the run", w.Top, r.From, at)
		}
		return err // with none, it had gone back, and has gained commits from there
	}
	if err := w.Restore(ctx, r.Restoration); err != nil {
		return err
	}
	return w.MoveHead(ctx, r.From.Head, r.Moment.At.Head)
}
