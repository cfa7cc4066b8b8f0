package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// reviewers sets the review flow up for a round of changes and then an approval.
// Both agents are the scripted Claude Code, which picks its part by its name.
func (r rig) reviewers(builder, reviewer []scripted.Turn) (b, v *testrig.Agent) {
	b = r.Agent("builder", scripted.Script{Report: scripted.Claude, Turns: builder})
	v = r.Agent("reviewer", scripted.Script{Report: scripted.Claude, Turns: reviewer})
	r.Write(r.Tools+"/claude", "#!/bin/sh\nexec '"+b.Argv()[0]+"' scripted '"+filepath.Dir(b.Script)+"'/\"${RKFLOW_AGENT##*.}\""+filepath.Ext(b.Script)+" \"$@\"\n")
	return b, v
}

func twoRounds() (builder, reviewer []scripted.Turn) {
	return []scripted.Turn{{Write: map[string]string{"new.txt": "one"}}, {Write: map[string]string{"new.txt": "two"}}},
		[]scripted.Turn{{Reply: "Say two.\nVERDICT: changes"}, {Reply: "VERDICT: approve"}}
}

func (r rig) reviewArgs() []string {
	return []string{"run", "review", "task=Count", "test=echo ran >>" + r.Root + "/tests", "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended"}
}

// reviewed checks that two rounds happened, each thing in them once, after a first run of the tests.
func (r rig) reviewed(builder, reviewer *testrig.Agent) {
	r.t.Helper()
	r.reviewedWith(builder, reviewer, 3)
}

func (r rig) reviewedWith(builder, reviewer *testrig.Agent, testRuns int) {
	r.t.Helper()
	for _, a := range []*testrig.Agent{builder, reviewer} {
		log := a.Log()
		launches := len(log.Of(scripted.Started))
		if a == reviewer && launches == 2 && log.Of(scripted.Started)[1].Time.Before(log.Of(scripted.Pasted)[0].Time) {
			launches-- // a resume replaces an agent that was started early, and has had no prompt
		}
		equal(r.t, a.Name+"'s launches, pastes and prompts", []int{launches, len(log.Of(scripted.Pasted)), len(a.Prompts())}, []int{1, 2, 2})
		equal(r.t, a.Name+"'s stray keys", log.Texts(scripted.Stray), nil)
	}
	equal(r.t, "the tests' runs", r.Read(r.Root+"/tests"), strings.Repeat("ran\n", testRuns))
	equal(r.t, "commits", r.Git("rev-list", "--count", "HEAD"), "2")
	equal(r.t, "the commit", r.Git("show", "-s", "--format=%s")+" "+r.Git("show", "HEAD:new.txt"), "Count two")
	equal(r.t, "servers left", r.Servers(), nil)
}

func TestReviewCommitsOnceApproved(t *testing.T) {
	r := newRig(t)
	builder, reviewer := r.reviewers(twoRounds())
	result := r.Run(r.reviewArgs()...).Want(0)
	r.reviewed(builder, reviewer)
	equal(t, "rounds", output(t, result, "rounds"), "2")
	contains(t, reviewer.Prompts()[0], "new.txt")
	contains(t, builder.Prompts()[1], "Say two.")
}

func TestReviewAsksAboutUncommittedWork(t *testing.T) {
	r := newRig(t)
	builder, _ := r.reviewers(twoRounds())
	r.Write("mine.txt", "private")
	r.Run(r.reviewArgs()...).Want(3)
	contains(t, r.pending("question").Question, "mine.txt")
	r.answer("stop").Want(1)
	equal(t, "the work tree", r.Git("status", "--short"), "?? mine.txt")
	equal(t, "prompts", len(builder.Prompts()), 0)
}

func TestReviewOfNothingIsNoSuccess(t *testing.T) {
	r := newRig(t)
	r.reviewers(nil, []scripted.Turn{{Reply: "VERDICT: approve"}})
	contains(t, r.Run(r.reviewArgs()...).Want(1).Stderr, "nothing was changed")
}

func TestReviewShowsWhatAReadonlyAgentChanged(t *testing.T) {
	r := newRig(t)
	builder, _ := twoRounds()
	r.reviewers(builder, []scripted.Turn{{Write: map[string]string{"new.txt": "mine"}, Reply: "VERDICT: approve"}})
	r.Run(r.reviewArgs()...).Want(3)
	contains(t, r.pending("question").Question, "read-only", "new.txt")
}

func TestReviewNamesTheFlagForAMissingProgram(t *testing.T) {
	r := newRig(t)
	r.reviewers(nil, nil)
	contains(t, r.Run("run", "review", "task=x").Want(1).Stderr, "--agent reviewer=claude")
	equal(t, "a run was stored", r.Exists(r.State), false)
}

func TestDemoLeavesNothingBehind(t *testing.T) {
	r := newRig(t)
	var status struct{ Dir string }
	result := r.Run("demo", "--json").Want(0)
	result.JSON(&status)
	contains(t, result.Stderr, "scripted", "The old tests fail on the new code", ": changes", ": approve", "The old tests pass", "greet.sh")
	for _, dir := range []string{r.Home, r.Tmp, r.Sockets} {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Name() != ".gitconfig" {
				t.Errorf("it left %s in %s", entry.Name(), dir)
			}
		}
	}
	equal(t, "its folder is there", r.Exists(filepath.Dir(status.Dir)) || r.Exists(r.State), false)
}

func TestReviewDoesNotPassTheUsersWorkOffAsTheTask(t *testing.T) {
	r := newRig(t)
	r.reviewers(nil, []scripted.Turn{{Reply: "VERDICT: approve"}})
	r.Write("mine.txt", "private")
	r.Run(r.reviewArgs()...).Want(3)
	contains(t, r.answer("include").Want(1).Stderr, "nothing was changed")
}
