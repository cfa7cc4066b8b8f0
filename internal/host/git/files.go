package git

import (
	"context"
	"strings"
)

// Entries lists all the files of a commit or a tree.
func (c *Checkout) Entries(ctx context.Context, commit string) (map[Path]Entry, error) {
	out, err := c.request("ls-tree", "-r", "-z", "--full-tree", c.OrEmpty(commit)).run(ctx)
	if err != nil {
		return nil, err
	}
	files := map[Path]Entry{}
	for _, line := range fields(out) {
		about, name, _ := strings.Cut(line, "\t")
		words := strings.Fields(about) // MODE TYPE ID
		files[PathOf(name)] = Entry{words[0], words[2]}
	}
	return files, nil
}

// Lines counts the lines of a file. A submodule has none.
func (c *Checkout) Lines(ctx context.Context, e Entry) (int, error) {
	if !e.Exists() || e.IsSubmodule() {
		return 0, nil
	}
	content, err := c.request("cat-file", "blob", e.ID).run(ctx)
	lines := strings.Count(content, "\n")
	if content != "" && !strings.HasSuffix(content, "\n") {
		lines++
	}
	return lines, err
}
