package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// More that a checkpoint does not hold. A [Snapshot] does not list these, as they are no changes.
const (
	Ignored UnstoredKind = "ignored by git"
	Unseen  UnstoredKind = "marked so that git does not see its edits"
	Linked  UnstoredKind = "a submodule"
)

// Inventory tells which files of a checkout a checkpoint would hold. Its paths are relative to the top.
type Inventory struct {
	Tracked    []string
	Unheld     map[string]UnstoredKind // a folder stands for all that is in it
	NewIgnores bool                    // a .gitignore differs from HEAD's
}

// Inventory looks at the files, and takes no checkpoint.
func (c *Checkout) Inventory(ctx context.Context) (Inventory, error) {
	v := Inventory{Unheld: map[string]UnstoredKind{}}
	out, err := c.request("ls-files", "-z", "-v", "--stage").run(ctx)
	if err != nil {
		return v, err
	}
	for _, line := range fields(out) {
		about, name, _ := strings.Cut(line, "\t") // TAG MODE ID STAGE
		v.Tracked = append(v.Tracked, name)
		if strings.HasPrefix(about[2:], submoduleMode) {
			v.Unheld[name] = Linked
		} else if tag := about[0]; tag == 'S' || tag >= 'a' {
			if _, err := os.Lstat(c.file(PathOf(name))); err == nil {
				v.Unheld[name] = Unseen
			}
		}
	}
	out, err = c.request("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching",
		"--ignore-submodules=none").run(ctx)
	if err != nil {
		return v, err
	}
	for _, line := range fields(out) {
		if name, ignored := strings.CutPrefix(line, "! "); ignored {
			v.Unheld[strings.TrimSuffix(name, "/")] = Ignored
		}
	}
	_, entries := parseStatus(out)
	seen := Snapshot{Unstored: map[Path]Unstored{}}
	for _, e := range entries {
		v.NewIgnores = v.NewIgnores || path.Base(e.path.Name()) == ".gitignore"
		if kind, err := c.examine(ctx, e, &seen); err != nil {
			return v, err
		} else if kind != "" {
			v.Unheld[e.path.Name()] = kind
		}
	}
	return v, nil
}

// SaveStaged makes a checkpoint of the index. It gives none if a snapshot or its HEAD has the same files, or in a conflict.
func (c *Checkout) SaveStaged(ctx context.Context, beside Snapshot) (staged Checkpoint, err error) {
	err = c.withScratch(func(folder string) error {
		index, err := c.copyIndex(folder)
		if err != nil {
			return err
		}
		tree, err := index.writeTree(ctx)
		if Refused(err) || tree == beside.Tree {
			return nil
		} else if err != nil {
			return err
		}
		if committed, err := c.Tree(ctx, c.OrEmpty(beside.Head)); err != nil || committed == tree {
			return err
		}
		staged, err = c.Save(ctx, tree, beside.Head, nil)
		return err
	})
	return staged, err
}

// Stashes lists the commits of the stash, newest first.
func (c *Checkout) Stashes(ctx context.Context) ([]string, error) {
	out, err := run(ctx, c.Top, "stash", "list", "--no-show-signature", "--format=%H")
	return strings.Fields(out), err
}

// Hold keeps commits under the refs of the checkout's store.
func (c *Checkout) Hold(ctx context.Context, commits ...string) error {
	r := c.request("update-ref", "--stdin")
	for _, commit := range commits {
		ref := c.store.newRef()
		r.stdin += fmt.Sprintf("update %s %s\n", ref, commit)
		r.private = append(r.private, filepath.Join(c.Repo, ref+".lock"))
	}
	_, err := r.run(ctx)
	return err
}
