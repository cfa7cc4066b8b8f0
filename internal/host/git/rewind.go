package git

import "context"

// Keep names a commit by a ref.
func (c *Checkout) Keep(ctx context.Context, ref, commit string) error {
	_, err := run(ctx, c.Top, "update-ref", ref, commit)
	return err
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
	if Head(c.Top) != to {
		if _, err := run(ctx, c.Top, "update-ref", "-m", "rkflow", "HEAD", to, from); err != nil {
			return err
		}
	}
	edits := Edits{}
	for _, change := range changes {
		edits[change.Path] = change.New
	}
	return c.Stage(ctx, edits)
}
