// Package git runs git for what rkflow itself needs of a repository.
package git

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func run(dir string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("git", append([]string{"--no-optional-locks", "-C", dir}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// Fingerprint stands for the files of a work tree that git does not ignore: HEAD,
// and a digest of each file that differs from it.
type Fingerprint map[string]string

// head is a key that no file has.
const head = "(the commit at HEAD)"

// Take fingerprints the work tree that holds dir. Outside one it is empty.
func Take(dir string) (Fingerprint, error) {
	top, err := run(dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return Fingerprint{}, nil //nolint:nilerr // there is nothing to compare
	}
	status, err := run(top, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
	f := Fingerprint{}
	f[head], _ = run(top, "rev-parse", "-q", "--verify", "HEAD") // a new repository has none
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) > 3 {
			f[strings.ToValidUTF8(entry[3:], "\uFFFD")] = digest(filepath.Join(top, entry[3:]))
		}
	}
	return f, err
}

func digest(path string) string {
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

// Changed lists the files that differ between two fingerprints.
func (f Fingerprint) Changed(later Fingerprint) []string {
	both := maps.Clone(later)
	maps.Copy(both, f)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return f[path] == later[path] })
}

// Head gives the commit at HEAD, or "" where there is none.
func Head(dir string) string {
	commit, _ := run(dir, "rev-parse", "-q", "--verify", "HEAD")
	return commit
}

// Since gives the short name and subject of the last 20 commits that HEAD has and an earlier Head had not, oldest first.
func Since(dir, earlier string) []string {
	args := []string{"log", "-20", "--reverse", "--no-show-signature", "--format=%h %s", "HEAD"}
	if earlier != "" {
		args = append(args, "^"+earlier)
	}
	out, _ := run(dir, append(args, "--")...)
	return strings.FieldsFunc(strings.ToValidUTF8(out, "\uFFFD"), func(r rune) bool { return r == '\n' })
}
