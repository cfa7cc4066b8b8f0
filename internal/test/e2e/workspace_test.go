package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// These tests hold the promise that what is committed is what was tested and reviewed.

func writes(content string) scripted.Turn {
	return scripted.Turn{Write: map[string]string{"f.txt": content}}
}

func approves() scripted.Turn { return scripted.Turn{Reply: "VERDICT: approve"} }

func turns(list ...scripted.Turn) []scripted.Turn { return list }

// held makes a turn last until a gate opens.
func held(turn scripted.Turn, gate testrig.Gate) scripted.Turn {
	turn.Wait = gate.Pause()
	return turn
}

// oneRound sets up a builder that writes f.txt, and a reviewer that approves.
func (r rig) oneRound() (builder, reviewer *testrig.Agent) {
	return r.reviewers(turns(writes("work\n")), turns(approves()))
}

func review(more ...string) []string {
	return append([]string{"run", "review", "task=Write f.txt", "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended"}, more...)
}

func (r rig) sh(script string) string {
	r.t.Helper()
	return strings.TrimSuffix(r.Exec(r.Command("sh", "-ec", script)).Want(0).Stdout, "\n")
}

func (r rig) hook(name, script string) { r.Write(".git/hooks/"+name, "#!/bin/sh\n"+script+"\n") }

// committed checks the files that a commit has changed.
func (r rig) committed(revision string, files ...string) {
	r.t.Helper()
	equal(r.t, "the files of "+revision, strings.FieldsFunc(r.Git("show", "-z", "--name-only", "--format=", revision), func(r rune) bool { return r == 0 }), files)
}

func (r rig) commits(revision string) string { return r.Git("rev-list", "--count", revision) }

// checkout describes all of the user's checkout that a run in a worktree must leave alone.
func (r rig) checkout() string {
	return r.sh("git symbolic-ref HEAD; git rev-parse HEAD; cksum .git/index; git --no-optional-locks status --porcelain -uall --ignored; git diff-files -p")
}

// withSubmodule adds the submodule lib, which has the file lib.txt.
func (r rig) withSubmodule() {
	r.sh(`git init -q ../lib; echo lib >../lib/lib.txt; git -C ../lib add .; git -C ../lib commit -qm Lib
		git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm Submodule`)
}

func TestOneWritingRunForEachCheckout(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("build")
	builder, _ := r.reviewers(turns(held(writes("work\n"), gate)), turns(approves()))
	first := r.Start(review()...)
	builder.WaitFor(scripted.Prompted, 1)
	second := review("--id", "second")
	contains(t, r.Run(second...).Want(1).Stderr, "the run r is at work", "--worktree")
	equal(t, "the second run was stored", r.Exists(r.State+"/runs/second"), false)

	first.Kill()
	contains(t, r.Run(second...).Want(1).Stderr, "rkflow resume r", "rkflow cancel r")
	elsewhere := r.Rkflow(second...)
	elsewhere.Env = append(elsewhere.Env, "RKFLOW_HOME="+r.Root+"/other")
	contains(t, r.Exec(elsewhere).Want(1).Stderr, "RKFLOW_HOME=", "cancel r")

	gate.Open()
	r.Run("cancel", "r").Want(0)
	equal(t, "the work that status names", r.Git("show", r.status().Work[0].Commit+":f.txt"), "work")
	r.Run(second...).Want(3) // it asks about the first run's file
}

func TestTwoReviewsThatStartTogether(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("build")
	r.reviewers(turns(held(writes("work\n"), gate)), turns(approves()))
	one, two := r.Start(review()...), r.Start(review("--id", "other")...)
	r.Wait("one to be refused", func() bool { return !one.Running() || !two.Running() })
	gate.Open()
	equal(t, "the sum of the exit codes", one.Wait().Code+two.Wait().Code, 1)
	equal(t, "commits", r.commits("HEAD"), "2")
}

func TestARunThatFailedWithNoWorkHoldsNoCheckout(t *testing.T) {
	r := newRig(t)
	r.oneRound()
	r.Write("mine.txt", "private")
	r.Run(review()...).Want(3)
	r.answer("stop").Want(1)
	r.Run(review("--id", "second", "uncommitted=leave")...).Want(0)
	r.committed("HEAD", "f.txt")
}

func TestACheckoutInTheMiddleOfSomethingIsRefused(t *testing.T) {
	t.Parallel()
	for operation, script := range map[string]string{
		"rebase":      "GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -q -i HEAD~",
		"merge":       "! git merge side",
		"cherry-pick": "! git cherry-pick side",
		"revert":      "git revert -n HEAD",
		"am":          "! git format-patch -1 --stdout side | git am",
		"bisect":      "git bisect start",
	} {
		t.Run(operation, func(t *testing.T) {
			r := newRig(t)
			builder, _ := r.oneRound()
			r.sh("git switch -qc side; echo side >a; git add a; git commit -qm Side; git switch -q main; echo main >a; git add a; git commit -qm Main; " + script)
			contains(t, r.Run(review()...).Want(1).Stderr, "middle of a git "+operation+":")
			equal(t, "launches", len(builder.Log()), 0)
		})
	}
}

// duringReview starts a review, and runs a script during the reviewer's turn.
func (r rig) duringReview(script string, more ...string) testrig.Result {
	gate := r.Gate("review")
	_, reviewer := r.reviewers(turns(writes("work\n")), turns(held(approves(), gate)))
	run := r.Start(review(more...)...)
	reviewer.WaitFor(scripted.Prompted, 1)
	r.sh(script)
	gate.Open()
	return run.Wait()
}

func TestABranchThatHasMovedGetsAQuestion(t *testing.T) {
	r := newRig(t)
	r.duringReview("git switch -qc mine").Want(3)
	contains(t, r.pending("question").Question, "main", "mine")
	equal(t, "commits", r.commits("mine"), "1")
	r.Git("switch", "-q", "main")
	r.resume().Want(0)
	equal(t, "commits on each", r.commits("main")+r.commits("mine"), "21")
}

func TestWorkFollowsAPersonsCommitAndIsTestedAgain(t *testing.T) {
	r := newRig(t)
	r.duringReview("echo x >theirs; git add theirs; git commit -qm Theirs", "test=echo ran >>../tests").Want(3)
	contains(t, r.pending("question").Question, "read-only")
	r.answer("continue").Want(3)
	contains(t, r.pending("question").Question, "HEAD has moved")
	r.answer("continue").Want(0)
	r.committed("HEAD", "f.txt")
	r.committed("HEAD~", "theirs")
	equal(t, "the tests' runs", r.Read(r.Root+"/tests"), "ran\nran\nran\n")
	equal(t, "the status", r.Git("status", "--short"), "")
}

func TestLitterStaysOut(t *testing.T) {
	r := newRig(t)
	_, reviewer := r.oneRound()
	result := r.Run(review("test=touch cover.out f.txt; mkdir -p out; date >out/log")...).Want(0)
	r.committed("HEAD", "f.txt")
	contains(t, result.Stderr, "not in the commit", "cover.out")
	equal(t, "the reviewer was shown litter", strings.Contains(reviewer.Prompts()[0], "cover.out"), false)
	equal(t, "the status", r.Git("status", "--short"), "?? cover.out\n?? out/")
}

func TestAPersonsEditWhileTheRunWaits(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string][]string{"leave": {"f.txt"}, "include": {"f.txt", "mine.txt"}} {
		t.Run(answer, func(t *testing.T) {
			r := newRig(t)
			r.reviewers(turns(writes("one"), writes("two")), turns(scripted.Turn{Reply: "VERDICT: changes"}, approves()))
			r.Run(review("rounds=1")...).Want(3)
			r.Write("mine.txt", "private")
			r.answer("more").Want(3)
			contains(t, r.pending("question").Question, "A mine.txt")
			r.answer(answer).Want(0)
			r.committed("HEAD", want...)
			equal(t, "their file", r.Read("mine.txt"), "private")
		})
	}
}

func TestAPersonsEditAfterATurnThatEndedWithNoRunner(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("build")
	builder, _ := r.reviewers(turns(held(writes("work\n"), gate)), turns(approves()))
	run := r.Start(review()...)
	r.Wait("the work", func() bool { return r.Exists("f.txt") && r.Read("f.txt") != "" })
	run.Kill()
	contains(t, r.Run("diff", "r").Want(0).Stdout, "+work")
	gate.Open()
	builder.WaitFor(scripted.Ended, 1)
	r.sh("echo private >mine.txt; touch -d '+1 minute' mine.txt")
	r.resume().Want(3)
	contains(t, r.pending("question").Question, "A mine.txt")
}

func TestAPersonsHalfOfAFileStaysOut(t *testing.T) {
	r := newRig(t)
	const middle = "2\n3\n4\n5\n6\n"
	r.Write("f.txt", "1\n"+middle+"7\n")
	r.sh("git add .; git commit -qm File; sed -i s/^1/mine/ f.txt; echo staged >other; git add .")
	r.reviewers(turns(writes("mine\n"+middle+"work\n")), turns(approves()))
	r.hook("pre-commit", "git add -A")
	r.Run(review()...).Want(3)
	r.answer("leave").Want(0)
	r.committed("HEAD", "f.txt")
	equal(t, "the committed file", r.Git("show", "HEAD:f.txt"), "1\n"+middle+"work")
	equal(t, "the staged file", r.Git("show", ":f.txt"), "mine\n"+middle+"work")
	equal(t, "the status", r.Git("status", "--short"), "M  f.txt\nA  other")
}

func TestASubmodulesEditIsNamed(t *testing.T) {
	r := newRig(t)
	r.withSubmodule()
	r.reviewers(turns(scripted.Turn{Write: map[string]string{"f.txt": "work", "lib/lib.txt": "edited"}}), turns(approves()))
	r.Run(review()...).Want(3)
	contains(t, r.pending("question").Question, "lib: a submodule")
	equal(t, "commits", r.commits("HEAD"), "2")

	r.sh("git -C lib commit -qam Edit")
	r.resume().Want(3)
	contains(t, r.pending("question").Question, "lib: a submodule that has moved")
	r.answer("include").Want(0)
	r.committed("HEAD", "f.txt", "lib")
}

func TestSecretsAndVeryLargeFilesNeedLeave(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string][]string{"leave": {".env.example"}, "include": {".env", ".env.example", "big"}} {
		t.Run(answer, func(t *testing.T) {
			r := newRig(t)
			r.flow("steps:\n  - run: touch .env .env.example; head -c 11000000 /dev/zero >big\n  - commit: Work\n")
			r.run().Want(3)
			contains(t, r.pending("question").Question, ".env: a new file that is named like a secret", "big: a very large")
			r.answer(answer).Want(0)
			r.committed("HEAD", want...)
		})
	}
}

func TestABuilderThatCommitsByItself(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("build")
	builder, reviewer := r.reviewers(turns(held(scripted.Turn{}, gate)), turns(approves()))
	run := r.Start(review()...)
	builder.WaitFor(scripted.Prompted, 1)
	r.sh("echo work >f.txt; git add -A; git commit -qm Mine")
	gate.Open()
	equal(t, "the commit", output(t, run.Wait().Want(0), "commit"), r.Git("rev-parse", "--short", "HEAD"))
	equal(t, "commits", r.commits("HEAD"), "2")
	contains(t, reviewer.Prompts()[0], "f.txt")
}

func TestAnIndexLockIsWaitedOut(t *testing.T) {
	r := newRig(t)
	r.oneRound()
	r.Write(".git/index.lock", "theirs")
	run := r.Start(review()...)
	r.waitWhy("index.lock")
	equal(t, "the lock", r.Read(".git/index.lock"), "theirs")
	r.hook("commit-msg", "touch .git/index.lock") // and again, between the commit and the index
	r.sh("rm .git/index.lock")
	r.Wait("the commit", func() bool { return r.commits("HEAD") == "2" })
	r.waitWhy("index.lock")
	r.sh("rm .git/index.lock")
	run.Wait().Want(0)
	equal(t, "the status", r.Git("status", "--short"), "")
}

func TestAHookThatRewritesFiles(t *testing.T) {
	t.Parallel()
	const trim = "grep -q ' $' f.txt || exit 0; sed -i 's/ *$//' f.txt"
	for name, hook := range map[string]string{"and fails": trim + "; exit 1", "and stages": trim + "; git add f.txt", "and passes": trim} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			builder, _ := r.reviewers(turns(writes("work  \n")), turns(approves()))
			r.hook("pre-commit", hook)
			r.hook("commit-msg", `echo Hooked: once >>"$1"`)
			r.hook("post-commit", "echo ran >>../posts")
			r.Run(review("test=cat f.txt >>../tests")...).Want(0)
			equal(t, "what was tested", r.Read(r.Root+"/tests"), "work  \nwork\n")
			equal(t, "the commit", r.Git("show", "-s", "--format=%B")+r.Git("show", "HEAD:f.txt"), "Write f.txt\nHooked: once\nwork")
			equal(t, "prompts, posts and status", fmt.Sprint(len(builder.Prompts()), r.Read(r.Root+"/posts"), r.Git("status", "--short")), "1ran\n")
		})
	}
}

func TestARejectionGoesToTheBuilder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ hook, script, test, told string }{
		"of the files":   {"pre-commit", "! grep -q TODO f.txt || { echo No TODO, please; exit 1; }", "true", "No TODO, please"},
		"of the message": {"commit-msg", `grep -q ^feat: "$1" || { echo Say feat; exit 1; }`, "true", "Say feat"},
		"by the tests":   {"pre-commit", "sed -i s/TODO/broken/ f.txt; git add f.txt", "! grep broken f.txt", "broken"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			fix := writes("done\n")
			fix.Reply = "Mended.\n\n**Subject:** `feat: write f`"
			builder, reviewer := r.reviewers(turns(writes("TODO\n"), fix), turns(approves(), approves()))
			r.hook(c.hook, c.script)
			r.Run(review("test=" + c.test)...).Want(0)
			contains(t, builder.Prompts()[1], c.told)
			equal(t, "reviews", len(reviewer.Prompts()), 2)
			equal(t, "the commit", r.commits("HEAD")+r.Git("show", "-s", "--format=%B")+r.Git("show", "HEAD:f.txt"), "2feat: write f\n\nWrite f.txt\ndone")
		})
	}
}

func TestSigningAppliesAndItsFailureIsNoFinding(t *testing.T) {
	r := newRig(t)
	builder, _ := r.oneRound()
	r.sh("git config commit.gpgSign true; git config gpg.format ssh; git config user.signingKey " + r.Root + "/key")
	r.Run(review("message=#1: as given")...).Want(1)
	r.sh("ssh-keygen -q -t ed25519 -N '' -f ../key")
	r.resume().Want(0)
	contains(t, r.Git("cat-file", "commit", "HEAD"), "BEGIN SSH SIGNATURE", "\n\n#1: as given")
	equal(t, "prompts", len(builder.Prompts()), 1)
}

func TestALongTaskMovesToTheBody(t *testing.T) {
	r := newRig(t)
	r.oneRound()
	task := "## Background\n\n" + strings.Repeat("Many words go here, ", 20)
	r.Run("run", "review", "task="+task, "--agent", "reviewer=claude").Want(0)
	equal(t, "the subject", r.Git("show", "-s", "--format=%s"), "Many words go here, Many words go here, Many words go here, Many...")
	contains(t, r.Git("show", "-s", "--format=%b"), strings.TrimSpace(task))
}

func TestCheckoutsOfEveryKind(t *testing.T) {
	t.Parallel()
	const odd = "-a \"b\"\n\\é\xff*"
	kinds := map[string]struct {
		prepare, dir, work string
		want               []string
	}{
		"unborn":   {"git switch -q --orphan new", ".", "echo x >f", []string{"f"}},
		"detached": {"git switch -q --detach", ".", "echo x >f", []string{"f"}},
		"sha256":   {"rm -rf .git; git init -q --object-format=sha256", ".", "echo x >f", []string{"f"}},
		"monorepo": {"mkdir -p a/b", "a/b", "echo x >f; echo y >../../top", []string{"a/b/f", "top"}},
		"linked":   {"git worktree add -q ../linked", "../linked", "echo x >f", []string{"f"}},
		"sparse":   {"mkdir in out; touch in/a out/b; git add .; git commit -qm Two; git sparse-checkout set --sparse-index in", ".", "echo x >in/a", []string{"in/a"}},
		"split":    {"touch a; git add a; git commit -qm A; git config core.splitIndex true; git update-index --split-index", ".", "echo x >a", []string{"a"}},
		"crlf":     {"git config core.autocrlf true", ".", `printf 'x\r\n' >f`, []string{"f"}},
		"odd":      {"true", ".", `echo x >"$ODD"; ln -s nowhere link`, []string{odd, "link"}},
		"swapped":  {"mkdir d; touch a d/b; git add .; git commit -qm Two", ".", "rm -r a d; mkdir a; touch a/x; ln -s a d", []string{"a", "a/x", "d", "d/b"}},
		"lfs":      {"git lfs install --local; git lfs track '*.bin'; git add .; git commit -qm LFS", ".", "head -c 11000000 /dev/zero >a.bin", []string{"a.bin"}},
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		c := kinds[name]
		t.Run(name, func(t *testing.T) {
			r := newVariant(t)
			if name == "lfs" && r.Exec(r.Command("git", "lfs", "version")).Code != 0 {
				t.Skip("git-lfs is not installed")
			}
			r.Setenv("ODD", odd)
			r.sh(c.prepare)
			r.Work = r.Path(c.dir)
			r.Git("config", "diff.renames", "false")
			r.flow(fmt.Sprintf("steps:\n  - run: %q\n  - {run: touch litter, litter: true}\n  - {id: c, checkpoint: true}\n  - commit: Work\noutputs: {n: '${{ len(steps.c.files) }}'}\n", c.work))
			equal(t, "the checkpoint's files", output(t, r.run().Want(0), "n"), fmt.Sprint(len(c.want)))
			r.committed("HEAD", c.want...)
			equal(t, "the status", r.Git("status", "--short"), "?? litter")
			if name == "lfs" {
				contains(t, r.Git("show", "HEAD:a.bin"), "oid sha256:")
			}
			r.Git("fsck", "--strict")
		})
	}
}

func TestDiffAndTheReportShowTheWork(t *testing.T) {
	r := newRig(t)
	r.reviewers(twoRounds())
	r.Write("mine.txt", "private")
	r.Run(review("uncommitted=leave", "test=touch cover.out")...).Want(0)
	diff := func(args ...string) string {
		cmd := r.Rkflow(append([]string{"diff", "r"}, args...)...)
		cmd.Dir = "/"
		return r.Exec(cmd).Want(0).Stdout
	}
	r.Git("gc", "-q", "--prune=now")
	equal(t, "the whole", diff(), r.Git("diff", "HEAD~", "HEAD")+"\n")
	contains(t, diff("--round", "2"), "-one", "+two")
	contains(t, diff("1", "--stat"), "new.txt | 1 +")
	contains(t, r.Run("diff", "r", "3").Want(1).Stderr, "no round 3")
	opening, _, _ := strings.Cut(r.Run("report", "r", "-o", "-").Want(0).Stdout, "<h2>Timeline")
	contains(t, opening, "Write f.txt</pre>", "The whole change", "&#43;two")

	contains(t, r.Git("for-each-ref"), "refs/rkflow/r/")
	r.Run("rm", "r").Want(0)
	equal(t, "refs left", r.Git("for-each-ref", "refs/rkflow"), "")
	equal(t, "their file", r.Exists("mine.txt"), true)
}

func TestAKilledGitIsNoAnswer(t *testing.T) {
	r := newRig(t)
	// Each call dies of a hang-up the first time.
	r.standIn("git", `case $* in --no-optional-locks*) mkdir `+r.Tmp+`/$(echo "$*" | cksum | tr -d ' ') 2>/dev/null && kill -HUP $$ ;; esac`)
	r.oneRound()
	r.Run(review("--worktree=work")...).Want(0)
	r.committed("work", "f.txt")
	equal(t, "worktrees left", strings.Count(r.Git("worktree", "list"), "\n"), 0)
}

func TestAStopLeavesTheUsersIndexUnlocked(t *testing.T) {
	r := newRig(t)
	// git takes its lock an instant before it arranges to remove that at a signal.
	r.standIn("git", `[ "$1" != update-index ] || { : >.git/index.lock; kill -TERM $$; rm .git/index.lock; : >../signalled; }`)
	r.oneRound()
	r.Run(review()...).Want(0)
	r.committed("HEAD", "f.txt")
	equal(t, "the signal was sent", r.Exists("../signalled"), true)
}

func TestAPersonsFileWhileTheBuilderCouldNotWork(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before its prompt", "after a reboot"} {
		t.Run(when, func(t *testing.T) {
			r := newRig(t)
			gate := r.Gate("builder")
			builder, _ := r.oneRound()
			script := scripted.Script{Report: scripted.Claude, Start: gate.Pause(), Default: writes("work")}
			if when == "after a reboot" {
				script.Start, script.Default = scripted.Pause{}, held(scripted.Turn{}, gate)
			}
			r.Agent("builder", script)
			run := r.Start(review()...)
			if builder.WaitFor(scripted.Started, 1); when == "after a reboot" {
				builder.WaitFor(scripted.Prompted, 1)
			}
			if run.Kill(); when == "after a reboot" {
				r.killServer("rkflow-r")
			}
			r.sh("echo private >mine.txt; touch -d '+1 minute' mine.txt")
			gate.Open()
			if r.resume().Want(3); when == "after a reboot" {
				r.answer("rerun").Want(3)
			}
			contains(t, r.pending("question").Question, "A mine.txt")
		})
	}
}

func TestWhatIsNeverCommittedOrDroppedInSilence(t *testing.T) {
	t.Parallel()
	const tenLines = "seq 10 >a; git add .; git commit -qm A; "
	for name, c := range map[string]struct {
		prepare, hook, script, steps string
		code                         int
		said                         string
	}{
		"a file that is no longer ignored": {
			prepare: "echo private >.gitignore; git add .; git commit -qm Ignore; mkdir private; echo x >private/notes; sleep 0.02",
			steps:   "[run: echo build >.gitignore, commit: Work]", code: 3, said: "A private/notes",
		},
		"litter that a step edits and the tests format": {
			steps: "[{run: echo old >gold, litter: true}, run: echo 'new ' >gold, {run: sed -i 's/ $//' gold, litter: true}, commit: Work, run: 'git show HEAD:gold | grep -x new']",
		},
		"a merge that the flow resolves itself": {
			prepare: "git switch -qc side; echo side >a; git add a; git commit -qm Side; git switch -q main; echo main >a; git add a; git commit -qm Main",
			steps:   "[{run: git merge side, check: false}, {ask: a, prompt: x}, run: git commit -qam Merged, run: echo x >f, commit: Work]",
		},
		"a hook's edit beside a person's": {
			prepare: tenLines + "sed -i '1s/$/ mine /' a", hook: "pre-commit", script: "sed -i 's/ *$//' a; git add a",
			steps: "[{checkpoint: true, edits: leave}, run: echo 'work ' >>a, commit: Work]", code: 3, said: "cannot be told apart",
		},
		"a hook that amends": {
			prepare: tenLines + "echo mine >>a", hook: "post-commit", script: `[ -n "$AGAIN" ] || AGAIN=1 git commit -qa --amend --no-edit`,
			steps: "[{checkpoint: true, edits: leave}, run: echo x >f, commit: Work]", code: 1, said: "were to stay out",
		},
		"a hook that adds a commit": {
			prepare: tenLines + "true", hook: "post-commit", script: `[ -n "$AGAIN" ] || { echo 11 >>a; AGAIN=1 git commit -qam Bump; }`,
			steps: `[run: echo x >f, commit: Work, run: 'test -z "$(git status --short)"']`,
		},
		"a hook that wants short lines": {
			hook: "commit-msg", script: `! grep -q '.\{100\}' "$1"`,
			steps: "[run: echo x >f, commit: " + strings.Repeat("word ", 40) + "]",
		},
		"a file in a submodule that is not checked out": {
			prepare: "git init -q ../lib; git -C ../lib commit -q --allow-empty -m L; git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm S; git submodule -q deinit lib",
			steps:   "[run: touch f lib/x, commit: Work]", code: 3, said: "lib: a submodule that is not checked out",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sh(c.prepare)
			if c.hook != "" {
				r.hook(c.hook, c.script)
			}
			r.solo(scripted.Script{}, "steps: "+c.steps)
			contains(t, r.run().Want(c.code).Stderr, c.said)
		})
	}
}
