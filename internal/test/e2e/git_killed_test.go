package e2e

import (
	"fmt"
	"os"
	"testing"
)

// standIn puts a shell script in front of one of the rig's tools.
func (r rig) standIn(tool, script string) {
	path := r.Tools + "/" + tool
	program, _ := os.Readlink(path)
	_ = os.Remove(path)
	r.Setenv("RKFLOW_TMUX", "") // the PATH has that tmux too
	r.Write(path, fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", script, program))
}

func TestACommitIsMadeOnceThoughGitIsKilledWithItsLocks(t *testing.T) {
	r := newRig(t)
	r.hook("reference-transaction", `[ "$1" = prepared ] && mkdir ../killed && ls .git/HEAD.lock .git/refs/heads/main.lock >../held && kill -9 $PPID; exit 0`)
	r.hook("pre-commit", "mkdir ../hook-killed && printf Checking... && kill -9 $$; exit 0") // which is no rejection
	r.flow("steps:\n  - run: echo work >f.txt\n  - commit: Work\n")
	r.run().Want(0)
	contains(t, r.Read("../held"), "main.lock")
	r.committed("HEAD", "f.txt")
	equal(t, "commits, the status and locks", r.commits("HEAD")+r.Git("status", "--short")+r.sh("ls .git .git/refs/heads | grep lock || true"), "2")
}

func TestAHookThatSpeaksOfAFullDiskHasRejectedTheCommit(t *testing.T) {
	r := newRig(t)
	r.hook("pre-commit", "echo 'FAIL: want no space left on device'; exit 1")
	r.flow("steps:\n  - run: echo work >f.txt\n  - {id: c, commit: Work, rejected: continue}\noutputs: {why: '${{ steps.c.rejection }}'}")
	contains(t, output(t, r.run().Want(0), "why"), "FAIL: want")
}

// A killed git must not pass for a hook's refusal, for a HEAD that has moved, or for a checkout that has failed.
func TestAGitThatIsKilledInAScriptHasNotAnswered(t *testing.T) {
	t.Parallel()
	for _, verbs := range []string{"reset|symbolic-ref|write-tree", "rev-parse|diff-files|update-index"} {
		t.Run(verbs, func(t *testing.T) {
			r := newRig(t)
			r.Setenv("GIT_EXEC_PATH", r.Tools) // git puts that first on the PATH of its editor
			r.standIn("git", fmt.Sprintf(`case $1 in %s) mkdir %s/killed-$1 2>/dev/null && kill -9 $$; esac`, verbs, r.Root))
			r.flow("steps:\n  - run: echo work >f.txt\n  - commit: Work\n")
			r.run("--worktree=topic").Want(0)
			equal(t, "the kills", r.sh("ls .. | grep -c killed-"), "3")
			r.committed("topic", "f.txt")
			equal(t, "the commits", r.commits("topic"), "2")
		})
	}
}
