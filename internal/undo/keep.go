package undo

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux/approve"
)

// promise is a loss that was called recoverable on the ground of a checkpoint.
type promise struct {
	top   string
	kind  approve.LossKind
	names []string // paths below the top, or for a ref or a stash its names
}

// Keep takes the checkpoints that [Disk.Recover] has counted on. It gives the shell commands that bring back what they hold.
func (d *Disk) Keep(store *git.Store) (string, error) {
	var undo []string
	for top, promises := range d.byCheckout() {
		c, err := store.Open(d.ctx, top)
		if err != nil {
			return "", err
		}
		commands, err := d.keep(c, promises)
		if err != nil {
			return "", err
		}
		for _, args := range commands {
			if top != d.dir {
				args = append([]string{"-C", top}, args...)
			}
			if command := gitLine(args); !slices.Contains(undo, command) {
				undo = append(undo, command)
			}
		}
	}
	return strings.Join(undo, "; "), nil
}

func (d *Disk) byCheckout() map[string][]promise {
	all := map[string][]promise{}
	for _, p := range d.promised {
		all[p.top] = append(all[p.top], p)
	}
	return all
}

// keep saves what is promised in one checkout. It gives the arguments of the git commands that undo the losses, in their order.
func (d *Disk) keep(c *git.Checkout, promises []promise) (undo [][]string, err error) {
	// The files are always kept: the same request may stash or commit them first, and then drop that.
	files, err := c.Snapshot(d.ctx)
	if err != nil {
		return nil, err
	}
	if _, err := c.SaveStaged(d.ctx, files); err != nil {
		return nil, err
	}
	var commits, paths []string
	for _, p := range promises {
		switch p.kind {
		case approve.MovedRef:
			for _, name := range p.names {
				commit, err := c.Resolve(d.ctx, name)
				if err != nil || name == "HEAD" && files.Head == "" { // there is no such branch to lose
					continue
				}
				if commits = append(commits, commit); name == "HEAD" {
					undo = append(undo, []string{"reset", short(commit)})
				} else if strings.HasPrefix(name, "refs/") {
					undo = append(undo, []string{"update-ref", name, short(commit)})
				} else {
					undo = append(undo, []string{"branch", "-f", name, short(commit)})
				}
			}
		case approve.DroppedStash:
			// All are kept, as their numbers shift when one is added or dropped.
			stashes, err := c.Stashes(d.ctx)
			if err != nil {
				return nil, err
			}
			commits = append(commits, stashes...)
			undo = append(undo, d.restash(c, p.names, stashes)...)
		default:
			paths = append(paths, p.names...)
		}
	}
	if len(undo)+len(paths) == 0 {
		paths = []string{"."}
	}
	if paths, err = d.heldOf(c, files.Commit, paths); err != nil {
		return nil, err
	} else if len(paths) > 0 {
		undo = append(undo, append([]string{"restore", "--overlay", "--source=" + short(files.Commit), "--"}, paths...))
	}
	return undo, c.Hold(d.ctx, commits...)
}

// restash gives the commands that put back a dropped stash. With no name, all have been cleared.
func (d *Disk) restash(c *git.Checkout, names, stashes []string) (undo [][]string) {
	if len(names) > 0 {
		name := names[0]
		if strings.Trim(name, "0123456789") == "" {
			name = "stash@{" + name + "}"
		}
		if commit, err := c.Resolve(d.ctx, name); err == nil {
			stashes = []string{commit}
		}
	}
	for _, commit := range slices.Backward(stashes) {
		undo = append(undo, []string{"stash", "store", short(commit)})
	}
	return undo
}

// heldOf leaves out the paths that a checkpoint has nothing at, since git restore refuses those.
func (d *Disk) heldOf(c *git.Checkout, commit string, paths []string) ([]string, error) {
	files, err := c.Entries(d.ctx, commit)
	held := map[string]bool{".": len(files) > 0}
	for file := range files {
		for name := file.Name(); name != "" && !held[name]; name = name[:max(strings.LastIndex(name, "/"), 0)] {
			held[name] = true
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !held[path] }), err
}

// gitLine writes a git command for a person to paste, with quotes only where a shell needs them.
func gitLine(args []string) string {
	line := "git"
	for _, arg := range args {
		if strings.ContainsFunc(arg, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./=", r)
		}) {
			arg = sh.Quote(arg)
		}
		line += " " + arg
	}
	return line
}

func short(commit string) string { return commit[:12] }
