package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Copy makes a repository at root that borrows the checkout's objects, and has a commit as its HEAD. The user's
// repository does not know of it, so a kill leaves nothing there. [Worktree.Fill] checks it out. dir is the caller's directory from the top.
func (c *Checkout) Copy(ctx context.Context, root, dir, commit string) (Worktree, error) {
	w := Worktree{Root: root, Dir: filepath.Join(root, dir), Origin: c.Top}
	own := filepath.Join(root, ".git")
	locks := Locks{c.Repo, []string{filepath.Join(own, "config.lock")}}
	if err := locks.Settle(ctx); err != nil {
		return w, err
	}
	if err := errors.Join(RemoveCopy(root), os.MkdirAll(w.Dir, 0o700)); err != nil {
		return w, err
	}
	format := "sha1"
	if len(commit) > 40 {
		format = "sha256"
	}
	private := []string{filepath.Join(own, "HEAD.lock"), filepath.Join(own, "config.lock")}
	env := []string{"GIT_DEFAULT_REF_FORMAT=files"} // HEAD is written below
	if _, err := (request{dir: root, args: []string{"init", "-q", "--template=", "--object-format=" + format}, env: env, private: private, locks: locks}).run(ctx); err != nil {
		return w, err
	}
	err := errors.Join(
		os.WriteFile(filepath.Join(own, "objects", "info", "alternates"), []byte(quote(filepath.Join(c.Repo, "objects"))+"\n"), 0o600),
		os.WriteFile(filepath.Join(own, "HEAD"), []byte(commit+"\n"), 0o600))
	if missing := copyFile(filepath.Join(c.Repo, "shallow"), filepath.Join(own, "shallow")); !errors.Is(missing, fs.ErrNotExist) {
		err = errors.Join(err, missing)
	}
	if _, none := os.Stat(filepath.Join(c.Repo, "lfs")); err == nil && none == nil {
		_, err = request{dir: root, args: []string{"config", "lfs.storage", filepath.Join(c.Repo, "lfs")}, private: private}.run(ctx)
	}
	return w, err
}

// RemoveCopy removes what Copy has made.
func RemoveCopy(root string) error { return removeAll(root) }

// LinkIgnored lends the worktree those ignored folders of its origin that wanted picks, by their paths from the top.
func (w Worktree) LinkIgnored(ctx context.Context, wanted func(folder string) bool) error {
	out, err := run(ctx, w.Origin, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range fields(out) {
		name = strings.TrimSuffix(name, "/")
		if _, absent := os.Lstat(filepath.Join(w.Root, name)); err == nil && absent != nil && wanted(name) {
			err = linkEntries(filepath.Join(w.Origin, name), filepath.Join(w.Root, name))
		}
	}
	return err
}

// linkEntries makes a folder of links to another's entries, so that an installer which empties it removes only links.
// A relative link is copied, and so leads from an npm workspace's node_modules to the package in the copy.
func linkEntries(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return nil //nolint:nilerr // it is no folder
	}
	err = os.MkdirAll(to, 0o700)
	for _, entry := range entries {
		source, link := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch target, notLink := os.Readlink(source); {
		case notLink == nil:
			err = errors.Join(err, os.Symlink(target, link))
		case entry.Name() == ".cache":
		case entry.IsDir() && (entry.Name()[0] == '@' || entry.Name() == ".bin"):
			err = errors.Join(err, linkEntries(source, link))
		default:
			err = errors.Join(err, os.Symlink(source, link))
		}
	}
	return err
}

// Paths lists the files of a commit or a tree.
func (c *Checkout) Paths(ctx context.Context, commit string) ([]string, error) {
	out, err := run(ctx, c.Top, "ls-tree", "-r", "-z", "--name-only", c.OrEmpty(commit))
	return fields(out), err
}

// Texts gives what each of some blobs holds, by its id. Those of more than limit bytes are left out.
func (c *Checkout) Texts(ctx context.Context, ids []string, limit int64) (map[string]string, error) {
	sizes, err := c.Sizes(ctx, ids)
	r := c.request("cat-file", "--batch=%(objectname) %(objectsize)")
	for id, size := range sizes {
		if size > 0 && size <= limit {
			r.stdin += id + "\n"
		}
	}
	if r.stdin == "" || err != nil {
		return nil, err
	}
	out, err := r.run(ctx)
	texts := map[string]string{}
	for err == nil && out != "" {
		header, rest, _ := strings.Cut(out, "\n")
		id, number, _ := strings.Cut(header, " ")
		var size int
		if size, err = strconv.Atoi(number); err == nil {
			texts[id], out = rest[:size], rest[size+1:]
		}
	}
	return texts, err
}
