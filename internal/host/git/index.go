package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/host/fault"
)

// privateIndex is a copy of a checkout's index, which spares git from reading the files that have not changed.
type privateIndex struct {
	*Checkout
	path string
}

// copyIndex copies the checkout's index into a folder.
func (c *Checkout) copyIndex(folder string) (privateIndex, error) {
	index := privateIndex{c, filepath.Join(folder, "index")}
	from, err := os.Open(filepath.Join(c.GitDir, "index"))
	if errors.Is(err, fs.ErrNotExist) {
		return index, os.RemoveAll(index.path)
	} else if err != nil {
		return index, err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return index, err
	}
	defer fault.Write("a private index")()
	to, err := os.Create(index.path)
	if err != nil {
		return index, err
	}
	_, err = io.Copy(to, from)
	// By the index's own time git knows which files were written too close to it to be trusted.
	return index, errors.Join(err, to.Close(), os.Chtimes(index.path, info.ModTime(), info.ModTime()))
}

func (i privateIndex) git(ctx context.Context, stdin string, args ...string) (string, error) {
	// A split index would leave its shared half in the repository.
	r := i.request(append([]string{"-c", "core.splitIndex=false", "-c", "index.skipHash=true"}, args...)...)
	r.stdin, r.env = stdin, []string{"GIT_INDEX_FILE=" + i.path}
	r.private = []string{i.path + ".lock"}
	return r.run(ctx)
}

func (i privateIndex) writeTree(ctx context.Context) (string, error) {
	tree, err := i.git(ctx, "", "write-tree")
	return strings.TrimSpace(tree), err
}

// reset makes the index hold a tree. Entries that stay keep their flags, such as those of a sparse checkout.
func (i privateIndex) reset(ctx context.Context, tree string) error {
	out, err := i.git(ctx, "", append(rawDiff("diff-index"), "--cached", tree, "--")...)
	if err != nil {
		return err
	}
	edits := Edits{}
	for _, change := range parseChanges(out) {
		edits[change.Path] = change.Old
	}
	_, err = i.git(ctx, i.indexInfo(edits), "update-index", "-z", "--index-info")
	return err
}

// indexInfo gives edits as `git update-index -z --index-info` reads them.
func (c *Checkout) indexInfo(edits Edits) string {
	var b strings.Builder
	for _, path := range edits.inOrder() {
		if e := edits[path]; e.Exists() {
			fmt.Fprintf(&b, "%s %s\t%s\x00", e.Mode, e.ID, path.Name())
		} else {
			fmt.Fprintf(&b, "0 %s\t%s\x00", strings.Repeat("0", len(c.emptyTree)), path.Name())
		}
	}
	return b.String()
}

// IndexLock is the file by which a program holds the user's index.
func (c *Checkout) IndexLock() string { return filepath.Join(c.GitDir, "index.lock") }

// CheckIndex fails with ErrIndexLocked if a program holds the user's index.
func (c *Checkout) CheckIndex(ctx context.Context) error {
	if err := c.indexLocks().Settle(ctx); err != nil {
		return err
	} else if _, free := os.Lstat(c.IndexLock()); free == nil {
		return ErrIndexLocked
	}
	return nil
}

// Staged lists how the user's index differs from a commit.
func (c *Checkout) Staged(ctx context.Context, commit string) ([]Change, error) {
	out, err := c.request(append(rawDiff("diff-index"), "--cached", c.OrEmpty(commit), "--")...).run(ctx)
	return parseChanges(out), err
}

// ErrIndexLocked means that another program holds the user's index.
var ErrIndexLocked = errors.New("another program holds git's index.lock")

// Stage changes entries of the user's index.
func (c *Checkout) Stage(ctx context.Context, edits Edits) error {
	if len(edits) > 0 {
		r := c.request("update-index", "-z", "--index-info")
		r.stdin, r.locks = c.indexInfo(edits), c.indexLocks()
		_, err := r.run(ctx)
		if refusal, ok := errors.AsType[*Error](err); ok && strings.Contains(refusal.Message, "index.lock") {
			return fmt.Errorf("%w: %w", ErrIndexLocked, err)
		} else if err != nil {
			return err
		}
	}
	// Until a refresh, git's plumbing takes the new entries for changed files. The next git status does the same.
	_ = write(ctx, c.Top, c.indexLocks(), "update-index", "-q", "--ignore-submodules", "--refresh")
	return nil
}

// Write makes edits in the files, and in no index. A submodule stays as it is.
func (c *Checkout) Write(ctx context.Context, edits Edits) error {
	written := Edits{}
	for path, e := range edits {
		if info, err := os.Lstat(c.file(path)); e.Exists() && !e.IsSubmodule() {
			written[path] = e
		} else if err == nil && !info.IsDir() {
			if err := os.Remove(c.file(path)); err != nil {
				return err
			}
			for dir := filepath.Dir(c.file(path)); dir != c.Top && os.Remove(dir) == nil; { // as long as they are empty
				dir = filepath.Dir(dir)
			}
		}
	}
	return c.withScratch(func(folder string) error {
		index := privateIndex{c, filepath.Join(folder, "index")}
		_, err := index.git(ctx, c.indexInfo(written), "update-index", "-z", "--index-info")
		if err == nil {
			_, err = index.git(ctx, "", "checkout-index", "--force", "--all")
		}
		return err
	})
}

// withScratch gives a function a folder that is removed afterwards.
func (c *Checkout) withScratch(use func(folder string) error) error {
	parent := ""
	if c.store != nil {
		parent = c.store.scratch()
	}
	folder, err := os.MkdirTemp(parent, "rkflow-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	return use(folder)
}
