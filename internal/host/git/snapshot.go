package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// largeFile is the size above which a changed file is named, and not stored.
const largeFile = 1 << 20

// Top gives the top of the work tree that holds dir, or "". It starts no process.
func Top(dir string) string {
	for dir, _ = filepath.EvalSymlinks(dir); filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// Snapshot is a work tree's files at one time, less those that git ignores.
type Snapshot struct {
	Tree   string      `json:"tree"`
	Large  Fingerprint `json:"large,omitempty"` // changed files that Tree does not hold
	Newest time.Time   `json:"newest"`          // when the last of the changed files was written
}

// Album takes snapshots of one work tree, one at a time. It writes to an index
// and a store of objects of its own, and never to the repository's.
type Album struct {
	Top, Store string

	index string // the repository's
	env   []string
}

func (a *Album) open(ctx context.Context) error {
	if a.env != nil {
		return nil
	}
	out, err := a.git(ctx, "", "rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects")
	if err != nil {
		return err
	}
	index, objects, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	a.index, a.env = index, []string{
		"GIT_INDEX_FILE=" + filepath.Join(a.Store, "index"), "GIT_OBJECT_DIRECTORY=" + a.Store,
		`GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`,
	}
	_ = os.Remove(filepath.Join(a.Store, "index.lock")) // of a runner that was killed
	return os.MkdirAll(a.Store, 0o700)
}

func (a *Album) git(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	quiet := []string{"-C", a.Top}
	for _, setting := range []string{"hooksPath=" + os.DevNull, "splitIndex=false", "fsmonitor=false", "fsync=none", "safecrlf=false", "quotePath=false"} {
		quiet = append(quiet, "-c", "core."+setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), a.env...), strings.NewReader(stdin), &stderr, time.Second
	cmd.Stdout = &stdout
	err := cmd.Start()
	if err == nil {
		proc.Yield(cmd.Process.Pid) // a snapshot is taken just as the next prompt is on its way
		err = cmd.Wait()
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// borrowIndex copies the repository's index, which spares git from reading the files that have not changed.
func (a *Album) borrowIndex() error {
	own := filepath.Join(a.Store, "index")
	from, err := os.Open(a.index)
	if errors.Is(err, fs.ErrNotExist) {
		return os.RemoveAll(own)
	} else if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	data, err := io.ReadAll(from)
	// By the index's own time git knows which files were written too close to it to be trusted.
	return errors.Join(err, os.WriteFile(own, data, 0o600), os.Chtimes(own, info.ModTime(), info.ModTime()))
}

// Take takes a snapshot.
func (a *Album) Take(ctx context.Context) (s Snapshot, err error) {
	if err := a.open(ctx); err != nil {
		return s, err
	}
	if err := a.borrowIndex(); err != nil {
		return s, err
	}
	changed, err := a.git(ctx, "", "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return s, err
	}
	s.Large = Fingerprint{}
	var gone, written []string
	for path := range strings.FieldsFuncSeq(changed, func(r rune) bool { return r == 0 }) {
		switch info, missing := os.Lstat(filepath.Join(a.Top, path)); {
		case missing != nil || info.IsDir() && Top(filepath.Join(a.Top, path)) == a.Top:
			gone = append(gone, path+"\x00")
		case info.IsDir(): // a repository of its own
		case info.Size() > largeFile:
			s.Large[strings.ToValidUTF8(path, "\uFFFD")] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		default:
			written = append(written, path+"\x00")
		}
	}
	if gone != nil {
		_, err = a.git(ctx, strings.Join(gone, ""), "update-index", "--force-remove", "-z", "--stdin")
	}
	if written != nil && err == nil {
		_, err = a.git(ctx, strings.Join(written, ""), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	if err != nil {
		return s, err
	}
	for _, path := range written {
		if info, err := os.Lstat(filepath.Join(a.Top, path[:len(path)-1])); err == nil && info.ModTime().After(s.Newest) {
			s.Newest = info.ModTime()
		}
	}
	tree, err := a.git(ctx, "", "write-tree")
	s.Tree = strings.TrimSpace(tree)
	return s, err
}

// Patch gives the difference between two snapshots.
func (a *Album) Patch(ctx context.Context, from, to Snapshot) (string, error) {
	if err := a.open(ctx); err != nil || from.Tree == to.Tree {
		return "", err
	}
	return a.git(ctx, "", "diff-tree", "-p", "-M", "--no-color", "--no-ext-diff", "--no-textconv", from.Tree, to.Tree)
}
