// Package undo tells the approval policy what a deletion would lose, and takes the checkpoints by which it can be undone.
package undo

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
)

// Disk is the approve.Disk of one request. It only looks, until [Disk.Keep].
type Disk struct {
	ctx   context.Context
	dir   string
	since time.Time
	vital []string

	checkouts map[string]*checkout // by their tops
	promised  []promise
}

// Survey gives the disk as seen by an agent in dir, whose run began at since and needs the vital folders.
// With a zero time, nothing counts as made during the run.
func Survey(ctx context.Context, dir string, since time.Time, vital ...string) *Disk {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return &Disk{ctx: ctx, dir: dir, since: since, vital: vital, checkouts: map[string]*checkout{}}
}

// Vital lists the folders that the run needs: those given, the checkout, and tmux's sockets.
func (d *Disk) Vital() []string {
	socket, _, _ := strings.Cut(os.Getenv("TMUX"), ",")
	sockets := filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-"+strconv.Itoa(os.Getuid()))
	return append([]string{git.Top(d.dir), sockets, socket}, d.vital...)
}

// Expand lists the existing paths that a shell pattern may match. As the pattern may have been quoted, it also matches itself.
func (d *Disk) Expand(pattern string) []string {
	paths := []string{""}
	for part := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		var next []string
		for _, dir := range paths {
			if _, err := os.Lstat(dir + "/" + part); err == nil {
				next = append(next, dir+"/"+part)
			}
			if !strings.ContainsAny(part, "*?[") {
				continue
			}
			entries, _ := os.ReadDir(dir + "/")
			for _, entry := range entries {
				if matches(part, entry.Name()) {
					next = append(next, dir+"/"+entry.Name())
				}
			}
		}
		paths = next
	}
	return paths
}

// Find lists the paths at or below root whose last part matches a pattern. If time runs out, root stands for them.
func (d *Disk) Find(root, name string) (found []string) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && matches(name, entry.Name()) {
			if found = append(found, path); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return d.ctx.Err()
	})
	if err != nil {
		return []string{root}
	}
	return found
}

// matches takes a pattern that it cannot read to match anything.
func matches(pattern, name string) bool {
	matched, err := filepath.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matched || err != nil
}

// madeInRun reports whether every file at or below a path was made since the run began.
func (d *Disk) madeInRun(root string) bool {
	return !d.since.IsZero() && filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && born(path).Before(d.since) {
			return fs.ErrExist
		}
		return cmp.Or(err, d.ctx.Err())
	}) == nil
}

// builtPart gives the start of a relative path, up to the last name in it that build tools and caches are known by.
func builtPart(path string) (string, bool) {
	names := strings.Fields(`node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .venv venv htmlcov
		.coverage coverage .nyc_output .next .nuxt .svelte-kit .turbo .parcel-cache .vite .cache .gradle .dart_tool .zig-cache zig-out
		.stack-work dist-newstyle _build .build build dist target obj DerivedData CMakeFiles .eslintcache .DS_Store`)
	endings := strings.Fields(".egg-info .pyc .o .class .tsbuildinfo")
	for ; path != "." && path != "/"; path = filepath.Dir(path) {
		if slices.Contains(names, filepath.Base(path)) || slices.Contains(endings, filepath.Ext(path)) {
			return path, true
		}
	}
	return "", false
}

// within reports whether path is dir, or is below it. Both are absolute, or both relative.
func within(path, dir string) bool {
	return dir == "." || path == dir || strings.HasPrefix(path, dir+"/")
}
