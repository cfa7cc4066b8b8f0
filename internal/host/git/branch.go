package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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
	refusal := write(ctx, c.Top, refLocks(c.Repo, "refs/heads/"+branch), "-c", "core.filesRefLockTimeout=10000", "update-ref", "-m", "rkflow", "refs/heads/"+branch, to, from)
	if !Refused(refusal) {
		return refusal == nil, refusal
	}
	tip, err := c.Tip(ctx, branch)
	if err != nil || tip == from {
		return false, errors.Join(err, refusal)
	}
	return c.Follows(ctx, tip, to)
}

// CheckedOut reports whether any checkout of the repository is on a branch, or is rebasing it.
func (c *Checkout) CheckedOut(branch string) bool {
	linked, _ := os.ReadDir(filepath.Join(c.Repo, "worktrees"))
	dirs := []string{c.Repo}
	for _, entry := range linked {
		dirs = append(dirs, filepath.Join(c.Repo, "worktrees", entry.Name()))
	}
	return slices.ContainsFunc(dirs, func(dir string) bool {
		if c.reftable() {
			if ref, _ := run(context.Background(), dir, "symbolic-ref", "-q", "HEAD"); ref == "refs/heads/"+branch {
				return true
			}
		}
		return slices.ContainsFunc([]string{"HEAD", "rebase-merge/head-name", "rebase-apply/head-name"}, func(file string) bool {
			head, _ := os.ReadFile(filepath.Join(dir, file))
			return strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: ") == "refs/heads/"+branch
		})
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
func (c *Checkout) Push(remote, commit, branch string) Command {
	return Command{job.Command{
		Script: `exec git push --no-follow-tags -- "$RKFLOW_REMOTE" "$RKFLOW_REFSPEC"`, Dir: c.Top,
		Env: []string{"RKFLOW_REMOTE=" + remote, "RKFLOW_REFSPEC=" + commit + ":refs/heads/" + branch, "GIT_TERMINAL_PROMPT=0"},
	}, refLocks(c.Repo, "refs/remotes/"+remote+"/"+branch)}
}

// DropBranch deletes the branch of a worktree that is gone, if another branch has all its commits.
func (w Worktree) DropBranch(ctx context.Context) error {
	ref := "refs/heads/" + w.Branch
	locks := refLocks(w.Repo, ref, packedRefs)
	if err := locks.Settle(ctx); err != nil { // git may have been killed once the branch was gone
		return err
	}
	tip, found, err := lookUp(ctx, w.Repo, "rev-parse", "-q", "--verify", ref)
	if !found {
		if Refused(err) { // the repository is gone
			return nil
		}
		return err
	}
	own, err := run(ctx, w.Repo, "rev-list", "-1", tip, "--not", "--exclude="+w.Branch, "--branches", "--")
	if own == "" && err == nil {
		err = write(ctx, w.Repo, locks, "-c", "core.packedRefsTimeout=10000", "update-ref", "-d", ref, tip)
	}
	if Refused(err) { // it only stays
		return nil
	}
	return err
}

// Markers lists the conflict markers that a change adds, as FILE:LINE. A row of equals signs, which
// may underline a heading, counts only in the files that have had a conflict. Those are read whatever their attributes say.
func (c *Checkout) Markers(ctx context.Context, from, to string, conflicted []Path) (places []string, err error) {
	out, err := c.request("diff-tree", "-r", "--check", from, to, "--").run(ctx)
	if refusal, ok := errors.AsType[*Error](err); err != nil && (!ok || refusal.Code > 3) {
		return nil, err
	}
	changes, err := c.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		hadConflict := slices.Contains(conflicted, change.Path)
		if !hadConflict && !(strings.Contains(out, ": leftover conflict marker\n") && strings.Contains("\n"+out, "\n"+change.Path.Name()+":")) {
			continue
		}
		var texts [2]string
		for i, e := range []Entry{change.Old, change.New} {
			if e.regular() && err == nil {
				texts[i], err = c.request("cat-file", "blob", e.ID).run(ctx)
			}
		}
		for _, line := range addedMarkers(texts[0], texts[1], hadConflict) {
			places = append(places, fmt.Sprintf("%s:%d", change.Path, line))
		}
	}
	return places, err
}

// addedMarkers gives the numbers of the lines of a text that are conflict markers, beyond those that it had before.
func addedMarkers(before, after string, equals bool) (numbers []int) {
	marker := regexp.MustCompile(`^(?:(?:<{7,}|>{7,}|\|{7,})(?: .*)?|={7})$`)
	had := map[string]int{}
	for line := range strings.SplitSeq(before, "\n") {
		had[strings.TrimSpace(line)]++
	}
	for i, line := range strings.Split(after, "\n") {
		if line = strings.TrimRight(line, " \t\r"); marker.MatchString(line) && (equals || line[0] != '=') {
			if had[line]--; had[line] < 0 {
				numbers = append(numbers, i+1)
			}
		}
	}
	return numbers
}

// FollowSubmodules moves the submodules that are checked out as a change moves them. It can be called again.
func (c *Checkout) FollowSubmodules(ctx context.Context, from, to string) error {
	changes, err := c.Changes(ctx, from, to)
	for _, change := range changes {
		dir, commit := c.file(change.Path), change.New.ID
		if !change.New.IsSubmodule() || Top(dir) != dir {
			continue
		}
		if _, err = run(ctx, dir, "cat-file", "-e", commit); Refused(err) {
			_, err = run(ctx, dir, "fetch", "-q", "origin", commit)
		}
		if err == nil {
			_, err = run(ctx, dir, "checkout", "-q", "--recurse-submodules", "--detach", commit)
		}
		if err != nil {
			return fmt.Errorf("the submodule %s cannot be moved to %.12s: %w", change.Path, commit, err)
		}
	}
	return err
}
