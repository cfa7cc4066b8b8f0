package git

import (
	"context"
	"maps"
	"path"
)

// Keep names a commit by a ref.
func (c *Checkout) Keep(ctx context.Context, ref, commit string) error {
	return write(ctx, c.Top, refLocks(c.Repo, ref), "update-ref", ref, commit)
}

// Pushed reports whether a remote is known to have a commit that head has and an earlier one has not.
func (c *Checkout) Pushed(ctx context.Context, head, earlier string) (bool, error) {
	all, err := run(ctx, c.Top, "rev-list", head, "^"+earlier, "--")
	if err != nil {
		return false, err
	}
	local, err := run(ctx, c.Top, "rev-list", head, "^"+earlier, "--not", "--remotes", "--")
	return local != all, err
}

// MoveHead moves HEAD and the index from one commit to another, unless they are there. It changes no file.
func (c *Checkout) MoveHead(ctx context.Context, from, to string) error {
	changes, err := c.Changes(ctx, from, to)
	if from == to || err != nil {
		return err
	}
	// It is refused where an earlier call, or a git that was killed, has done it.
	if err := write(ctx, c.Top, c.headLocks(), "update-ref", "-m", "rkflow", "HEAD", to, from); err != nil && Head(c.Top) != to {
		return err
	}
	edits := Edits{}
	for _, change := range changes {
		edits[change.Path] = change.New
	}
	return c.Stage(ctx, edits)
}

// WriteSparingIgnored is Write, but deletes no file that git ignores once the edits of .gitignore files are made.
// Such a file may be far older than the rule that let it into a checkpoint.
func (c *Checkout) WriteSparingIgnored(ctx context.Context, edits Edits) error {
	rules, deleted := Edits{}, ""
	for p, e := range edits {
		if path.Base(p.Name()) == ".gitignore" {
			rules[p] = e
		} else if !e.Exists() {
			deleted += "./" + p.Name() + "\x00"
		}
	}
	if len(rules) == 0 || deleted == "" {
		return c.Write(ctx, edits)
	}
	if err := c.Write(ctx, rules); err != nil {
		return err
	}
	names, err := ignoredOf(ctx, c.Top, deleted)
	if err != nil {
		return err
	}
	ignored := map[string]bool{}
	for _, name := range names {
		ignored[path.Clean(name)] = true
	}
	edits = maps.Clone(edits)
	maps.DeleteFunc(edits, func(p Path, _ Entry) bool { return ignored[p.Name()] })
	return c.Write(ctx, edits)
}
