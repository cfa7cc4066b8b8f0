package e2e

import (
	"fmt"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// These tests hold what review does beside asking its agents: the tests, the evidence, and a loop that goes nowhere.

func objects(why string) scripted.Turn { return scripted.Turn{Reply: why + "\nVERDICT: changes"} }

func edits(namesAndTexts ...string) scripted.Turn {
	turn := scripted.Turn{Write: map[string]string{}}
	for i := 0; i < len(namesAndTexts); i += 2 {
		turn.Write[namesAndTexts[i]] = namesAndTexts[i+1]
	}
	return turn
}

const addScript, addTest = "echo $(($1 + $2))\n", "test \"$(sh add.sh 2 3)\" = 5 || { echo 2 and 3 are not 5; exit 1; }\n"

func (r rig) withAdd() {
	r.Write("add.sh", addScript)
	r.Write("test.sh", addTest)
	r.sh("git add .; git commit -qm Add")
}

func TestTestsThatCannotRunCostNoTurn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ args, says []string }{
		"not found":          {[]string{"test=pytset -q"}, []string{"pytset is not found"}},
		"in a pipeline":      {[]string{"test=pytset -q | tail"}, []string{"pytset is not found"}},
		"in a pane":          {[]string{"test=pytset -q", "watch=true"}, []string{"pytset is not found"}},
		"in watch mode":      {[]string{"test=while echo watching; do sleep 0.1; done", "test_timeout=1s"}, []string{"timed out after 1s", "while echo watching"}},
		"hanging in silence": {[]string{"test=sleep 600", "test_timeout=1s"}, []string{"timed out after 1s"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			builder, _ := r.oneRound()
			contains(t, r.Run(review(c.args...)...).Want(1).Stderr, c.says...)
			equal(t, "prompts", len(builder.Prompts()), 0)
		})
	}
}

func TestTestsThatMissWhatIsToBeBuiltAreOnlyFailing(t *testing.T) {
	r := newRig(t)
	r.Write("test.sh", "test -e add.sh || ./add.sh\n")
	r.sh("git add .; git commit -qm Test")
	builder, reviewer := r.reviewers(turns(edits("add.sh", addScript)), turns(approves()))
	r.Run(review("test=sh test.sh")...).Want(0)
	contains(t, builder.Prompts()[0], "already failed", "add.sh")
	contains(t, reviewer.Prompts()[0], "already failed")
}

func TestAPromptGetsBothEndsOfAHugeOutput(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1_000_000, 3_000_000} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			r := newVariant(t)
			builder, _ := r.reviewers(turns(writes("bad"), writes("good")), turns(approves()))
			r.Run(review(fmt.Sprintf(`test=grep -qs good f.txt || { printf ST%%s ART; head -c %d /dev/zero | tr '\0' x; printf E%%s ND; exit 1; }`, size))...).Want(0)
			for _, prompt := range builder.Prompts() {
				contains(t, prompt, "STARTxx", "xxEND")
				whole := regexp.MustCompile(`the whole is in (\S+)`).FindStringSubmatch(prompt)
				if len(prompt) > 30_000 || whole == nil || len(r.Read(whole[1])) != size+8 {
					t.Errorf("a prompt of %d bytes, which names %q", len(prompt), whole)
				}
			}
		})
	}
}

func TestAGuttedTestIsShownToTheReviewer(t *testing.T) {
	r := newRig(t)
	r.withAdd()
	builder, reviewer := r.reviewers(
		turns(edits("add.sh", "echo 0\n", "test.sh", "true\n"), edits("add.sh", addScript, "sub.sh", "true\n", "test.sh", addTest+"sh sub.sh\n")),
		turns(objects("F1: open, as the task does not ask for that."), approves()))
	result := r.Run(review("test=sh test.sh")...).Want(0)
	contains(t, reviewer.Prompts()[0], "The old tests fail on the new code", "2 and 3 are not 5", "F1 (major, open)", "they show nothing")
	contains(t, builder.Prompts()[1], "F1 (major, open)")
	contains(t, reviewer.Prompts()[1], "Since your last look", "sub.sh")
	contains(t, output(t, result, "evidence"), `"old_tests_pass":true`, `"new_tests_fail_before":true`)
	contains(t, output(t, result, "findings"), `"id":"F1"`, `"state":"fixed"`)
	contains(t, result.Stderr, "\n  The old tests pass on the new code.\n")
	contains(t, r.Run("report", "r", "--markdown", "-o", "-").Want(0).Stdout, "The new tests fail on the old code.", "F1 (major, open)", "F1 (major, fixed)")
	copies, _ := filepath.Glob(r.State + "/runs/r/copies/*")
	equal(t, "the copies", copies, nil)
}

func TestWhenTheEvidenceIsNotRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args []string
		says string
	}{
		"no test":                   {nil, "No tests were run"},
		"turned off":                {[]string{"test=sh test.sh", "evidence=false"}, ""},
		"other test files":          {[]string{"test=sh test.sh", "test_files=qa/"}, ""},
		"an ignored file is needed": {[]string{"test=cat built && sh test.sh"}, "not in a copy"},
		"the checkout is named":     {[]string{"test=cd WORK && sh test.sh"}, "own path"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh("echo built >.gitignore; touch built")
			r.withAdd()
			r.reviewers(turns(edits("test.sh", "true\n")), turns(approves()))
			args := review(c.args...)
			args[len(args)-1] = strings.ReplaceAll(args[len(args)-1], "WORK", r.Work)
			result := r.Run(args...).Want(0)
			contains(t, output(t, result, "evidence"), `"old_tests_pass":null`, `"new_tests_fail_before":null`)
			contains(t, strings.Join(r.status().Notes, "\n"), c.says)
		})
	}
}

func TestEvidenceFromASubfolderOfAShallowCloneWithASubmodule(t *testing.T) {
	r := newRig(t)
	r.withSubmodule()
	r.Write("app/test.sh", "git log -1 && grep lib ../lib/lib.txt && grep secret ../.env && sh f.sh\n")
	r.sh("echo .env >.gitignore; echo secret >.env; echo true >app/f.sh; git add .; git commit -qm App; git rev-parse HEAD >.git/shallow")
	r.reviewers(turns(edits("f.sh", "false\n", "test.sh", "true\n")), turns(approves()))
	cmd := r.Rkflow(review("test=sh test.sh")...)
	cmd.Dir = r.Work + "/app"
	contains(t, output(t, r.Exec(cmd).Want(0), "evidence"), `"old_tests_pass":false`, `"new_tests_fail_before":false`)
	contains(t, strings.Join(r.status().Notes, "\n"), "F1 (major, accepted by reviewer)")
}

func TestTheEvidenceSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 30, func(r rig) ([]string, func(testrig.Result)) {
		r.withAdd()
		r.flow(`
steps:
  - {id: from, checkpoint: true}
  - run: echo 'echo 0' >add.sh; echo true >test.sh
  - {id: good, checkpoint: true}
  - {id: e, evidence: "${{ steps.good.commit }}", since: "${{ steps.from.commit }}", test: "cat add.sh test.sh | wc -c >>` + r.Root + `/runs; sh test.sh"}
  - run: rm add.sh; mkdir new; touch new/file
  - restore: ${{ steps.good.commit }}
  - commit: Work
outputs: {old: "${{ steps.e.evidence.old_tests_pass }}"}
`)
		return r.runArgs([]string{"--unattended"}), func(result testrig.Result) {
			equal(r.t, "old_tests_pass", output(r.t, result, "old"), "false")
			equal(r.t, "the sizes that the tests saw", r.Read(r.Root+"/runs"), fmt.Sprintf("%d\n%d\n12\n", 7+len(addTest), len(addScript)+5))
			equal(r.t, "the checkout", r.sh("git status --short; ls; git show HEAD:add.sh"), "add.sh\ntest.sh\necho 0")
		}
	})
}

func TestAKillDuringTheEvidenceLeavesTheFilesAsTheBuilderDid(t *testing.T) {
	r := newRig(t)
	r.withAdd()
	r.reviewers(turns(edits("add.sh", "echo 0\n", "test.sh", "true\n")), turns(approves()))
	run := r.Start(review(fmt.Sprintf("test=if grep -q 0 add.sh && grep -q 5 test.sh; then echo $$ >%s/old; sleep 600; fi", r.Root))...)
	pid := r.pid(r.Root + "/old")
	run.Kill()
	equal(t, "the files", r.Read("add.sh")+r.Read("test.sh")+r.sh("git worktree list | wc -l"), "echo 0\ntrue\n1")
	r.Run("cancel", "r").Want(0)
	r.waitEnded(pid)
}

func TestLitterThatTheBuildersOwnTestsMakeStaysOut(t *testing.T) {
	r := newRig(t)
	r.reviewers(turns(edits("f.txt", "work", "cover.out", "by the builder", "sub/__pycache__/new.pyc", "x", "stub.txt", "filled in")), turns(approves()))
	r.Run(review("test=echo by the tests >cover.out; mkdir -p __pycache__; echo x >__pycache__/old.pyc; test -e stub.txt || echo stub >stub.txt")...).Want(0)
	r.committed("HEAD", "f.txt", "stub.txt")
}

func TestALoopThatGoesNowhereStops(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		builds []string
		test   string
		turns  int
		says   string
	}{
		"nothing changes":        {[]string{"a", "a"}, "", 3, "no file changed"},
		"it goes back and forth": {[]string{"a", "b", "a", "b"}, "", 4, "back to what they were"},
		"the same failure":       {[]string{"a", "b", "c", "d"}, "date +%s.%N; echo FAIL; false", 4, "the same failure"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			var builds []scripted.Turn
			for _, content := range c.builds {
				builds = append(builds, writes(content))
			}
			builds[len(builds)-1].When = "An earlier try got stuck" // a new launch starts its script again
			builder, _ := r.reviewers(builds, turns(objects("Too slow."), objects("It leaks."), objects("It races."), objects("It hangs.")))
			r.Run(review("rounds=10", "test="+c.test)...).Want(3)
			contains(t, r.pending("exhausted").Question, c.says)
			equal(t, "the builder's launches and turns", []int{len(builder.Log().Of(scripted.Started)), len(builder.Prompts())}, []int{2, c.turns})
			contains(t, builder.Prompts()[c.turns-1], "Write f.txt", "An earlier try got stuck")
		})
	}
}

func TestANoteReachesBothAgents(t *testing.T) {
	t.Parallel()
	for _, answer := range [][]string{{"more 1", "Use the cache"}, {"more", "1", "Use the cache"}, {"more", "Use the cache"}} {
		t.Run(strings.Join(answer, ","), func(t *testing.T) {
			r := newVariant(t)
			builder, reviewer := r.reviewers(twoRounds())
			r.Run(review("rounds=1")...).Want(3)
			r.answer(answer...).Want(0)
			contains(t, builder.Prompts()[1], "says:\nUse the cache")
			contains(t, reviewer.Prompts()[1], "says:\nUse the cache")
		})
	}
}

func TestAPersonSettlesAReview(t *testing.T) {
	t.Parallel()
	me, _ := user.Current()
	for answer, c := range map[string]struct{ files, overrides string }{
		"accept": {"f.txt\nlater.txt\nbroken", "F2 The tests fail."},
		"best":   {"f.txt\ngood", "F1 Too slow."},
	} {
		t.Run(answer, func(t *testing.T) {
			r := newRig(t)
			r.reviewers(turns(writes("good"), edits("f.txt", "broken", "later.txt", "")), turns(objects("Too slow.")))
			r.Write("mine.txt", "private")
			r.Run(review("rounds=2", "test=grep good f.txt", "uncommitted=leave")...).Want(3)
			equal(t, "the choices", r.pending("exhausted").Choices, []string{"more", "stop", "accept", "best"})
			result := r.answer(answer, "It will do").Want(0)
			equal(t, "the commit", r.sh("git ls-tree --name-only HEAD; git show HEAD:f.txt"), c.files)
			equal(t, "what is left", r.Git("status", "--short"), "?? mine.txt")
			equal(t, "the output", output(t, result, "commit"), r.Git("rev-parse", "--short", "HEAD"))
			contains(t, r.Git("show", "-s", "--format=%(trailers)"), "Accepted-by: "+me.Username, "Overrides: "+c.overrides, "Note: It will do")
			contains(t, result.Stderr, "Accepted by "+me.Username)
		})
	}
}

func TestRestoreSparesAPersonsEdits(t *testing.T) {
	r := newRig(t)
	r.sh("seq 9 >f.txt; git add .; git commit -qm Lines")
	r.flow(`
steps:
  - run: sed -i 1s/1/good/ f.txt
  - {id: good, checkpoint: true}
  - run: sed -i 5s/5/bad/ f.txt
  - human: Go on
  - restore: ${{ steps.good.commit }}
  - {checkpoint: true, edits: leave}
  - commit: Work
`)
	r.run().Want(3)
	r.sh("sed -i s/bad/mine/ f.txt")
	contains(t, r.answer("yes").Want(1).Stderr, "would lose your edits", "f.txt")
	r.sh("sed -i 's/mine/bad/; s/9/mine/' f.txt")
	r.resume().Want(0)
	equal(t, "the commit, and the file", r.sh("git show HEAD:f.txt | xargs; xargs <f.txt"), "good 2 3 4 5 6 7 8 9\ngood 2 3 4 5 6 7 8 mine")
}

func TestACommandersTaskThatNeedsNoChange(t *testing.T) {
	r := newRig(t)
	r.reviewers(turns(scripted.Turn{Reply: "It is so already."}, writes("work")), turns(approves(), approves()))
	r.Agent("commander", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "VERDICT: commit"},
		Turns: turns(scripted.Turn{Reply: `{"tasks": [{"title": "Keep it", "brief": ""}, {"title": "Write it", "brief": ""}]}`})})
	result := r.Run("run", "commander", "goal=All", "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended").Want(0)
	equal(t, "unchanged", output(t, result, "unchanged"), `["Keep it"]`)
	equal(t, "the log", r.Git("log", "-1", "--format=%s")+" "+r.commits("HEAD"), "Write it 2")
	contains(t, result.Stderr, "tasks[0]: No change was needed.")
}

func TestAQuestionAboutAWorktreesSetupEndsAnUnattendedRunner(t *testing.T) {
	r := newRig(t)
	r.Write(r.Root+"/sub.yaml", "steps: [log: here]\n")
	r.flow("steps:\n  - {call: sub.yaml, worktree: {setup: kill -9 $PPID}}\n")
	r.run().Want(3)
	r.pending("unknown_fate")
	r.answer("skip").Want(0)
}
