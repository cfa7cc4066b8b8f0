package undo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/mux/approve"
)

// The grounds on which a loss can be undone.
const (
	absent  = "nothing is there"
	built   = "it is build output or a cache"
	made    = "it was made during this run"
	inStore = "a checkpoint taken just before holds it"
)

// checkout is a checkout with what it has in it.
type checkout struct {
	*git.Checkout
	git.Inventory
}

func (d *Disk) open(top string) (*checkout, error) {
	if c := d.checkouts[top]; c != nil {
		return c, nil
	}
	opened, err := git.Open(d.ctx, top)
	if err != nil {
		return nil, err
	}
	inventory, err := opened.Inventory(d.ctx)
	if err != nil {
		return nil, err
	}
	d.checkouts[top] = &checkout{opened, inventory}
	return d.checkouts[top], nil
}

// Recover says on what ground a loss can be undone, or why it cannot.
func (d *Disk) Recover(loss approve.Loss) (string, error) {
	if loss.Kind != approve.Deleted {
		return d.discard(loss)
	}
	var grounds []string
	for _, path := range loss.Paths {
		ground, err := d.deletion(path)
		if err != nil {
			return "", err
		}
		if !slices.Contains(grounds, ground) {
			grounds = append(grounds, ground)
		}
	}
	return strings.Join(grounds, "; "), nil
}

// topOf gives the checkout whose checkpoint would hold what is in dir. A repository inside the agent's is part of that.
func (d *Disk) topOf(dir string) string {
	if own := git.Top(d.dir); own != "" && within(dir, own) {
		return own
	}
	return git.Top(dir)
}

func (d *Disk) deletion(path string) (string, error) {
	top := d.topOf(filepath.Dir(path))
	if top == "" {
		if name, inside := strings.CutPrefix(path, d.dir+"/"); inside {
			if _, known := builtPart(name); known {
				return built, nil
			}
		}
		if d.madeInRun(path) {
			return made, nil
		}
		return "", fmt.Errorf("%s is in no checkout, and was there before the run", path)
	}
	name := strings.TrimPrefix(path, top+"/")
	if within(name, ".git") {
		return "", errors.New("no checkpoint holds .git")
	}
	c, err := d.open(top)
	if err != nil {
		return "", err
	}
	// git does not list a repository in a folder that has tracked files.
	for _, tracked := range c.Tracked {
		for dir := filepath.Dir(tracked); dir != "." && within(dir, name); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(top, dir, ".git")); err == nil {
				return "", fmt.Errorf("%s is %s", dir, git.Repository)
			}
		}
	}
	ground, err := d.unheld(c, name, func(git.UnstoredKind) bool { return true })
	if ground == inStore {
		d.promised = append(d.promised, promise{top: top, kind: approve.Deleted, names: []string{name}})
	}
	return ground, err
}

// unheld looks at what a checkpoint would not hold of a file or folder, as far as it is of a kind that is lost.
func (d *Disk) unheld(c *checkout, name string, lost func(git.UnstoredKind) bool) (string, error) {
	for _, entry := range slices.Sorted(maps.Keys(c.Unheld)) {
		switch kind := c.Unheld[entry]; {
		case !lost(kind):
		case within(name, entry):
			return d.dispensable(c, name, kind)
		case within(entry, name):
			if _, err := d.dispensable(c, entry, kind); err != nil {
				return "", err
			}
		}
	}
	return inStore, nil
}

// dispensable says why something that no checkpoint holds may go all the same.
func (d *Disk) dispensable(c *checkout, name string, kind git.UnstoredKind) (string, error) {
	if kind != git.Ignored && kind != git.Large && kind != git.Repository {
		return "", fmt.Errorf("%s is %s", name, kind)
	}
	// A folder with tracked files is source, whatever its name.
	if folder, known := builtPart(name); known && kind != git.Repository && !slices.ContainsFunc(c.Tracked, func(file string) bool {
		return within(file, folder) && !strings.HasPrefix(filepath.Base(file), ".git")
	}) {
		return built, nil
	}
	if d.madeInRun(filepath.Join(c.Top, name)) {
		return made, nil
	}
	return "", fmt.Errorf("%s is %s, and was there before the run", name, kind)
}

// discard is Recover for what a git command destroys.
func (d *Disk) discard(loss approve.Loss) (string, error) {
	ofRefs := loss.Kind == approve.DroppedStash || loss.Kind == approve.MovedRef
	top := git.Top(loss.Dir)
	if _, missing := os.Stat(loss.Dir); missing != nil && (ofRefs || within(loss.Dir, d.dir)) {
		top = git.Top(d.dir) // the request may make it, as a folder or a worktree of the agent's checkout
	} else if top == "" && missing == nil && ofRefs {
		return "", fmt.Errorf("%s is in no checkout", loss.Dir) // it may be a bare repository
	}
	switch {
	case top == "":
		return absent, nil
	case top != d.topOf(top) && !ofRefs && d.madeInRun(top):
		return made, nil
	case top != d.topOf(top) && !ofRefs:
		return "", fmt.Errorf("%s is %s", top, git.Repository)
	case ofRefs:
		d.promised = append(d.promised, promise{top: top, kind: loss.Kind, names: loss.Revisions})
		return inStore, nil
	}
	c, err := d.open(top)
	if err != nil {
		return "", err
	}
	var names []string
	for _, path := range loss.Paths {
		if name, inside := strings.CutPrefix(path, top+"/"); inside {
			names = append(names, name)
		}
	}
	if len(names) == 0 || len(names) < len(loss.Paths) {
		names = []string{"."}
	}
	for _, name := range names {
		if _, err := d.unheld(c, name, func(kind git.UnstoredKind) bool { return c.loses(loss.Kind, kind) }); err != nil {
			return "", err
		}
	}
	if err := d.overwritten(c, loss.Revisions, names); err != nil {
		return "", err
	}
	d.promised = append(d.promised, promise{top: top, kind: loss.Kind, names: names})
	return inStore, nil
}

// loses reports whether a git command can destroy a kind of file that no checkpoint holds.
func (c *checkout) loses(command approve.LossKind, kind git.UnstoredKind) bool {
	if command == approve.Discarded {
		return kind == git.Submodule || kind == git.Unseen || kind == git.Unreadable
	}
	// Once an edit to .gitignore is discarded, what it hid is cleaned too.
	return kind == git.Large || kind == git.Repository || kind == git.Unreadable ||
		kind == git.Ignored && (command == approve.CleanedIgnored || c.NewIgnores)
}

// overwritten refuses revisions that have a file where the checkout has one that no checkpoint holds.
func (d *Disk) overwritten(c *checkout, revisions, names []string) error {
	for _, revision := range append(slices.Clone(revisions), "HEAD") {
		commit, err := c.Resolve(d.ctx, revision)
		if err != nil { // it is a path, or is yet to be fetched
			continue
		}
		files, err := c.Entries(d.ctx, commit)
		if err != nil {
			return err
		}
		for file := range files {
			name := file.Name()
			for dir := name; dir != "."; dir = filepath.Dir(dir) {
				kind := c.Unheld[dir]
				if kind != git.Ignored && kind != git.Large || !slices.ContainsFunc(names, func(n string) bool { return within(name, n) }) {
					continue
				}
				if _, missing := os.Lstat(filepath.Join(c.Top, name)); missing == nil {
					if _, err := d.dispensable(c, name, kind); err != nil {
						return err
					}
				}
			}
		}
	}
	return d.ctx.Err()
}
