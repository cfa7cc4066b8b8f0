package steps

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/git"
)

// fingerprint is a checkpoint in the form that journals and other hosts know: HEAD, and each file that differs from it.
type fingerprint map[string]string

// headKey is a key that no file has.
const headKey = "(the commit at HEAD)"

// fingerprint takes a checkpoint of the checkout that holds dir. Outside one it is empty.
// The result can be compared with an earlier one, if that is given.
func (w *World) fingerprint(ctx context.Context, dir string, earlier fingerprint) (fingerprint, error) {
	c, err := w.workspaces().Store.Open(ctx, dir)
	if errors.Is(err, git.ErrNoRepository) || errors.Is(err, exec.ErrNotFound) || git.Refused(err) {
		return fingerprint{}, nil
	} else if err != nil {
		return nil, err
	}
	s, err := c.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := c.Changes(ctx, s.Head, s.Tree)
	f := fingerprint{headKey: s.Head}
	for _, change := range changes {
		f[string(change.Path)] = change.New.Mode + " " + change.New.ID
	}
	for path, u := range s.Unstored {
		f[string(path)] += " " + u.Stamp
	}
	for path, value := range earlier {
		if path != headKey && !strings.Contains(value, " ") {
			f[path] = format1Digest(filepath.Join(c.Top, path))
		}
	}
	return f, err
}

// format1Digest is what a fingerprint from before checkpoints has for a file. A turn that began with one ends with one.
func format1Digest(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return "deleted"
	}
	hash := sha256.New()
	target, _ := os.Readlink(path)
	_, _ = fmt.Fprint(hash, info.Mode(), target)
	if info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			_, _ = io.Copy(hash, file)
			_ = file.Close()
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// changed lists the files that differ in a later fingerprint.
func (f fingerprint) changed(later fingerprint) []string {
	both := fingerprint{}
	maps.Copy(both, later)
	maps.Copy(both, f)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return f[path] == later[path] })
}
