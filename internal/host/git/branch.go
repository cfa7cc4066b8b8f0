package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/internal/host/job"
)

// Tip gives the commit that a branch is at, or "" if there is no such branch.
func (c *Checkout) Tip(ctx context.Context, branch string) (string, error) {
	tip, _, err := lookUp(ctx, c.Top, "rev-parse", "-q", "--verify", "refs/heads/"+branch)
	return tip, err
}

// MoveBranch moves a branch that is at one commit, or with "" does not exist, to another. It reports
// whether the branch has that commit afterwards, so it can be called again.
func (c *Checkout) MoveBranch(ctx context.Context, branch, from, to string) (bool, error) {
	_, refusal := run(ctx, c.Top, "-c", "core.filesRefLockTimeout=10000", "update-ref", "-m", "rkflow", "refs/heads/"+branch, to, from)
	if !Refused(refusal) {
		return refusal == nil, refusal
	}
	tip, err := c.Tip(ctx, branch)
	if err != nil || tip == from {
		return false, errors.Join(err, refusal)
	}
	return c.Follows(ctx, tip, to)
}

// CheckedOut reports whether any checkout of the repository is on a branch.
func (c *Checkout) CheckedOut(branch string) bool {
	linked, _ := os.ReadDir(filepath.Join(c.Repo, "worktrees"))
	dirs := []string{c.Repo}
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(c.Repo, "worktrees", entry.Name()))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		head, _ := os.ReadFile(filepath.Join(dir, "HEAD"))
		return strings.TrimSpace(string(head)) == "ref: refs/heads/"+branch
	})
}

// BranchOf gives the name that a remote has for the branch that a revision names, or "".
func (c *Checkout) BranchOf(ctx context.Context, revision string) string {
	ref, _ := run(ctx, c.Top, "rev-parse", "--verify", "-q", "--symbolic-full-name", "--end-of-options", revision)
	if remote, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	} else if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	return ""
}

// RemoteURL gives where a push to a remote goes, as the user has written it.
func (c *Checkout) RemoteURL(ctx context.Context, remote string) (string, error) {
	for _, key := range []string{"pushurl", "url"} {
		if url, found, err := lookUp(ctx, c.Top, "config", "--get", "remote."+remote+"."+key); found || err != nil {
			return url, err
		}
	}
	return "", fmt.Errorf("the repository has no remote %q", remote)
}

// Push gives the command that pushes a commit to a remote's branch, through the user's hooks and never by force. It can be run again.
func (c *Checkout) Push(remote, commit, branch string) job.Command {
	return job.Command{
		Script: `exec git push --no-follow-tags -- "$RKFLOW_REMOTE" "$RKFLOW_REFSPEC"`, Dir: c.Top,
		Env: []string{"RKFLOW_REMOTE=" + remote, "RKFLOW_REFSPEC=" + commit + ":refs/heads/" + branch, "GIT_TERMINAL_PROMPT=0"},
	}
}

// DropBranch deletes the branch of a worktree that is gone, if another branch has all its commits.
func (w Worktree) DropBranch(ctx context.Context) error {
	ref := "refs/heads/" + w.Branch
	tip, found, err := lookUp(ctx, w.Repo, "rev-parse", "-q", "--verify", ref)
	if !found {
		if Refused(err) { // the repository is gone
			return nil
		}
		return err
	}
	own, err := run(ctx, w.Repo, "rev-list", "-1", tip, "--not", "--exclude="+w.Branch, "--branches", "--")
	if own == "" && err == nil {
		_, err = run(ctx, w.Repo, "-c", "core.packedRefsTimeout=10000", "update-ref", "-d", ref, tip)
	}
	if Refused(err) { // it only stays
		return nil
	}
	return err
}

// Markers lists the conflict markers that a change adds, as FILE:LINE. A row of equals signs, which
// may underline a heading, counts only in the files that have had a conflict.
func (c *Checkout) Markers(ctx context.Context, from, to string, conflicted []Path) (places []string, err error) {
	out, err := c.request("diff-tree", "-r", "--check", from, to, "--").run(ctx)
	if refusal, ok := errors.AsType[*Error](err); err != nil && (!ok || refusal.Code > 3) {
		return nil, err
	}
	for line := range strings.Lines(out) {
		place, isMarker := strings.CutSuffix(line, ": leftover conflict marker\n")
		at := strings.LastIndexByte(place, ':')
		if !isMarker || at < 0 {
			continue
		}
		content, err := c.request("cat-file", "blob", to+":"+place[:at]).run(ctx)
		if err != nil && !Refused(err) {
			return nil, err
		}
		number, _ := strconv.Atoi(place[at+1:])
		if lines := strings.Split(content, "\n"); number < 1 || number > len(lines) || !strings.HasPrefix(lines[number-1], "=") || slices.Contains(conflicted, PathOf(place[:at])) {
			places = append(places, place)
		}
	}
	return places, nil
}
