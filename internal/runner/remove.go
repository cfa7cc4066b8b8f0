package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
)

// ErrUnmerged means that a run stays, because a worktree of its holds work that is on no branch.
var ErrUnmerged = errors.New("work that is on no branch")

// Remove deletes a run that has no runner, with its server and its clean
// worktrees. One that could be resumed is cancelled first. Branches stay.
func Remove(ctx context.Context, run *state.Run, progress func(state.Entry)) error {
	r, err := Take(run)
	if errors.Is(err, state.ErrOwned) {
		return fmt.Errorf("%s: %w; end it first with `rkflow cancel %[1]s`", run.ID, state.ErrOwned)
	} else if err != nil {
		return err
	}
	if summary, damaged := run.Summary(); damaged == nil && !summary.Status.Final() {
		r.Progress = progress
		if err = errors.Join(makeRoom(run), AskToCancel(run)); err == nil {
			err = r.Drive(ctx)
		}
		// A file can be damaged anywhere, and not only in its summary.
		if failed, ok := errors.AsType[*state.Error](err); err != nil && (!ok || failed.Path != run.Path("run.db")) {
			return fmt.Errorf("%s could not be cancelled, and stays: %w", run.ID, err)
		}
	}
	defer r.Release()
	if err := destroyServers(run); err != nil {
		return err
	}
	// The run stays with its work: that keeps it listed, and keeps a new run from taking its id and so its worktrees.
	set := workspace.NewSet(run)
	for _, tree := range worktreesOf(run) {
		gone, failed := set.Remove(ctx, tree)
		if failed == nil && !gone {
			failed = fmt.Errorf("%s stays: its worktree %s holds %w; commit it to a branch, or discard it with `git worktree remove --force`", run.ID, tree.Root, ErrUnmerged)
		}
		err = errors.Join(err, failed)
	}
	if err != nil {
		return err
	}
	return deleteRun(run)
}

// deleteRun deletes a run's checkpoints, and then its files.
func deleteRun(run *state.Run) error {
	if err := workspace.NewSet(run).Store.Delete(context.Background()); err != nil {
		return err
	}
	return run.Delete()
}

// destroyServers ends what the ledger lists for a run, unless a person has protected it.
func destroyServers(run *state.Run) error {
	records, err := state.Ledger.List(run.Home.Shared(), "")
	for _, record := range records {
		if record.Run != run.ID {
			continue
		}
		s := mux.At(run.Home, record.Socket)
		if id, _, unknown := s.Tmux.Identify(); errors.Is(unknown, tmux.ErrNoAnswer) {
			err = errors.Join(err, fmt.Errorf("%s stays, as its server may be protected: %w", run.ID, unknown))
		} else if !id.Protected {
			err = errors.Join(err, s.Destroy(record.Nonce))
		}
	}
	return err
}

// worktreesOf lists a run's worktrees. Those of a damaged run are the folders with its id that no other run has.
func worktreesOf(run *state.Run) (trees []git.Worktree) {
	if listed, damaged := steps.Worktrees.List(run.File, ""); damaged == nil {
		for _, t := range listed {
			trees = append(trees, t.Worktree)
		}
		return trees
	}
	var claimed []string
	others, _ := run.Home.Runs()
	for _, other := range others {
		listed, _ := steps.Worktrees.List(other.File, "")
		for _, t := range listed {
			claimed = append(claimed, t.Root)
		}
	}
	folders, _ := os.ReadDir(run.Home.Path("worktrees"))
	for _, folder := range folders {
		root := run.Home.Path("worktrees", folder.Name())
		if strings.HasPrefix(folder.Name(), run.ID+"-") && folder.IsDir() && !slices.Contains(claimed, root) {
			trees = append(trees, git.Worktree{Repo: root, Root: root})
		}
	}
	return trees
}

// EndedBefore lists the runs that were done or cancelled before a time. None of them can be resumed.
func EndedBefore(home state.Home, limit time.Time) ([]Row, error) {
	rows, err := Rows(home)
	return slices.DeleteFunc(rows, func(r Row) bool { return !r.Status.Final() || r.Ended == nil || !r.Ended.Before(limit) }), err
}
