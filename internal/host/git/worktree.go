package git

import (
	"context"
	_ "embed" // the script
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/job"
)

//go:embed worktree.sh
var fillScript string

// Worktree is a work tree of a run's own, on a branch of its own.
type Worktree struct {
	Repo   string `json:"repo"` // the repository's .git
	Root   string `json:"root"`
	Dir    string `json:"dir"` // the place in it that matches the caller's directory
	Branch string `json:"branch"`
	Base   string `json:"base"`             // a commit
	Origin string `json:"origin,omitempty"` // the top of the caller's checkout
}

// Plan works out a worktree at root for the repository that holds dir. It makes
// nothing. With exact, a branch that exists is an error; else the name gets a suffix.
func Plan(ctx context.Context, dir, root, branch, base string, exact bool) (w Worktree, err error) {
	out, err := run(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	if err != nil {
		return w, fmt.Errorf("a worktree needs a git repository: %w", err)
	}
	repo, prefix, _ := strings.Cut(out, "\n")
	w = Worktree{Repo: repo, Root: root, Dir: filepath.Join(root, prefix), Branch: branch, Origin: Top(dir)}
	var found bool
	if w.Base, found, err = lookUp(ctx, dir, "rev-parse", "-q", "--verify", "--end-of-options", base+"^{commit}"); err != nil {
		return w, err
	} else if !found {
		return w, fmt.Errorf("a worktree starts from a commit, and %q is none", base)
	}
	if _, valid, err := lookUp(ctx, dir, "check-ref-format", "refs/heads/"+branch); err != nil {
		return w, err
	} else if !valid || strings.HasPrefix(branch, "-") || branch == "HEAD" {
		return w, fmt.Errorf("%q cannot name a branch", branch)
	}
	for i := range len(branch) { // nor can a branch be in a folder that has the name of another
		if branch[i] != '/' {
			continue
		}
		if _, taken, err := lookUp(ctx, dir, "show-ref", "-q", "--verify", "refs/heads/"+branch[:i]); err != nil {
			return w, err
		} else if taken && exact {
			return w, fmt.Errorf("there can be no branch %s beside the branch %s: name another", branch, branch[:i])
		} else if taken {
			branch = branch[:i] + "-" + branch[i+1:]
			w.Branch = branch
		}
	}
	for n := 2; ; n++ {
		// A branch also cannot have the name of a folder of branches.
		taken, err := run(ctx, dir, "for-each-ref", "--count=1", "--format=%(refname:short)", "refs/heads/"+w.Branch)
		if taken == "" || err != nil {
			return w, err
		} else if exact {
			return w, fmt.Errorf("the branch %s exists: delete it, or name another", taken)
		}
		w.Branch = fmt.Sprintf("%s-%d", branch, n)
	}
}

// LockWorktrees waits for the right to change a repository's list of worktrees. Two
// changes at once can trip over each other's half-made files. Nothing slow is done under it.
func LockWorktrees(ctx context.Context, repo string) (unlock func(), err error) {
	if _, err := os.Stat(repo); err != nil {
		return nil, err
	}
	return Lock(ctx, filepath.Join(repo, "rkflow", "worktrees.lock"))
}

// Lock waits for a lock file, which dies with its process.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// Register makes the worktree's branch and its empty folder, over whatever an earlier
// try has left of them. The caller holds LockWorktrees.
func (w Worktree) Register(ctx context.Context) (err error) {
	if err := os.MkdirAll(filepath.Dir(w.Root), 0o700); err != nil {
		return err
	}
	from := w.Origin // whose sparse checkout the worktree takes over
	if Top(from) != from || from == "" {
		from = w.Repo
	}
	ref := "refs/heads/" + w.Branch
	if err := w.locks().Settle(ctx); err != nil {
		return err
	}
	for range 5 { // git also fails if one of its own children is killed
		if err = errors.Join(os.RemoveAll(w.Root), w.forget(ctx)); err != nil {
			continue
		}
		var exists bool
		if _, exists, err = lookUp(ctx, w.Repo, "rev-parse", "-q", "--verify", ref); !exists && err == nil {
			err = write(ctx, from, w.locks(), "update-ref", "-m", "branch: Created from "+w.Base, ref, w.Base, "")
		}
		if err == nil {
			err = write(ctx, from, w.locks(), "worktree", "add", "-q", "--no-checkout", w.Root, w.Branch)
		}
		if err == nil {
			break
		}
	}
	return err
}

// locks are those of its branch. A copy has none.
func (w Worktree) locks() Locks {
	if w.Branch == "" {
		return Locks{}
	}
	return refLocks(w.Repo, "refs/heads/"+w.Branch)
}

// forget takes a worktree whose folder is gone from the repository's list. The caller holds LockWorktrees.
func (w Worktree) forget(ctx context.Context) error {
	w.dropHalfMade()
	err := write(ctx, w.Repo, w.locks(), "worktree", "remove", "--force", "--force", w.Root)
	if w.dropHalfMade(); Refused(err) { // it refuses one that it has forgotten already
		return nil
	}
	return err
}

// dropHalfMade removes what a killed git has left in the list, of this worktree and of those beside it.
// git would never prune such an entry, and one with an empty commondir makes it refuse to read the list.
func (w Worktree) dropHalfMade() {
	entries, _ := os.ReadDir(filepath.Join(w.Repo, "worktrees"))
	for _, entry := range entries {
		dir := filepath.Join(w.Repo, "worktrees", entry.Name())
		unreadable := false
		read := func(name string) string {
			data, err := os.ReadFile(filepath.Join(dir, name))
			unreadable = unreadable || err != nil && !errors.Is(err, os.ErrNotExist)
			return string(data)
		}
		ours := within(strings.TrimSpace(read("gitdir")), filepath.Dir(w.Root))
		if number, named := strings.CutPrefix(entry.Name(), filepath.Base(w.Root)); read("gitdir") == "" {
			ours = named && strings.Trim(number, "0123456789") == "" // git adds one to a name that is taken
		}
		if ours && (read("gitdir") == "" || read("commondir") == "" || read("HEAD") == "") && !unreadable {
			_ = os.RemoveAll(dir) // or else git complains of it
		}
	}
}

// HookFailed is the exit code of Fill's command when only the post-checkout hook has failed.
const HookFailed = 75

// Fill gives the command that checks out a registered worktree and its submodules, and runs
// the post-checkout hook. It can be run again.
func (w Worktree) Fill() Command {
	unset := "unset " + strings.Join(localVariables(), " ") + "\n" // a run that a git hook has started may have them, for the user's checkout
	return Command{job.Command{Script: unset + fillScript, Dir: w.Root, Env: []string{"RKFLOW_ORIGIN=" + w.Origin, "RKFLOW_ROOT=" + w.Root}}, w.locks()}
}

// Make registers the worktree and checks it out, all in this process.
func (w Worktree) Make(ctx context.Context) error {
	unlock, err := LockWorktrees(ctx, w.Repo)
	if err != nil {
		return err
	}
	err = w.Register(ctx)
	if unlock(); err == nil {
		_, err = run(ctx, w.Root, "reset", "-q", "--hard", "--no-recurse-submodules")
	}
	if err != nil {
		return err
	}
	return os.MkdirAll(w.Dir, 0o777)
}

// trash is where a worktree's folder goes while it is removed, so that a removal cut short is never taken for edits.
func (w Worktree) trash() string { return w.Root + ".removed" }

// Delete removes the worktree with all that is in it, or finishes doing so. The branch stays.
func (w Worktree) Delete(ctx context.Context) error {
	if _, err := os.Lstat(w.Root); err == nil {
		if err := errors.Join(removeAll(w.trash()), os.Rename(w.Root, w.trash())); err != nil {
			return err
		}
	}
	if unlock, err := LockWorktrees(ctx, w.Repo); err == nil {
		err = w.forget(ctx)
		if unlock(); err != nil {
			return err
		}
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return removeAll(w.trash())
}

// removeAll also removes folders that are read-only, as Go's module cache is.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d os.DirEntry, _ error) error {
		if d != nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Pinned reports whether removing a linked checkout would lose more than its files:
// a person has locked it, or it has commits that no branch or published submodule has.
func (c *Checkout) Pinned(ctx context.Context, base string) (bool, error) {
	if _, err := os.Stat(filepath.Join(c.GitDir, "locked")); err == nil {
		return true, nil
	}
	refs, err := run(ctx, c.Top, "for-each-ref", "--count=1", "--contains", "HEAD", "refs/heads", "refs/tags", "refs/remotes")
	if refs == "" || err != nil || base == "" {
		return refs == "", err
	}
	changes, err := c.Changes(ctx, base, "HEAD")
	for _, change := range slices.DeleteFunc(changes, func(c Change) bool { return !c.New.IsSubmodule() }) {
		if published, err := c.Published(ctx, change.Path, change.New.ID); !published || err != nil {
			return true, err
		}
	}
	return false, err
}
