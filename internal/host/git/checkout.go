package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// ErrNoRepository is the error for a directory that is in no checkout.
var ErrNoRepository = errors.New("not a git repository")

// Checkout is a work tree: the user's own, or a linked one.
type Checkout struct {
	Top    string // the top of its files
	GitDir string // holds its HEAD and its index
	Repo   string // the .git that all the repository's checkouts share

	emptyTree  string
	store      *Store
	saved      *sync.Map // the checkpoints that this process has made, by their tree and parent
	trees      *sync.Map // their trees, by their commits, which spares calls of git
	background bool
}

// Top gives the top of the checkout that holds dir, or "". It starts no process.
func Top(dir string) string {
	for dir, _ = filepath.EvalSymlinks(dir); filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// Open finds the checkout that holds dir. Its checkpoints get no refs; those of [Store.Open] do.
func Open(ctx context.Context, dir string) (*Checkout, error) {
	top := Top(dir)
	if top == "" {
		return nil, fmt.Errorf("%s: %w", dir, ErrNoRepository)
	}
	out, err := run(ctx, top, "rev-parse", "--path-format=absolute", "--show-object-format", "--git-dir", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 3 {
		return nil, fmt.Errorf("%s: rkflow needs git 2.31 or newer, and a repository with no newline in its path", top)
	}
	c := &Checkout{Top: top, GitDir: lines[1], Repo: lines[2], saved: &sync.Map{}, trees: &sync.Map{}, emptyTree: "4b825dc642cb6eb9a060e54bf8d69288fbee4904"}
	if lines[0] == "sha256" {
		c.emptyTree = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return c, nil
}

// InBackground gives the same checkout, with calls that let other processes go first.
func (c *Checkout) InBackground() *Checkout {
	same := *c
	same.background = true
	return &same
}

func (c *Checkout) request(args ...string) request {
	return request{dir: c.Top, args: args, background: c.background}
}

func (c *Checkout) file(p Path) string { return filepath.Join(c.Top, p.Name()) }

// OrEmpty gives the empty tree in place of the commit that a new repository does not have yet.
func (c *Checkout) OrEmpty(commit string) string { return cmp.Or(commit, c.emptyTree) }

// Position is where a commit would go.
type Position struct {
	Branch string `json:"branch,omitempty"` // empty on a detached HEAD
	Head   string `json:"head,omitempty"`   // empty before the branch's first commit
}

func (p Position) String() string {
	return fmt.Sprintf("%s at %.7s", cmp.Or(p.Branch, "a detached HEAD"), cmp.Or(p.Head, "nothing"))
}

// reftable reports whether the repository keeps its refs, HEAD among them, in tables that only git can read.
func (c *Checkout) reftable() bool {
	_, err := os.Stat(filepath.Join(c.Repo, "reftable"))
	return err == nil
}

// Operation names the git command that has stopped half-way in the checkout, or is "".
func (c *Checkout) Operation() string {
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if _, err := os.Stat(filepath.Join(c.GitDir, sign[0])); err == nil {
			return sign[1]
		}
		if strings.HasSuffix(sign[0], "_HEAD") && c.reftable() {
			if _, err := run(context.Background(), c.Top, "rev-parse", "-q", "--verify", sign[0]); err == nil {
				return sign[1]
			}
		}
	}
	// Between two commits of a series, only the list of those that are left shows it.
	switch todo, err := os.ReadFile(filepath.Join(c.GitDir, "sequencer", "todo")); {
	case err != nil:
		return ""
	case strings.HasPrefix(string(todo), "revert"):
		return "revert"
	}
	return "cherry-pick"
}

// CheckIdentity fails if git does not know whose name to put on a commit.
func (c *Checkout) CheckIdentity(ctx context.Context) error {
	_, err := run(ctx, c.Top, "var", "GIT_AUTHOR_IDENT")
	if err == nil {
		_, err = run(ctx, c.Top, "var", "GIT_COMMITTER_IDENT")
	}
	return err
}

// Resolve gives the commit that a revision names. A tree stands for itself, and HEAD
// for the empty tree before the first commit.
func (c *Checkout) Resolve(ctx context.Context, revision string) (string, error) {
	if _, known := c.knownTree(revision); known {
		return revision, nil
	}
	for _, kind := range []string{"^{commit}", "^{tree}"} {
		if id, found, err := lookUp(ctx, c.Top, "rev-parse", "-q", "--verify", "--end-of-options", revision+kind); found || err != nil {
			return id, err
		} else if revision == "HEAD" {
			return c.emptyTree, nil
		}
	}
	return "", fmt.Errorf("%q names no commit in %s", revision, c.Top)
}

// Parent gives a commit's first parent, or "".
func (c *Checkout) Parent(ctx context.Context, commit string) (string, error) {
	parent, _, err := lookUp(ctx, c.Top, "rev-parse", "-q", "--verify", commit+"^")
	return parent, err
}

// Short abbreviates a commit as git does.
func (c *Checkout) Short(ctx context.Context, commit string) (string, error) {
	return run(ctx, c.Top, "rev-parse", "--short", commit)
}

// MergeBase gives the last commit that head shares with another.
func (c *Checkout) MergeBase(ctx context.Context, commit, head string) (string, error) {
	if commit == c.emptyTree {
		return commit, nil
	}
	base, found, err := lookUp(ctx, c.Top, "merge-base", "--end-of-options", commit, head)
	if err == nil && !found {
		err = fmt.Errorf("%s and %.12s have no commit in common; a shallow clone needs more history", head, commit)
	}
	return base, err
}

// Follows reports whether a commit is, or comes after, an earlier one. Every commit follows "".
func (c *Checkout) Follows(ctx context.Context, commit, earlier string) (bool, error) {
	if earlier == "" || commit == "" {
		return earlier == "", nil
	}
	_, follows, err := lookUp(ctx, c.Top, "merge-base", "--is-ancestor", earlier, commit)
	return follows, err
}

// Written gives when a file was last written or moved. For one that is gone, it is when the nearest folder above it was.
func (c *Checkout) Written(p Path) time.Time {
	for path := c.file(p); len(path) >= len(c.Top) && path != "/"; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil {
			if info.ModTime().After(changedAt(info)) {
				return info.ModTime()
			}
			return changedAt(info)
		}
	}
	return time.Time{}
}

// Moved gives when HEAD last moved, or zero where git keeps no such log.
func (c *Checkout) Moved() time.Time {
	if info, err := os.Stat(filepath.Join(c.GitDir, "logs", "HEAD")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Published reports whether a remote of a submodule is known to have a commit.
func (c *Checkout) Published(ctx context.Context, submodule Path, commit string) (bool, error) {
	if Top(c.file(submodule)) == c.Top { // it is not checked out, so the commit was not made here
		return true, nil
	}
	refs, err := run(ctx, c.file(submodule), "for-each-ref", "--count=1", "--contains", commit, "refs/remotes", "refs/tags")
	if Refused(err) { // it does not have the commit
		return true, nil
	}
	return refs != "", err
}
