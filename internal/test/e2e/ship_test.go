package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func writesFor(when string, files ...string) scripted.Turn {
	turn := scripted.Turn{When: when, Write: map[string]string{}}
	for pair := range slices.Chunk(files, 2) {
		turn.Write[pair[0]] = pair[1]
	}
	return turn
}

// shipArgs gives the arguments of a run of flow, whose reviewers approve everything.
func (r rig) shipArgs(flow string, builder []scripted.Turn, more ...string) (args []string, b, v *testrig.Agent) {
	b, v = r.reviewers(builder, []scripted.Turn{{When: "Review a change", Reply: "VERDICT: approve"}})
	return append([]string{"run", flow, "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended"}, more...), b, v
}

// subjects lists those of the commits that a branch has beyond HEAD, sorted.
func (r rig) subjects(branch string) []string {
	return slices.Sorted(strings.SplitSeq(r.Git("log", "--format=%s", "HEAD.."+branch), "\n"))
}

func (r rig) branches() string { return r.Git("branch", "--format=%(refname:short)") }

func (r rig) tasks() (rows []string) {
	for _, task := range r.status().Tasks {
		rows = append(rows, task.State+": "+task.Title)
	}
	return rows
}

// meeting makes two tasks start from the same commit: each ends its first turn only once the other has begun.
func (r rig) meeting(one, other *scripted.Turn) {
	a, b := r.Root+"/"+one.When, r.Root+"/"+other.When
	one.Write[a], one.Wait.Until, other.Write[b], other.Wait.Until = "", b, "", a
}

func TestShipLandsWhatItCanAndAResumeLandsTheRest(t *testing.T) {
	r := newRig(t)
	r.Write("shared.txt", "old\n")
	r.Write("check.sh", "! grep -q '^[<=>]' shared.txt && { ! test -e x -a -e y || test -e both; } && { ! test -e six || test -e "+r.Root+"/mended; }")
	r.Git("add", ".")
	r.Git("commit", "-m", "Add the checks")
	r.hook("commit-msg", `printf "\nHooked: yes\n" >>"$1"`)
	r.Write("shared.txt", "mine\n")
	r.Write("notes.txt", "mine\n")
	left, right := writesFor("Say left", "shared.txt", "left\n"), writesFor("Say right", "shared.txt", "right\n")
	x, y := writesFor("Add x", "x", ""), writesFor("Add y", "y", "")
	r.meeting(&left, &right)
	r.meeting(&x, &y)
	args, builder, reviewer := r.shipArgs("ship", []scripted.Turn{
		writesFor("It conflicts with yours", "shared.txt", "left right\n"), writesFor("With it, the tests fail", "both", ""),
		left, right, x, y, writesFor("Add five", "five", ""), writesFor("Add six", "six", ""),
	}, "--file", "plan="+r.Write(r.Root+"/TODO.md", `Keep it small.

- [ ] Say left
- [ ] Say right
- [x] Done long ago
- [ ] Add x
- [ ] Add y
- [ ] Add five (after Say left)
- [ ] Add six
- [ ] Add seven
  Needs: Add six
`), "test=sh check.sh", "concurrency=4", "rounds=2")
	before := r.checkout()

	first := r.Run(args...).Want(1)
	contains(t, first.Stderr, "Tasks: 7.", "5. Add five (after 1)", "2 of 7 tasks are not on rkflow/r", "rkflow resume r")
	five := []string{"Add five", "Add x", "Add y", "Say left", "Say right"}
	equal(t, "the commits", r.subjects("rkflow/r"), five)
	equal(t, "the tasks", r.tasks(), []string{"done: Say left", "done: Say right", "done: Add x", "done: Add y", "done: Add five", "failed: Add six", "skipped: Add seven"})
	equal(t, "the branches", r.branches(), "main\nrkflow/r\nrkflow/r-add-six")
	equal(t, "the work that is set aside", r.Git("show", "--format=%s", "--name-only", "rkflow/r-add-six"), "WIP: Add six\n\nsix")
	equal(t, "the resolution", r.Git("show", "rkflow/r:shared.txt"), "left right")
	equal(t, "reviews, with one of each repair", len(reviewer.Prompts()), 7)
	contains(t, r.Git("log", "--format=%s", "HEAD.."+r.Git("rev-parse", "rkflow/r^{/Add five}")), "Say left")
	equal(t, "the diff", strings.TrimSpace(r.Run("diff", "r").Stdout), r.Git("diff", "HEAD", "rkflow/r"))
	contains(t, builder.Prompts()[0], "Keep it small.")
	contains(t, r.Run("status", "r").Stdout, "Add seven", `it needs "Add six"`)

	r.Write(r.Root+"/mended", "")
	prompts := len(builder.Prompts())
	equal(t, "the branch", output(t, r.resume().Want(0), "branch"), "rkflow/r")
	equal(t, "the commits", r.subjects("rkflow/r"), slices.Insert(five, 1, "Add six"))
	equal(t, "further prompts, for six and seven", len(builder.Prompts())-prompts, 2)
	equal(t, "the last task", r.status().Tasks[6].Outcome, "no change was needed")
	equal(t, "the checkout", r.checkout(), before)
	equal(t, "what is left", []string{r.branches(), fmt.Sprint(strings.Count(r.Git("worktree", "list"), "\n"), r.Servers())}, []string{"main\nrkflow/r", "0 []"})
	for _, commit := range strings.Fields(r.Git("rev-list", "HEAD..rkflow/r")) {
		r.Exec(r.Command("sh", "-c", `cd "$(mktemp -d)" && git -C "$0" archive $1 | tar -x && sh check.sh`, r.Path("."), commit)).Want(0)
		contains(t, r.Git("show", "-s", commit), "Hooked: yes")
	}
}

func TestShipLandsNoConflictMarker(t *testing.T) {
	r := newRig(t)
	r.Write(".gitattributes", "shared.txt -diff\n") // as a lockfile often has; git's own check then passes it over
	r.Git("add", ".")
	r.Git("commit", "-m", "Add attributes")
	left, right := writesFor("Say left", "shared.txt", "left\n"), writesFor("Say right", "shared.txt", "right\n")
	r.meeting(&left, &right)
	args, _, _ := r.shipArgs("ship", []scripted.Turn{left, right}, "tasks=Say left", "tasks=Say right", "rounds=2")
	contains(t, r.Run(args...).Want(1).Stderr, "conflict markers")
	equal(t, "commits", r.commits("rkflow/r"), "3")
	if got := r.Git("show", "rkflow/r:shared.txt"); got != "left" && got != "right" {
		t.Errorf("the branch has %q", got)
	}
}

func TestShipRunsTheSetupAfterAConflict(t *testing.T) {
	r := newRig(t)
	left, right := writesFor("Say left", "shared.txt", "left\n", "left.dep", ""), writesFor("Say right", "shared.txt", "right\n", "right.dep", "")
	r.meeting(&left, &right)
	args, _, _ := r.shipArgs("ship", []scripted.Turn{writesFor("It conflicts with yours", "shared.txt", "both\n"), left, right}, "tasks=Say left", "tasks=Say right", "rounds=2",
		"evidence=false", "setup=test ! -e left.dep -o ! -e right.dep || touch installed", "test=test ! -e left.dep -o ! -e right.dep -o -e installed")
	r.Run(args...).Want(0)
	equal(t, "the files", r.Git("diff", "--name-only", "HEAD", "rkflow/r"), "left.dep\nright.dep\nshared.txt")
}

func TestATaskWhoseWorktreeIsRemovedCanBeginAnew(t *testing.T) {
	r := newRig(t)
	args, builder, _ := r.shipArgs("ship", []scripted.Turn{writesFor("Add a", "a", "")}, "tasks=Add a", "rounds=1", "evidence=false", "test=test -e "+r.Root+"/mended")
	r.Run(args...).Want(1)
	r.Write(r.Root+"/mended", "")
	r.Exec(r.Command("rm", "-rf", r.State+"/worktrees")).Want(0)
	contains(t, r.resume().Want(1).Stderr, "rkflow rewind r 'tasks[0].work'")
	equal(t, "prompts", len(builder.Prompts()), 1)
	r.Run("rewind", "r", "tasks[0].work").Want(0)
	r.resume().Want(0)
	equal(t, "the commits", r.Git("log", "--format=%s", "--name-only", "HEAD..rkflow/r"), "Add a\n\na")
}

// landAfter runs a flow that makes the default branch, and lands work.txt on it from a worktree in which a command has run.
func (r rig) landAfter(command, test string) {
	r.t.Helper()
	r.Write(r.Root+"/task.yaml", fmt.Sprintf("steps: [run: %q, {commit: Work, onto: rkflow/r, test: %q}]", "echo work >work.txt; "+command, test))
	r.flow("steps: [queue: '', {call: task.yaml, worktree: {temporary: true}}]")
	r.run().Want(0)
}

func TestALandingBringsBackNoCommitThatTheBranchHasLost(t *testing.T) {
	r := newRig(t)
	r.Write("dropped", "")
	r.Git("add", ".")
	r.Git("commit", "-m", "Add what is dropped")
	r.landAfter("git branch -f rkflow/r HEAD~", "test ! -e dropped")
	equal(t, "the commits", r.Git("log", "--format=%s", "--name-only", "HEAD~..rkflow/r"), "Work\n\nwork.txt")
}

func TestALandingIsTestedWithTheSubmoduleThatTheBranchHas(t *testing.T) {
	r := newRig(t)
	r.Exec(r.Command("sh", "-ec", `git clone -q . "$0"; git -C "$0" -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Newer
		git -c protocol.file.allow=always submodule add -q "$0" lib; newer=$(git write-tree)
		git -C lib checkout -q HEAD~; git commit -qam "Add lib"; git branch bump $(git commit-tree -p HEAD -m Bump $newer)`, r.Root+"/lib")).Want(0)
	r.landAfter("git branch -f rkflow/r bump", "git -C lib log -1 | grep Newer")
	equal(t, "the commits", r.Git("log", "--format=%s", "--name-only", "bump..rkflow/r"), "Work\n\nwork.txt")
}

func TestAnotherPlanReplacesTheOneThatWasOffered(t *testing.T) {
	r := newRig(t)
	r.flow(`
steps:
  - {plan: "- One", confirm: true}
  - {id: second, plan: "- Two", confirm: true}
outputs: {title: "${{ steps.second.tasks[0].title }}"}`)
	r.run().Want(3)
	r.answer("go").Want(3)
	equal(t, "the task", output(t, r.answer("go").Want(0), "title"), "Two")
}

func TestShipRefusesBeforeItMakesABranch(t *testing.T) {
	r := newRig(t)
	r.Git("branch", "taken")
	for want, inputs := range map[string][]string{
		"there is a cycle":  {"tasks=One (after Two)", "tasks=Two (after One)"},
		"there is no task":  {"plan=Only prose."},
		"taken":             {"tasks=One", "branch=taken"},
		"beside the branch": {"tasks=One", "branch=taken/x"},
		"nowhere":           {"tasks=One", "base=nowhere"},
	} {
		args, builder, _ := r.shipArgs("ship", nil, inputs...)
		contains(t, r.Run(args...).Want(1).Stdout, want)
		took(t, builder)
		r.Run("rm", "r").Want(0)
	}
	equal(t, "the branches", r.branches(), "main\ntaken")
}

func TestShipTakesAPersonsEditOfTheCommandersPlan(t *testing.T) {
	r := newRig(t)
	args, _, _ := r.shipArgs("ship", []scripted.Turn{writesFor("Add b", "b", ""), writesFor("Add a", "a", "")}, "goal=Letters", "confirm=true")
	r.Agent("commander", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{
		Reply: `{"tasks": [{"title": "Add a", "brief": "Small.", "needs": [2]}, {"title": "Add z", "brief": ""}]}`,
	}})
	r.Run(args...).Want(3)
	contains(t, r.pending("question").Question, "1. Add a (after 2)")
	file := r.State + "/runs/r/plan.md"
	r.Write(file, strings.Replace(r.Read(file), "Add z", "Add b", 1))
	r.answer("go").Want(0)
	equal(t, "the commits, newest first", r.Git("log", "--format=%s", "HEAD..rkflow/r"), "Add a\nAdd b")
	equal(t, "the branches", r.branches(), "main\nrkflow/r")
}

// The branch gains a commit while the work is in its worktree, so that the landing has to merge and to test.
func TestALandingSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 60, func(r rig) ([]string, func(testrig.Result)) {
		r.hook("post-commit", "echo ran >>"+r.Root+"/posts")
		r.Write(r.Root+"/task.yaml", `
steps:
  - run: echo work >work.txt; git update-ref refs/heads/topic $(git commit-tree -p HEAD -m Other HEAD^{tree})
  - {commit: Work, onto: topic, test: "echo ran >>`+r.Root+`/tests"}
`)
		r.flow("steps: [queue: topic, {call: task.yaml, worktree: {base: topic, temporary: true}}]")
		before := r.checkout()
		return r.runArgs([]string{"--unattended"}), func(testrig.Result) {
			equal(r.t, "the commits", r.Git("log", "--format=%s", "--name-only", "HEAD..topic"), "Work\n\nwork.txt\nOther")
			equal(r.t, "the hook's and the tests' runs", r.Read(r.Root+"/posts")+r.Read(r.Root+"/tests"), "ran\nran\n")
			equal(r.t, "the branches and the checkout", r.branches()+r.checkout(), "main\ntopic"+before)
		}
	})
}

func TestNothingLandsOnABranchThatIsCheckedOut(t *testing.T) {
	r := newRig(t)
	r.Write(r.Root+"/task.yaml", "steps: [run: echo work >work.txt, {commit: Work, onto: topic}]")
	r.flow("steps: [queue: topic, run: git switch -q topic, {call: task.yaml, worktree: true}]")
	r.run("--unattended").Want(3)
	contains(t, r.pending("question").Question, "topic is checked out")
	r.sh("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD") // its end or its abort would set the branch
	r.answer("continue").Want(3)
	r.sh("git rebase --abort; git switch -q main")
	r.answer("continue").Want(0)
	equal(t, "the commits", r.subjects("topic"), []string{"Work"})
}

func TestALandingKeepsItsPlaceWhenAFaultStopsTheRunner(t *testing.T) {
	r := newRig(t)
	r.Setenv("ROOT", r.Root)
	r.standIn("git", `[ -e "$3/a" -a -e "$ROOT/broken" ] && kill -9 $$`)
	r.hook("post-commit", `echo made >>"$ROOT/commits"`)
	// a moves the branch, so that its landing runs the tests. b comes to land while they run.
	r.Write(r.Root+"/a.yaml", `steps:
  - run: touch a; git branch -f topic $(git commit-tree -p topic -m other $(printf '100644 blob %s\tother\n' $(git hash-object -w /dev/null) | git mktree))
  - {commit: a, onto: topic, test: 'touch $ROOT/testing; `+waitFor("$ROOT/broken")+`; sleep 0.5'}`) // nothing shows when b has joined the queue
	r.Write(r.Root+"/b.yaml", "steps: [run: 'touch b; "+waitFor("$ROOT/testing")+"', {id: second, commit: b, onto: topic}]")
	r.flow("steps: [queue: topic, parallel: [{call: a.yaml, worktree: true}, {call: b.yaml, worktree: true}]]")
	runner := r.start()
	r.Wait("b's step", func() bool { return strings.Contains(runner.Stderr(), "second") || !runner.Running() })
	r.Write("../broken", "")
	contains(t, runner.Wait().Want(1).Stderr, "git was killed")
	r.sh("rm ../broken")
	r.resume().Want(0)
	equal(t, "the commits made", r.Read("../commits"), "made\nmade\n")
	equal(t, "those that have landed", r.Git("log", "--format=%s", "HEAD..topic"), "b\na\nother")
}

func TestBacklogResumesOnlyTheFailedTask(t *testing.T) {
	r := newRig(t)
	args, builder, _ := r.shipArgs("backlog", []scripted.Turn{writesFor("Add a", "a", ""), writesFor("Add b", "b", "")},
		"tasks=Add a", "tasks=Add b")
	r.Git("config", "gpg.program", r.Write(r.Tools+"/sign", "#!/bin/sh\ntest ! -e b -o -e "+r.Root+"/mended && cat >/dev/null && printf '\\n[GNUPG:] SIG_CREATED \\n' >&2 && echo signed"))
	r.Git("config", "commit.gpgsign", "true")
	contains(t, r.Run(args...).Want(1).Stderr, "1 of 2 tasks failed")
	equal(t, "the tasks", r.tasks(), []string{"done: Add a", "failed: Add b"})
	r.Write(r.Root+"/mended", "")
	equal(t, "failures", output(t, r.resume().Want(0), "failed"), "0")
	equal(t, "prompts", len(builder.Prompts()), 2)
	equal(t, "the second branch", r.Git("show", "--format=", "--name-only", "rkflow/r/tasks-1-work"), "b")
}

func TestContestGoesByEachOthersTestsAndANamelessJudge(t *testing.T) {
	r := newRig(t)
	r.Write("tests/old_test.sh", "true\n")
	r.Git("add", ".")
	r.Git("commit", "-m", "Add a test")
	r.reviewers(nil, nil)
	// Each process takes one of the entries.
	for n, entry := range [][]string{
		{"code", "a b\n", "tests/b_test.sh", "grep -q b code\n"}, {"code", "a b c\n", "tests/a_test.sh", "grep -q a code\n"}, {"code", "a\n"}, {"tests/old_test.sh", "false\n"},
	} {
		r.Agent(fmt.Sprint("entrant", n), scripted.Script{Report: scripted.Claude, Default: writesFor("", entry...)})
	}
	r.Write(r.Tools+"/claude", strings.Replace(r.Read(r.Tools+"/claude"), "exec ",
		`[ "${RKFLOW_AGENT##*.}" = judge ] || for n in 0 1 2 3; do mkdir `+r.Root+`/taken$n 2>/dev/null && RKFLOW_AGENT=entrant$n && break; done; exec `, 1))
	judge := r.Agent("judge", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{
		{When: "entry1:", Reply: "It is the simpler.\nVERDICT: entry1"}, {When: "entry2:", Reply: "It is the simpler.\nVERDICT: entry2"},
	}})
	before := r.checkout()
	result := r.Run("run", "contest", "task=Write code", `programs=["claude", "claude", "claude", "claude"]`, "rounds=1",
		`test=for t in tests/*; do sh $t || exit; done`, "--id", "r", "--json", "--unattended").Want(0)
	contains(t, r.Git("show", output(t, result, "branch")+":code"), "a b")
	prompt := strings.Join(judge.Prompts(), "")
	equal(t, "entries before the judge, and names", []int{strings.Count(prompt, "`git diff "), strings.Count(strings.ToLower(prompt), "claude")}, []int{2, 0})
	contains(t, r.Run("report", "r", "--markdown", "-o", "-").Stdout, "passes the new tests of 1 of 2 others", "It wins.", "It is the simpler.", "failed")
	equal(t, "the checkout", r.checkout(), before)
}

func TestAChecklistGivenAsTasksIsOneTaskWithAHint(t *testing.T) {
	r := newRig(t)
	r.flow("inputs: {tasks: {type: list}}\nsteps: [log: x]\noutputs: {n: '${{ len(inputs.tasks) }}'}")
	result := r.run("--file", "tasks="+r.Write(r.Root+"/TODO.md", "- [ ] One\n- [ ] Two\n")).Want(0)
	contains(t, result.Stderr, "ship --file plan=")
	equal(t, "tasks", output(t, result, "n"), "1")
}

func TestWorkThatIsShelvedAsTheRunnerDiesNeedsNoPerson(t *testing.T) {
	r := newRig(t)
	r.Write(r.Root+"/task.yaml", "steps: [run: echo one >one, shelve: WIP, run: echo two >two, {commit: Work, onto: topic}]")
	r.flow("steps: [queue: topic, {call: task.yaml, worktree: true}]")
	crash := r.Rkflow(r.runArgs([]string{"--unattended"})...)
	crash.Env = append(crash.Env, "RKFLOW_CRASH_AT=after work is shelved")
	r.Exec(crash).Want(killed)
	r.resume().Want(0)
	equal(t, "the commits", r.Git("log", "--format=%s", "--name-only", "HEAD..topic"), "Work\n\none\ntwo")
}
