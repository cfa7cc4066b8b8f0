package e2e

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/state"
)

func (r rig) rewind(words ...string) (ref string) {
	r.t.Helper()
	var result struct{ Ref string }
	r.Run(append([]string{"rewind", "r", "--json"}, words...)...).Want(0).JSON(&result)
	return result.Ref
}

func TestARewindUnderARunner(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Turns: []scripted.Turn{
		{Write: map[string]string{"f.txt": "good"}},
		{Write: map[string]string{"f.txt": "bad", "junk.txt": "bad"}, Say: "Hm.", Wait: scripted.Pause{Until: "/never"}},
	}}, `
steps:
  - {ask: a, prompt: one}
  - {id: note, run: echo ran >>notes.txt}
  - {ask: a, prompt: two}
finally: [run: echo finally >>`+r.Root+`/last]`)
	p := r.start()
	r.Wait("the bad work", func() bool { return r.Exists("junk.txt") && r.Read("f.txt") == "bad" })
	contains(t, r.Run("rewind", "r", "nothing").Want(1).Stderr, `no step "nothing"`)
	ref := r.rewind("note", "Try another way")
	p.Wait().Want(0)
	equal(t, "the files", r.Read("f.txt")+r.Read("notes.txt")+r.Read(r.Root+"/last"), "goodran\nfinally\n")
	equal(t, "that the junk is there", r.Exists("junk.txt"), false)
	equal(t, "what was kept", r.Git("show", ref+":junk.txt"), "bad")
	equal(t, "prompts", len(a.Prompts()), 3)
	contains(t, a.Prompts()[2], "rewound the run to before the step note", "Try another way\n\ntwo")
	contains(t, r.Run("rewind", "r", "note").Want(1).Stderr, "cannot be rewound")
}

const twoCommits = `
steps:
  - each: [a, b]
    steps:
      - {id: build, ask: a, prompt: "${{ item }}"}
      - commit: Add ${{ item }}
  - {id: end, human: Done}
`

func twoCommitsRig(t *testing.T) rig {
	r := newRig(t)
	r.solo(scripted.Script{Default: scripted.Turn{Write: map[string]string{"f{{n}}.txt": "work"}}}, twoCommits)
	r.run().Want(3)
	return r
}

func TestARewindTakesBackTheRunsCommitsAndSparesAPersonsEdits(t *testing.T) {
	r := twoCommitsRig(t)
	r.Write("mine.txt", "mine")
	r.Setenv("RKFLOW_CRASH_AT", "after a rewind's files")
	equal(t, "that the first try was killed", r.Run("rewind", "r", "build").Code != 0, true)
	r.Setenv("RKFLOW_CRASH_AT", "")
	ref := r.rewind("build")
	equal(t, "the log and the status", r.Git("log", "--format=%s")+"\n"+r.Git("status", "--short"), "Add a\nStart\n?? mine.txt")
	equal(t, "the commit that was kept", r.Git("log", "-1", "--format=%s", ref+"^"), "Add b")
	r.resume().Want(3)
	r.answer("leave").Want(3)
	r.answer("yes").Want(0)
	equal(t, "the files", strings.Fields(r.Git("ls-files")), []string{"f1.txt", "f3.txt"})
	equal(t, "the commits", r.commits("HEAD"), "3")
}

func TestARewindRefusesToLoseWhatIsNotTheRuns(t *testing.T) {
	r := twoCommitsRig(t)
	refused := func(why string) {
		t.Helper()
		contains(t, r.Run("rewind", "r", "build").Want(1).Stderr, why)
		equal(t, "the question", r.pending("question").Step, "end")
	}
	r.Write("f2.txt", "my edit")
	refused("would lose your edits")
	r.Git("checkout", "f2.txt")
	r.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	refused("a remote has commits")
	r.Git("commit", "--allow-empty", "-m", "Mine")
	refused("something other than this run has moved it")
}

func TestARewindTakesBackNoCommitInAFlowThatMakesNone(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{Default: scripted.Turn{Write: map[string]string{"f.txt": "work"}}}, "steps: [{id: build, ask: a, prompt: x}, human: Done]")
	r.run().Want(3)
	r.Write("mine.txt", "mine")
	r.commitAll("Mine")
	contains(t, r.Run("rewind", "r", "build").Want(1).Stderr, "may be yours")
	equal(t, "the last commit, and my file", r.Git("log", "-1", "--format=%s")+r.Read("mine.txt"), "Minemine")
}

func TestARewindThatWasKilledGivesWayToAPersonsCommit(t *testing.T) {
	r := twoCommitsRig(t)
	r.Setenv("RKFLOW_CRASH_AT", "after a rewind's files")
	r.Run("rewind", "r", "build")
	r.Setenv("RKFLOW_CRASH_AT", "")
	r.Write("mine.txt", "mine")
	r.commitAll("Mine")
	r.Run("cancel", "r").Want(0)
	equal(t, "the status", r.status().Status, state.Cancelled)
	equal(t, "the last commit", r.Git("log", "-1", "--format=%s"), "Mine")
}

func TestARewindSparesAFileThatTheRunHasStoppedIgnoring(t *testing.T) {
	for name, last := range map[string]string{"a flow that commits": ", commit: Add", "any other": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Write(".gitignore", ".env\n")
			r.commitAll("Ignore the keys")
			r.Write(".env", "mine")
			r.solo(scripted.Script{Default: scripted.Turn{Write: map[string]string{".gitignore": "dist\n", "f.txt": "work"}}}, "steps: [{id: build, ask: a, prompt: x}, human: Done"+last+"]")
			r.run().Want(3)
			r.rewind("build")
			equal(t, "the status, and that my file is there", []any{r.Git("status", "--short"), r.Exists(".env")}, []any{"", true})
		})
	}
}
