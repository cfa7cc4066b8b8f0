package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// LargeFile is the size above which a new file is named in a snapshot, and not stored.
const LargeFile = 10 << 20

// Snapshot is a checkout at one time: a checkpoint of the files that git does not ignore, and what that cannot hold.
type Snapshot struct {
	Checkpoint
	Position
	Unstored map[Path]Unstored `json:"unstored,omitempty"`
	Newest   time.Time         `json:"newest"` // when the last of the changed files was written
}

// Unstored is a change that a checkpoint does not hold.
type Unstored struct {
	Kind  UnstoredKind `json:"kind"`
	Stamp string       `json:"stamp"` // differs once it has changed again
}

// UnstoredKind says why a change is not stored, in words that can follow its path.
type UnstoredKind string

// The kinds of change that a checkpoint does not hold.
const (
	Large      UnstoredKind = "a very large new file"
	Unreadable UnstoredKind = "a file that cannot be read"
	Submodule  UnstoredKind = "a submodule with edits that are not committed in it"
	Stray      UnstoredKind = "a submodule that is not checked out, with files in its folder"
	Repository UnstoredKind = "a git repository of its own"
)

// UnstoredSince lists the paths that are unstored in another way than in an earlier snapshot.
func (s Snapshot) UnstoredSince(earlier Snapshot) []Path {
	both := map[Path]Unstored{}
	maps.Copy(both, s.Unstored)
	maps.Copy(both, earlier.Unstored)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(p Path) bool { return s.Unstored[p] == earlier.Unstored[p] })
}

// Snapshot reads the files through a private index, and so changes neither HEAD nor the user's index.
func (c *Checkout) Snapshot(ctx context.Context) (s Snapshot, err error) {
	var tree string
	for range 3 { // git gives up on a file that is being written as it reads
		err = c.withScratch(func(folder string) (err error) {
			s, tree, err = c.readFiles(ctx, folder)
			return err
		})
		if !Refused(err) {
			break
		}
	}
	if err == nil {
		s.Checkpoint, err = c.Save(ctx, tree, s.Head, nil)
	}
	return s, err
}

// readFiles gives a snapshot that lacks its checkpoint, and the tree for that. The tree is "" if it is HEAD's.
func (c *Checkout) readFiles(ctx context.Context, folder string) (s Snapshot, tree string, err error) {
	index, err := c.copyIndex(folder)
	if err != nil {
		return s, "", err
	}
	out, err := index.git(ctx, "", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return s, "", err
	}
	position, entries := parseStatus(out)
	s = Snapshot{Position: position, Unstored: map[Path]Unstored{}}
	var gone, written strings.Builder
	for _, e := range entries {
		kind, err := c.examine(ctx, e, &s)
		if err != nil {
			return s, "", err
		}
		if e.deleted || e.added && kind != "" {
			gone.WriteString(e.path.Name() + "\x00")
		} else if e.edited && (kind == "" || kind == Submodule) {
			written.WriteString(e.path.Name() + "\x00")
		}
	}
	if err := c.findStrays(ctx, &s); err != nil {
		return s, "", err
	}
	if gone.Len() > 0 {
		_, err = index.git(ctx, gone.String(), "update-index", "--force-remove", "-z", "--stdin")
	}
	if written.Len() > 0 && err == nil {
		_, err = index.git(ctx, written.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	if len(entries) > 0 && err == nil {
		tree, err = index.writeTree(ctx)
	}
	return s, tree, err
}

// examine notes in s when a changed path was written, and whether it cannot be stored.
func (c *Checkout) examine(ctx context.Context, e statusEntry, s *Snapshot) (kind UnstoredKind, err error) {
	info, missing := os.Lstat(c.file(e.path))
	if missing != nil || e.deleted {
		return "", nil //nolint:nilerr // git takes it for a deletion
	}
	stamp := fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	switch {
	case e.dirtySubmodule:
		kind = Submodule
		stamp, err = stampOf(ctx, c.file(e.path))
	case info.IsDir() && !e.submodule:
		kind, stamp = Repository, "repository"
	case !e.edited || !info.Mode().IsRegular():
	case !readable(c.file(e.path)):
		kind = Unreadable
	case e.added && info.Size() > LargeFile:
		var filter string
		if filter, err = run(ctx, c.Top, "check-attr", "filter", "--", e.path.Name()); !strings.HasSuffix(filter, ": lfs") {
			kind = Large
		}
	}
	if kind != "" {
		s.Unstored[e.path] = Unstored{kind, stamp}
	} else if info.ModTime().After(s.Newest) {
		s.Newest = info.ModTime()
	}
	return kind, err
}

// findStrays notes files in the folder of a submodule that is not checked out, of which git says nothing.
func (c *Checkout) findStrays(ctx context.Context, s *Snapshot) error {
	if _, err := os.Stat(c.file(".gitmodules")); err != nil {
		return nil //nolint:nilerr // there are no submodules
	}
	out, err := run(ctx, c.Top, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range fields(out) {
		_, name, _ := strings.Cut(entry, "\n")
		path := PathOf(name)
		inside, _ := os.ReadDir(c.file(path))
		if len(inside) == 0 || Top(c.file(path)) != c.Top {
			continue
		}
		if staged, _ := run(ctx, c.Top, "--literal-pathspecs", "ls-files", "--stage", "--", name); strings.HasPrefix(staged, submoduleMode) {
			s.Unstored[path] = Unstored{Stray, fmt.Sprint(len(inside), c.Written(path).UnixNano())}
		}
	}
	if Refused(err) {
		return nil
	}
	return err
}

func readable(path string) bool {
	file, err := os.Open(path)
	if err == nil {
		_ = file.Close()
	}
	return !errors.Is(err, fs.ErrPermission)
}

// stampOf stands for the files of a submodule.
func stampOf(ctx context.Context, dir string) (stamp string, err error) {
	inner, err := Open(ctx, dir)
	if err != nil {
		return "", err
	}
	err = inner.withScratch(func(folder string) error {
		s, tree, err := inner.readFiles(ctx, folder)
		stamp = fmt.Sprint(tree, s.Unstored)
		return err
	})
	return stamp, err
}
