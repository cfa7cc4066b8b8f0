package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Worktree is a worktree that a run has made, or is about to make.
type Worktree struct {
	git.Worktree
	Registered bool `json:"registered,omitempty"` // it has its branch and its folder
	Made       bool `json:"made"`                 // and its files
	Temporary  bool `json:"temporary,omitempty"`  // its branch goes with it, if another has its commits
}

// Worktrees is keyed by the path of the call. It lists those that are still there.
const Worktrees state.Table[Worktree] = "worktrees"

// Irreversible says, by their paths, what those steps have done that a rewind cannot undo.
const Irreversible state.Table[string] = "irreversible"

// Make makes the worktree and checks it out, over whatever an earlier try has left of it.
func (w Worktree) Make() error { return w.Worktree.Make(context.Background()) }

// Remove removes the worktree if it holds no uncommitted work, and reports whether it is gone. The branch stays.
func (w Worktree) Remove() (gone bool, err error) {
	return workspace.RemoveClean(context.Background(), w.Worktree)
}

func (h host) OpenWorktree(ctx context.Context, address string, req engine.WorktreeRequest) (engine.Worktree, error) {
	ctx, stop := leaving(ctx)
	defer stop()
	d := h.desk(req.Path, address)
	if req.Waiter != nil {
		d.Clock = holder(req.Waiter.HoldForPerson)
	}
	tree, err := h.makeWorktree(ctx, d, req)
	if err == nil {
		err = h.setUp(ctx, d, tree.Dir, req.Setup)
	}
	opened := engine.Worktree{Dir: tree.Dir, Branch: tree.Branch}
	if tree.Origin != "" {
		// The caller may know its checkout by another path than git does.
		if opened.Origin, opened.Root = strings.TrimSuffix(req.Dir, strings.TrimPrefix(tree.Dir, tree.Root)), tree.Root; git.Top(opened.Origin) != tree.Origin {
			opened.Origin = tree.Origin
		}
	}
	return opened, blame(err)
}

// setUp runs a worktree's setup. What that makes is litter.
func (h host) setUp(ctx context.Context, d *desk.Desk, dir string, setup workflow.Shell) (err error) {
	s := span{world: h.World, step: d.Step + "@setup"}
	if h.workspaces().Scope.Tracks(dir) {
		if s.space, err = h.workspaces().Open(ctx, dir); err == nil {
			err = s.space.Disown(ctx)
		}
		if err == nil && setup.Script != "" {
			_, err = s.space.Begin(ctx, s.step, workspace.Setup, func() (time.Time, error) { return idleSince(d.Run, d.Address), nil })
		}
	}
	if err != nil || setup.Script == "" {
		return err
	}
	result, err := supervisedCommand{desk: d, command: detached{Script: setup.Script, Dir: dir}, shown: setup.Display, stall: workflow.DefaultStall}.run(ctx)
	if isFault(err) {
		return err
	}
	if _, err = s.end(ctx, result.ended(), cmp.Or(err, result.err())); err != nil {
		return fmt.Errorf("the worktree's setup: %w", err)
	}
	return nil
}

func (h host) makeWorktree(ctx context.Context, d *desk.Desk, req engine.WorktreeRequest) (Worktree, error) {
	run := h.Crew.Run
	tree, _, err := Worktrees.Read(run.File, req.Path)
	if _, missing := os.Stat(tree.Root); err != nil || tree.Made && missing == nil {
		return tree, err
	} else if missing != nil || !tree.Registered {
		if tree, err = h.registerWorktree(ctx, tree, req); err != nil {
			return tree, err
		}
	}
	result, err := supervisedCommand{desk: d, name: "checkout/", command: gitJob(tree.Fill()), shown: "git checkout", repeatable: true, stall: workflow.DefaultStall}.run(ctx)
	if err == nil && result.ExitCode != 0 && result.ExitCode != git.HookFailed {
		err = fmt.Errorf("checking out the worktree: %w", result.err())
	}
	if err == nil {
		err = copyIgnored(ctx, tree.Worktree)
	}
	if tree.Made = true; err != nil {
		return tree, err
	}
	return tree, run.Update(func(tx *state.Tx) error {
		if Worktrees.Put(tx, req.Path, tree); result.ExitCode == git.HookFailed {
			state.Log(tx, state.Entry{Kind: state.Said, Step: req.Path, Text: "warning: the post-checkout hook failed; the worktree is whole\n" + printed(result)})
		}
		return nil
	})
}

// registerWorktree plans a worktree, unless it has been, and makes its branch. Under the lock no other run can choose the same name.
func (h host) registerWorktree(ctx context.Context, tree Worktree, req engine.WorktreeRequest) (Worktree, error) {
	run, repo := h.Crew.Run, tree.Repo
	if repo == "" {
		c, err := git.Open(ctx, req.Dir)
		if err != nil {
			return tree, fmt.Errorf("a worktree needs a git repository: %w", err)
		}
		repo = c.Repo
	}
	unlock, err := git.LockWorktrees(ctx, repo)
	if err != nil {
		return tree, err
	}
	defer unlock()
	if tree.Root == "" {
		name := strings.Join(strings.FieldsFunc(req.Path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
		root := run.Home.Path("worktrees", fmt.Sprintf("%s-%.40s-%.3x", run.ID, name, sha256.Sum256([]byte(req.Path))))
		if slug := workspace.Slug(req.Words); slug != "" {
			req.Name = "rkflow/" + run.ID + "-" + slug
		}
		tree.Temporary = req.Temporary
		tree.Worktree, err = git.Plan(ctx, req.Dir, root, cmp.Or(req.Branch, req.Name, "rkflow/"+run.ID+"/"+name), cmp.Or(req.Base, "HEAD"), req.Branch != "")
		if err == nil {
			err = Worktrees.Write(run.File, req.Path, tree)
		}
	}
	if err == nil {
		err = tree.Register(ctx)
	}
	if tree.Registered, tree.Made = true, false; err == nil {
		err = Worktrees.Write(run.File, req.Path, tree)
	}
	return tree, err
}

// copyIgnored gives a worktree the ignored files that the user has named.
func copyIgnored(ctx context.Context, tree git.Worktree) error {
	if err := os.MkdirAll(tree.Dir, 0o777); err != nil {
		return err
	}
	path := filepath.Join(tree.Origin, git.IncludeFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return tree.CopyIgnored(ctx, nil)
	} else if err != nil {
		return err
	}
	patterns, err := workflow.DecodeText(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return tree.CopyIgnored(ctx, &patterns)
}

func (h host) CloseWorktree(ctx context.Context, _ string, closing engine.Worktree) error {
	h.Settle()
	trees, err := listWorktrees(h.Crew.Run)
	for path, tree := range trees {
		if tree.Dir != closing.Dir {
			continue
		}
		gone, err := removeWorktree(ctx, h.workspaces(), path, tree)
		if !gone && err == nil {
			err = h.Crew.Run.Log(state.Entry{Kind: state.Said, Step: path, Text: "the worktree " + tree.Root + " holds uncommitted work, and is kept"})
		}
		return blame(err)
	}
	return blame(err)
}

// RemoveWorktrees removes those of a run's worktrees that are still there and hold no uncommitted work.
func RemoveWorktrees(run *state.Run) error {
	trees, err := listWorktrees(run)
	set := workspace.NewSet(run)
	for path, tree := range trees {
		_, failed := removeWorktree(context.Background(), set, path, tree)
		err = errors.Join(err, failed)
	}
	return err
}

// lostWorktree gives an error if a step's directory is in a call's worktree that a person has removed.
func (w *World) lostWorktree(dir string) error {
	if _, missing := os.Stat(dir); w.Double != nil || !errors.Is(missing, fs.ErrNotExist) {
		return nil
	}
	trees, err := listWorktrees(w.Crew.Run)
	for path, tree := range trees {
		if tree.Dir == dir && !strings.HasPrefix(path, "(") { // that of a whole run is no step's
			return fmt.Errorf("its worktree is gone; begin it anew with `rkflow rewind %s '%s'`", w.Crew.Run.ID, path)
		}
	}
	return blame(err)
}

func listWorktrees(run *state.Run) (map[string]Worktree, error) {
	trees := map[string]Worktree{}
	err := run.View(func(tx *state.Tx) error {
		maps.Insert(trees, Worktrees.Scan(tx, ""))
		return nil
	})
	return trees, err
}

func removeWorktree(ctx context.Context, set *workspace.Set, path string, tree Worktree) (gone bool, err error) {
	if tree.Made {
		gone, err = set.Remove(ctx, tree.Worktree)
	} else { // nothing has worked in it
		err = tree.Delete(ctx)
		gone = err == nil
	}
	if gone && tree.Temporary {
		err = tree.DropBranch(ctx)
	}
	if gone && err == nil {
		err = Worktrees.Remove(set.Run.File, path)
	}
	return gone, err
}
