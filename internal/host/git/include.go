package git

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// IncludeFile names, in gitignore's syntax, the ignored files that a new worktree gets.
const IncludeFile = ".worktreeinclude"

// CopyIgnored copies the ignored files that patterns name from the user's checkout to the
// worktree. With no patterns it copies the .env at the top, and that of the caller's directory.
func (w Worktree) CopyIgnored(ctx context.Context, patterns *string) error {
	if w.Origin == "" {
		return nil
	}
	named, err := w.named(ctx, patterns)
	if named == "" || err != nil {
		return err
	}
	ignored, err := ignoredOf(ctx, w.Origin, named)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		if err := copyFile(filepath.Join(w.Origin, name), filepath.Join(w.Root, name)); err != nil {
			return err
		}
	}
	return nil
}

// ignoredOf picks the files that git ignores from names that are each ended by a NUL.
func ignoredOf(ctx context.Context, dir, names string) ([]string, error) {
	out, err := request{dir: dir, args: []string{"check-ignore", "-z", "--stdin"}, stdin: names}.run(ctx)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == 1 { // none is
		return nil, nil
	}
	return fields(out), err
}

// named lists the files that the patterns match and git does not track, each ended by a NUL.
func (w Worktree) named(ctx context.Context, patterns *string) (string, error) {
	if patterns == nil {
		own := "." + strings.TrimPrefix(w.Dir, w.Root) + "/.env"
		return run(ctx, w.Origin, "--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude=.env", "--", ".env", own)
	}
	file := w.Root + ".include"
	defer func() { _ = os.Remove(file) }()
	if err := os.WriteFile(file, []byte(*patterns), 0o600); err != nil {
		return "", err
	}
	return run(ctx, w.Origin, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+file)
}

// copyFile copies a file or a link, with its permissions. It passes over anything else, such as a repository of its own.
func copyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || info.Mode().Type()&^os.ModeSymlink != 0 {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.RemoveAll(to)); err != nil {
		return err
	}
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}
