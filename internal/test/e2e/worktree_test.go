package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func (r rig) worktreesLeft() int {
	folders, _ := os.ReadDir(r.State + "/worktrees")
	return len(folders) + strings.Count(r.Git("worktree", "list"), "\n")
}

func (r rig) makeDirty() {
	r.sh("echo a >a; echo .env >.gitignore; git add .; git commit -qm A; echo staged >a; git add a; echo edited >a; echo x >mine.txt; echo KEY=1 >.env")
}

func TestReviewInAWorktreeLeavesTheCheckoutAlone(t *testing.T) {
	r := newRig(t)
	r.makeDirty()
	r.oneRound()
	r.Git("branch", "rkflow/write-f-txt")
	before := r.checkout()
	result := r.Run(review("--worktree", "--setup", "touch installed; echo x >>a", "test=test -e installed -a -e .env && touch cover.out")...).Want(0)
	var status struct {
		Branch  string
		Commits []string
	}
	result.JSON(&status)
	equal(t, "the branch", status.Branch, "rkflow/write-f-txt-2")
	contains(t, result.Stderr, "on the branch rkflow/write-f-txt-2")
	equal(t, "the commits", status.Commits, []string{r.Git("show", "-s", "--format=%h %s", status.Branch)})
	r.committed(status.Branch, "f.txt")
	equal(t, "the checkout", r.checkout(), before)
	equal(t, "worktrees left", r.worktreesLeft(), 0)
	contains(t, r.Run("diff", "r").Want(0).Stdout, "+work")
	contains(t, r.Run(review("--worktree=main", "--id", "other")...).Want(1).Stderr, "the branch main exists")
	contains(t, r.Run(review("--setup", "x")...).Want(2).Stderr, "--worktree")
}

func TestAWorktreeRunKeepsItsWorkHoweverItEnds(t *testing.T) {
	r := newRig(t)
	r.flow("steps:\n  - run: echo work >f.txt\n  - run: test -e " + r.Root + "/mended\n")
	r.run("--worktree=failed").Want(1)
	work := r.status().Work[0].Commit
	equal(t, "the work", r.Git("show", work+":f.txt")+r.commits("failed"), "work1")
	contains(t, r.Run("status", "r").Stdout, work[:12], "branch: failed")

	r.Run("cancel", "r").Want(0)
	equal(t, "the work once it is cancelled", r.status().Work[0].Commit, r.Git("rev-parse", "failed"))
	contains(t, r.Git("show", "failed"), "WIP", "+work")
	r.Run("rm", "r").Want(0)

	r.Write(r.Root+"/mended", "")
	r.run("--worktree").Want(0)
	r.committed("rkflow/r-work", "f.txt")
	equal(t, "worktrees left, and commits on main", fmt.Sprint(r.worktreesLeft(), r.commits("main")), "01")
}

func TestAFailedSetupIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [run: echo work >f.txt]\n")
	contains(t, r.run("--worktree=b", "--setup", "test -e "+r.Root+"/mended").Want(1).Stderr, "the worktree's setup")
	r.Write(r.Root+"/mended", "")
	r.resume().Want(0)
	r.committed("b", "f.txt")
}

// calling writes a flow that runs a command in the worktree of a call.
func (r rig) calling(command, keys string) {
	r.Write(r.Root+"/sub.yaml", fmt.Sprintf("steps: [{id: c, run: %q}]\noutputs: {out: '${{ steps.c.output }}'}\n", command))
	r.flow("steps: [{id: sub, call: sub.yaml, worktree: true" + keys + "}]\noutputs: {out: '${{ steps.sub.outputs.out }}'}\n")
}

func TestAWorktreeHasSubmodulesAndNamedIgnoredFiles(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ include, want string }{
		"by default":   {"", ".env lib/lib.txt"},
		"named":        {"conf/\n*.local\n!b.local\nuntracked\n", "a.local conf/deep/x lib/lib.txt"},
		"from Windows": {"\xff\xfe.\x00e\x00n\x00v\x00\r\x00\n\x00", ".env lib/lib.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.withSubmodule()
			r.sh(`printf '.env\nconf\n*.local\n' >.gitignore; git add .; git commit -qm Ignore; rm -rf ../lib; mkdir -p conf/deep; touch .env conf/deep/x a.local b.local untracked`)
			if c.include != "" {
				r.Write(".worktreeinclude", c.include)
			}
			r.calling("echo $(ls .env a.local b.local conf/deep/x lib/lib.txt untracked 2>/dev/null); git status --short", "")
			equal(t, "its files", output(t, r.run().Want(0), "out"), c.want)
			equal(t, "worktrees left", r.worktreesLeft(), 0)
		})
	}
}

func TestAWorktreeWithASubmodulesOwnCommitIsKept(t *testing.T) {
	r := newRig(t)
	r.withSubmodule()
	r.calling("git -C lib commit -q --allow-empty -m Only && git commit -qam Moved", "")
	contains(t, r.run().Want(0).Stderr, "is kept")
}

func TestAFailingCheckoutHookIsAWarning(t *testing.T) {
	r := newRig(t)
	r.makeDirty()
	r.hook("post-checkout", "echo hook $3; exit 2")
	r.calling("cat a", "")
	result := r.run().Want(0)
	equal(t, "the file", output(t, result, "out"), "a")
	contains(t, result.Stderr, "warning: the post-checkout hook failed", "hook 1")
}

func TestASlowCheckoutHookHoldsUpNoOtherWorktree(t *testing.T) {
	r := newRig(t)
	r.hook("post-checkout", "mkdir "+r.Root+"/slow || exit 0; exec sleep 600")
	r.calling("true", "")
	slow := r.start()
	r.Wait("the hook", func() bool { return r.Exists(r.Root + "/slow") })
	r.run("--id", "beside").Want(0)
	r.Run("cancel", "r").Want(0)
	slow.Wait().Want(1)

	r.sh("rmdir ../slow")
	r.calling("true", ", timeout: 1s")
	contains(t, r.run("--id", "timed").Want(1).Stderr, "timed out")
	r.Run("cancel", "timed").Want(0)
	equal(t, "worktrees left", r.worktreesLeft(), 0)
}

func TestARemovalThatWasCutShortIsFinished(t *testing.T) {
	r := newRig(t)
	r.sh("mkdir many; cd many; seq 6000 | xargs touch; git add .; git commit -qm Many")
	r.calling("true", "")
	run := r.start()
	r.Wait("the removal", func() bool {
		removed, _ := filepath.Glob(r.State + "/worktrees/*.removed")
		return len(removed) > 0 || !run.Running()
	})
	run.Kill()
	equal(t, "it was taken for work", strings.Contains(r.resume().Want(0).Stderr, "uncommitted"), false)
	equal(t, "worktrees left", r.worktreesLeft(), 0)
}

func TestALentAgentWorksInTheWorktree(t *testing.T) {
	r := newRig(t)
	r.Write(r.Root+"/sub.yaml", "agents: {b: {command: [x]}}\nsteps: [{ask: b, prompt: write}, commit: Work]\n")
	r.solo(scripted.Script{Turns: turns(scripted.Turn{When: "write", Write: map[string]string{"f.txt": "x"}})},
		"steps:\n  - {ask: a, prompt: first}\n  - {call: sub.yaml, agents: {b: a}, worktree: {branch: b}}\n")
	r.run().Want(0)
	r.committed("b", "f.txt")
	equal(t, "the checkout", r.Git("status", "--short"), "")
}

func TestBacklogFromAGitHook(t *testing.T) {
	r := newRig(t)
	builder, _ := r.reviewers([]scripted.Turn{writes("work")}, []scripted.Turn{approves()})
	before := r.checkout()
	run := r.Rkflow("run", "backlog", "tasks=One", "test=git status --short | grep f.txt", "--agent", "reviewer=claude", "--id", "r", "--unattended")
	run.Env = append(run.Env, "GIT_DIR="+r.Work+"/.git", "GIT_WORK_TREE="+r.Work, "GIT_INDEX_FILE="+r.Work+"/.git/index")
	r.Exec(run).Want(0)
	r.committed("rkflow/r/tasks-0-work", "f.txt")
	equal(t, "the checkout", r.checkout(), before)
	equal(t, "the builder has GIT_DIR", strings.Contains(strings.Join(builder.WaitFor(scripted.Started, 1).Env, "\n"), "GIT_DIR="), false)
}

func TestACommitInAWorktreeSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 50, func(r rig) ([]string, func(testrig.Result)) {
		r.makeDirty()
		r.hook("pre-commit", "grep -q ' $' f.txt || exit 0; sed -i 's/ *$//' f.txt; exit 1")
		r.hook("post-commit", "echo post >>"+r.Root+"/seen")
		r.flow(`
steps:
  - run: echo 'work ' >f.txt
  - {id: c, checkpoint: true}
  - {commit: Work, of: "${{ steps.c.commit }}", test: "echo test >>` + r.Root + `/seen; touch cover.out"}
`)
		before := r.checkout()
		return r.runArgs([]string{"--unattended", "--worktree=b"}), func(testrig.Result) {
			r.committed("b", "f.txt")
			equal(r.t, "commits, file, tests and hooks", r.commits("b")+r.Git("show", "b:f.txt")+r.Read(r.Root+"/seen"), "3worktest\npost\n")
			equal(r.t, "the checkout", r.checkout(), before)
			equal(r.t, "worktrees left", r.worktreesLeft(), 0)
		}
	})
}

func TestAPersonsFixAfterAFailedSetupIsNoLitter(t *testing.T) {
	r := newRig(t)
	r.makeDirty()
	r.flow("steps: [run: echo work >f.txt, commit: Work]\n")
	r.run("--worktree=b", "--setup", "touch made; grep fixed a").Want(1)
	r.sh("echo fixed >$(echo $RKFLOW_HOME/worktrees/*)/a")
	r.resume().Want(3)
	r.answer("include").Want(0)
	r.committed("b", "a", "f.txt")
}
