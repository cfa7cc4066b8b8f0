package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const noMode, submoduleMode = "000000", "160000"

// Entry is a file as a tree holds it. The zero value is no file.
type Entry struct {
	Mode string `json:"mode,omitempty"`
	ID   string `json:"id,omitempty"`
}

// Exists reports whether there is a file.
func (e Entry) Exists() bool { return e.Mode != "" }

// IsSubmodule reports whether the entry is the commit of a submodule.
func (e Entry) IsSubmodule() bool { return e.Mode == submoduleMode }

func (e Entry) regular() bool { return strings.HasPrefix(e.Mode, "100") }

// Change is how a path differs between two trees.
type Change struct {
	Path     Path
	Old, New Entry
}

// Edits gives the entries that some paths are to have.
type Edits map[Path]Entry

// inOrder lists deletions first, since a folder may take the place of a file.
func (e Edits) inOrder() []Path {
	return slices.SortedFunc(maps.Keys(e), func(a, b Path) int { return cmp.Or(len(e[a].Mode)-len(e[b].Mode), cmp.Compare(a, b)) })
}

func rawDiff(command string) []string {
	return []string{command, "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"}
}

// parseChanges reads pairs of ":OLDMODE NEWMODE OLDID NEWID STATUS" and a path.
func parseChanges(out string) (changes []Change) {
	entry := func(mode, id string) Entry {
		if mode == noMode {
			return Entry{}
		}
		return Entry{mode, id}
	}
	for pair := range slices.Chunk(fields(out), 2) {
		words := strings.Fields(pair[0][1:])
		changes = append(changes, Change{PathOf(pair[1]), entry(words[0], words[2]), entry(words[1], words[3])})
	}
	return changes
}

// Changes lists the paths that differ between two commits or trees. "" is the empty tree.
func (c *Checkout) Changes(ctx context.Context, from, to string) ([]Change, error) {
	old, _ := c.knownTree(from)
	if tree, _ := c.knownTree(to); tree == old {
		return nil, nil
	}
	out, err := c.request(append(rawDiff("diff-tree"), c.OrEmpty(from), c.OrEmpty(to), "--")...).run(ctx)
	return parseChanges(out), err
}

// Diff is a request for the text of a difference.
type Diff struct {
	From, To string
	Summary  bool   // a line for each file, for at most 100, in place of the patch
	Objects  string // a further store of objects to read
}

// Text gives the difference. dir is any directory of the repository, also its .git.
func (d Diff) Text(ctx context.Context, dir string) (string, error) {
	if d.From == d.To {
		return "", nil
	}
	r := request{dir: dir, args: []string{"diff-tree", "-r", "-M", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}}
	if d.Summary {
		r.args = append(r.args, "--stat=200,160,100", "--stat-graph-width=20")
	} else {
		r.args = append(r.args, "-p")
	}
	if r.args = append(r.args, d.From, d.To, "--"); d.Objects != "" {
		r.env = []string{"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quote(d.Objects)}
	}
	return r.run(ctx)
}

// Checkpoint is a commit that is on no branch. Its parent is the HEAD that its files were based on.
type Checkpoint struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// Save makes a checkpoint of a tree with some edits. With no tree it takes the parent's.
// It needs no index, so its time does not grow with the repository.
func (c *Checkout) Save(ctx context.Context, tree, parent string, edits Edits) (Checkpoint, error) {
	if known, ok := c.saved.Load([2]string{tree, parent}); ok && len(edits) == 0 {
		return known.(Checkpoint), nil
	}
	kept := chain{ref: "refs/rkflow/unkept"}
	if c.store != nil {
		kept = c.store.takeChain(c.Repo)
	}
	var b strings.Builder
	commit := func(mark int, message string) {
		fmt.Fprintf(&b, "commit %s\nmark :%d\ncommitter rkflow <> %d +0000\ndata %d\n%s\n", kept.ref, mark, time.Now().Unix(), len(message), message)
	}
	commit(1, "rkflow checkpoint")
	if parent != "" {
		fmt.Fprintf(&b, "from %s\n", parent)
	}
	if tree == c.emptyTree {
		b.WriteString("deleteall\n")
	} else if tree != "" {
		fmt.Fprintf(&b, "M 040000 %s \"\"\n", tree)
	}
	for _, path := range edits.inOrder() {
		if e := edits[path]; e.Exists() {
			fmt.Fprintf(&b, "M %s %s %s\n", e.Mode, e.ID, quote(path.Name()))
		} else {
			fmt.Fprintf(&b, "D %s\n", quote(path.Name()))
		}
	}
	b.WriteString("\nget-mark :1\nls :1 \"\"\n")
	if c.store == nil {
		fmt.Fprintf(&b, "reset %s\n\n", kept.ref)
	} else if kept.tip != "" {
		commit(2, "rkflow keeps these checkpoints")
		fmt.Fprintf(&b, "from %s\nmerge :1\n\nget-mark :2\n", kept.tip)
	} else {
		b.WriteString("get-mark :1\n")
	}
	r := c.request("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force", "--done")
	if r.stdin = b.String() + "done\n"; c.store != nil {
		r.locks = refLocks(c.Repo, kept.ref)
	}
	out, err := r.run(ctx)
	if Refused(err) && kept.tip != "" { // a gc may have the chain locked
		return c.Save(ctx, tree, parent, edits)
	} else if err != nil {
		return Checkpoint{}, err
	}
	words := strings.Fields(out) // COMMIT 040000 tree TREE, and any chain's new tip
	if len(words) < 4 {
		return Checkpoint{}, fmt.Errorf("git fast-import named no commit: %q", out)
	}
	if c.store != nil {
		c.store.returnChain(c.Repo, chain{kept.ref, words[len(words)-1]})
	}
	made := Checkpoint{words[0], words[3]}
	c.trees.Store(made.Commit, made.Tree)
	if c.saved.Store([2]string{made.Tree, parent}, made); len(edits) == 0 {
		c.saved.Store([2]string{tree, parent}, made)
	}
	return made, nil
}

// knownTree gives the tree of a checkpoint that this process has made. Any other name comes back as it is.
func (c *Checkout) knownTree(name string) (string, bool) {
	if tree, known := c.trees.Load(name); known {
		return tree.(string), true
	}
	return name, false
}

// Tree gives a commit's tree.
func (c *Checkout) Tree(ctx context.Context, commit string) (string, error) {
	if tree, known := c.knownTree(commit); known {
		return tree, nil
	}
	return run(ctx, c.Top, "rev-parse", "--verify", c.OrEmpty(commit)+"^{tree}")
}

// Merge makes a change to a file that differs from the one that the change was made to.
// It reports false if both have changed the same lines, or are not text.
func (c *Checkout) Merge(ctx context.Context, ours Entry, change Change) (merged Entry, clean bool, err error) {
	if !change.Old.regular() {
		return ours, false, nil
	}
	return c.merge(ctx, ours, change, nil)
}

// MergeMarked is Merge that gives a file with conflict markers, which name the two sides, where it can.
func (c *Checkout) MergeMarked(ctx context.Context, ours Entry, change Change, ourName, theirName string) (Entry, error) {
	merged, _, err := c.merge(ctx, ours, change, []string{"-L", ourName, "-L", "before", "-L", theirName})
	return merged, err
}

func (c *Checkout) merge(ctx context.Context, ours Entry, change Change, labels []string) (merged Entry, clean bool, err error) {
	if !ours.regular() || !change.New.regular() {
		return ours, false, nil
	}
	marked := false
	merged = ours
	if change.Old.Mode != change.New.Mode {
		merged.Mode = change.New.Mode
	}
	err = c.withScratch(func(folder string) error {
		var files []string
		for i, e := range []Entry{ours, change.Old, change.New} {
			files = append(files, filepath.Join(folder, strconv.Itoa(i)))
			var content string
			var err error
			if e.regular() { // both sides may have added the file
				content, err = c.request("cat-file", "blob", e.ID).run(ctx)
			}
			if err := errors.Join(err, os.WriteFile(files[i], []byte(content), 0o600)); err != nil {
				return err
			}
		}
		content, err := c.request(slices.Concat([]string{"merge-file", "-p", "-q"}, labels, files)...).run(ctx)
		if clean, marked = err == nil, labels != nil && content != ""; Refused(err) && !marked {
			return nil
		} else if err != nil && !Refused(err) {
			return err
		}
		r := c.request("hash-object", "-w", "--no-filters", "--stdin")
		r.stdin = content
		id, err := r.run(ctx)
		merged.ID = strings.TrimSpace(id)
		return err
	})
	if !clean && !marked {
		merged = ours
	}
	return merged, clean, err
}

// Add stores a file that a snapshot has left unstored.
func (c *Checkout) Add(ctx context.Context, p Path) (Entry, error) {
	info, err := os.Stat(c.file(p))
	if err != nil {
		return Entry{}, err
	}
	e := Entry{Mode: "100644"}
	if info.Mode()&0o100 != 0 {
		e.Mode = "100755"
	}
	e.ID, err = run(ctx, c.Top, "hash-object", "-w", "--", p.Name())
	return e, err
}

// Sizes gives the size in bytes of each of some blobs.
func (c *Checkout) Sizes(ctx context.Context, ids []string) (map[string]int64, error) {
	sizes := map[string]int64{}
	if len(ids) == 0 {
		return sizes, nil
	}
	r := c.request("cat-file", "--batch-check=%(objectname) %(objectsize)")
	r.stdin = strings.Join(ids, "\n") + "\n"
	out, err := r.run(ctx)
	for line := range strings.Lines(out) {
		id, size, _ := strings.Cut(strings.TrimSpace(line), " ")
		sizes[id], _ = strconv.ParseInt(size, 10, 64) // a submodule's commit is "missing"
	}
	return sizes, err
}
