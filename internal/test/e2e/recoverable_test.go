package e2e

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

const undoPolicy = "approve: {otherwise: allow, outward: ask, recoverable: allow}\n"

// undoLine gives the commands that the log offers for undoing a request.
func (r rig) undoLine() string {
	r.t.Helper()
	log := r.Run("log", "r").Want(0).Stdout
	contains(r.t, log, "to undo it: ")
	_, rest, _ := strings.Cut(log, "to undo it: ")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func TestAnAllowedLossCanBeUndone(t *testing.T) {
	t.Parallel()
	const (
		setup = `mkdir src; echo one >src/a; git add .; git commit -qm One; git branch topic $(git commit-tree -m Topic HEAD^{tree})
			echo stashed >src/a; git stash -q; echo edited >src/a; echo new >"src/it's new"`
		describe = "git rev-parse HEAD topic; git stash list --format=%H; cat src/*"
	)
	for _, command := range []string{
		"rm -rf src", "git checkout -- src/a", "git clean -fd", "git reset --hard HEAD~1", "git stash drop", "git branch -D topic",
	} {
		t.Run(command, func(t *testing.T) {
			r := newVariant(t)
			a := r.solo(asking(command), undoPolicy+askOnce)
			r.sh("git add .; git commit -q --allow-empty -m Flow; " + setup)
			before := r.sh(describe)
			r.run().Want(0)
			equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow"})
			r.sh(command + "; git reflog expire --expire=now --expire-unreachable=now HEAD main; git gc -q --prune=now")
			r.sh(r.undoLine())
			equal(t, "the checkout", r.sh(describe), before)
			r.Run("rm", "r").Want(0)
			equal(t, "the refs that are left", r.Git("for-each-ref", "refs/rkflow"), "")
		})
	}
}

func TestAHookTakesItsCheckpointWithNoRunnerAlive(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("git push", "rm -rf notes"), undoPolicy+askOnce)
	r.run().Want(3) // the runner ends at the push, which is then allowed in the pane
	r.Write("notes/plan", "late")
	r.pane("a").Keys("Enter")
	a.WaitFor(scripted.Ended, 1)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "allow"})
	r.sh("rm -rf notes; " + r.undoLine())
	equal(t, "the file", r.Read("notes/plan"), "late")
}

func TestWithNoCheckpointAPersonIsAsked(t *testing.T) {
	r := newRig(t)
	r.solo(asking("rm -rf notes"), undoPolicy+askOnce)
	r.sh("mkdir notes; echo plan >notes/plan; touch .git/refs/rkflow") // no ref can be made below a file
	r.run().Want(3)
	contains(t, r.pending("approval").Question, "rm -rf notes", "no checkpoint could be taken")
}

func TestPolicySaysWhatCanBeUndone(t *testing.T) {
	r := newRig(t)
	r.sh("echo data >.gitignore; mkdir data src; touch data/app.db src/a")
	for command, want := range map[string][]string{
		"rm -rf src":      {"decision:  allow", "recoverable: true", "a checkpoint"},
		"rm -rf data":     {"decision:  ask", "recoverable: false", "data is ignored by git"},
		"git push origin": {"decision:  ask", "outward:     true", "changes a remote"},
	} {
		contains(t, r.Run("policy", command).Want(0).Stdout, want...)
	}
	equal(t, "the checkpoints", r.Git("for-each-ref", "refs/rkflow"), "")
}
