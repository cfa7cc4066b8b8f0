package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Worktree is a work tree of a run's own, on a branch of its own.
type Worktree struct {
	Repo   string `json:"repo"` // the repository's .git
	Root   string `json:"root"`
	Dir    string `json:"dir"` // the place in it that matches the caller's directory
	Branch string `json:"branch"`
	Base   string `json:"base"` // a commit
}

// Plan works out a worktree at root for the repository that holds dir. It makes
// nothing. With exact, a branch that exists is an error; else the name gets a suffix.
func Plan(dir, root, branch, base string, exact bool) (w Worktree, err error) {
	out, err := run(dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-prefix")
	if err != nil {
		return w, fmt.Errorf("a worktree needs a git repository: %w", err)
	}
	repo, prefix, _ := strings.Cut(out, "\n")
	w = Worktree{Repo: repo, Root: root, Dir: filepath.Join(root, prefix), Branch: branch}
	if w.Base, err = run(dir, "rev-parse", "-q", "--verify", "--end-of-options", base+"^{commit}"); err != nil {
		return w, fmt.Errorf("a worktree starts from a commit, and %q is none", base)
	}
	if _, err := run(dir, "check-ref-format", "refs/heads/"+branch); err != nil || strings.HasPrefix(branch, "-") {
		return w, fmt.Errorf("%q cannot name a branch", branch)
	}
	for n := 2; w.branchExists(); n++ {
		if exact {
			return w, fmt.Errorf("the branch %s exists: delete it, or name another", branch)
		}
		w.Branch = fmt.Sprintf("%s-%d", branch, n)
	}
	return w, nil
}

func (w Worktree) branchExists() bool {
	_, err := run(w.Repo, "rev-parse", "-q", "--verify", "refs/heads/"+w.Branch)
	return err == nil
}

// locked runs a change to the repository's worktrees. Two at once can trip over each other's half-made files.
func (w Worktree) locked(change func() error) error {
	if err := os.MkdirAll(filepath.Dir(w.Root), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(w.Root), ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	return change()
}

// Make makes a worktree that nothing has worked in yet, over whatever an
// earlier try that was cut short has left of it.
func (w Worktree) Make() error {
	return w.locked(func() (err error) {
		// The git of a runner that was killed may still be at it.
		for range 5 {
			_, _ = run(w.Repo, "worktree", "remove", "--force", "--force", w.Root)
			_ = os.RemoveAll(w.Root)
			args := []string{"worktree", "add", "-q", "-b", w.Branch, w.Root, w.Base}
			if w.branchExists() {
				args = []string{"worktree", "add", "-q", w.Root, w.Branch}
			}
			if _, err = run(w.Repo, args...); err == nil {
				return os.MkdirAll(w.Dir, 0o777)
			}
		}
		return err
	})
}

// Remove removes the worktree if it holds no uncommitted work, and reports whether it is gone. The branch stays.
func (w Worktree) Remove() (gone bool, err error) {
	err = w.locked(func() error {
		// Commits on a detached HEAD would be lost with it, and so would new files that a setting hides.
		if refs, err := run(w.Root, "for-each-ref", "--count=1", "--contains", "HEAD"); err != nil || refs != "" {
			_, _ = run(w.Repo, "-c", "status.showUntrackedFiles=normal", "worktree", "remove", w.Root)
		}
		_, err := os.Stat(w.Root)
		gone = os.IsNotExist(err)
		return nil
	})
	return gone, err
}
