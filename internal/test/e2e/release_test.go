//go:build release

package e2e

// In these tests the last release leaves work unfinished, and the binary under
// test takes its place and finishes it. `make test-release` runs them.

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux/fleet"
)

// releasedVersion is the version that the Makefile gives its build of the last release.
const releasedVersion = "released"

func releasedBinary(t *testing.T) string {
	t.Helper()
	path := os.Getenv("RKFLOW_TEST_RELEASED")
	if path == "" {
		t.Fatal("RKFLOW_TEST_RELEASED is not set; run make test-release")
	}
	return path
}

// install replaces the rig's rkflow as a package manager does: by a rename to the same path.
// Processes that are alive keep the old program, and the next hook of a live agent runs the new one.
func (r rig) install(binary string) (version string) {
	r.t.Helper()
	r.Binary = r.Root + "/rkflow"
	r.Exec(r.Command("sh", "-c", `{ ln -L "$0" "$1.new" || cp "$0" "$1.new"; } && mv "$1.new" "$1"`, binary, r.Binary)).Want(0)
	var v struct{ Version string }
	r.Run("version", "--json").Want(0).JSON(&v)
	return v.Version
}

func (r rig) installRelease() {
	r.t.Helper()
	equal(r.t, "the version before the upgrade", r.install(releasedBinary(r.t)), releasedVersion)
}

func (r rig) upgrade() {
	r.t.Helper()
	if r.install(testrig.Bin(r.t)) == releasedVersion {
		r.t.Fatal("the binary under test is the release itself")
	}
}

// abandon kills a runner, which must still be at work.
func (r rig) abandon(runner *testrig.Proc) {
	r.t.Helper()
	runner.Kill().Want(killed)
}

// rejoin resumes the run in the background, and checks that the runner waits for the work under way.
// A runner gives no sign of having reached that work, so it gets a second in which to do wrong.
func (r rig) rejoin() *testrig.Proc {
	r.t.Helper()
	runner := r.Start("resume", "r", "--json", "--unattended")
	r.Wait("the new runner", func() bool { return !runner.Running() || r.status().Runner })
	select {
	case <-runner.Done():
		r.t.Fatalf("the resumed run did not wait: %s", runner.Wait())
	case <-time.After(time.Second):
	}
	return runner
}

// tookOnce checks that an agent was launched once, with hooks that run the installed rkflow and
// never failed, and that it got so many pastes and these prompts.
func (r rig) tookOnce(a *testrig.Agent, pastes int, prompts ...string) {
	r.t.Helper()
	log := a.Log()
	took(r.t, a, prompts...)
	equal(r.t, "launches", len(log.Of(scripted.Started)), 1)
	equal(r.t, "pastes", len(log.Of(scripted.Pasted)), pastes)
	equal(r.t, "failed hooks", log.Texts(scripted.HookFailed), nil)
	contains(r.t, strings.Join(a.WaitFor(scripted.Started, 1).Env, "\n")+"\n", "RKFLOW_BIN="+r.Binary+"\n")
}

// eachEnding runs a test for each time at which work that a killed runner left can end. The test
// leaves a step at work and calls finish, which upgrades, calls end, and resumes the run to its end.
func eachEnding(t *testing.T, test func(r rig, finish func(end func()) testrig.Result)) {
	t.Parallel()
	for name, finish := range map[string]func(rig, func()) testrig.Result{
		"ends before the upgrade": func(r rig, end func()) testrig.Result {
			end()
			r.upgrade()
			return r.resume()
		},
		"ends before the resume": func(r rig, end func()) testrig.Result {
			r.upgrade()
			end()
			return r.resume()
		},
		"ends after the resume": func(r rig, end func()) testrig.Result {
			r.upgrade()
			runner := r.rejoin()
			end()
			return runner.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.installRelease()
			test(r, func(end func()) testrig.Result { return finish(r, end).Want(0) })
		})
	}
}

func TestUpgradeWithAPromptHeldByADraft(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		r.installRelease()
		a := r.solo(scripted.Script{Report: report, Default: scripted.Turn{Reply: "to {{prompt}}"}}, twoTurns)
		r.run().Want(3)
		r.pane("a").Keys("half a")
		r.pane("a").WaitFor("half a")
		old := r.Start("answer", "r", "yes", "--resume", "--json", "--unattended")
		r.waitWhy("holds a draft")
		r.abandon(old)

		r.upgrade()
		runner := r.rejoin()
		r.waitWhy("holds a draft")
		equal(t, "the pastes while the draft stands", a.Log().Texts(scripted.Pasted), []string{"first"})
		r.pane("a").Keys(" thought", "Enter")
		equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "to second")
		r.tookOnce(a, 2, "first", "half a thought", "second")
	}, hooked()...)
}

func TestUpgradeWithAPromptPastedButNotEntered(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		r.installRelease()
		read := r.Gate("read") // Enter waits for the paste's echo, and the echo for this gate
		a := r.solo(scripted.Script{Report: report, Read: read.Pause(), Default: scripted.Turn{Reply: "to {{prompt}}"}}, askOnce)
		old := r.start()
		a.WaitFor(scripted.Ready, 1)
		r.Wait("the paste", func() bool {
			buffers := r.Tmux("rkflow-r", "list-buffers", "-F", "#{buffer_name}")
			return strings.Contains(buffers, "-enter") && !strings.Contains(buffers, "-text")
		})
		r.abandon(old)
		read.Open()
		r.pane("a").WaitFor("the prompt")
		r.tookOnce(a, 1)

		r.upgrade()
		equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "to the prompt")
		r.tookOnce(a, 1, "the prompt")
	}, hooked()...)
}

func TestUpgradeWithAnAgentAtWork(t *testing.T) {
	t.Parallel()
	for _, report := range allReports() {
		t.Run(string(report), func(t *testing.T) {
			eachEnding(t, func(r rig, finish func(func()) testrig.Result) {
				reply := r.Gate("reply")
				a := r.solo(scripted.Script{Report: report, Turns: []scripted.Turn{{Wait: reply.Pause(), Reply: "late"}}, Default: scripted.Turn{Reply: "next"}}, `
steps:
  - {id: one, ask: a, prompt: first}
  - {id: two, ask: a, prompt: second}
outputs:
  replies: ${{ steps.one.reply }}, ${{ steps.two.reply }}
`)
				old := r.start()
				a.WaitFor(scripted.Prompted, 1)
				if report != scripted.Silent { // it has no state to show
					r.waitActive()
				}
				r.abandon(old)
				equal(r.t, "replies before the kill", a.Log().Texts(scripted.Replied), nil)

				result := finish(func() {
					reply.Open()
					a.WaitFor(scripted.Ended, 1)
				})
				equal(r.t, "the replies", output(r.t, result, "replies"), "late, next")
				r.tookOnce(a, 2, "first", "second")
			})
		})
	}
}

func TestUpgradeWithAnAgentAtADialog(t *testing.T) {
	t.Parallel()
	for name, answeredFirst := range map[string]bool{"answered before": true, "answered after": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.installRelease()
			// The new binary's hooks decide the last two requests, by the policy that the release stored.
			a := r.solo(asking("rm -rf build", "make", "git push origin main"), policy+askOnce)
			r.run().Want(3)
			question := r.pending("approval")
			contains(t, question.Question, "rm -rf build")
			a.WaitFor(scripted.Shown, 1)
			if answeredFirst {
				r.Run("answer", "r", "allow").Want(0)
			}
			equal(t, "answers before the upgrade", a.Log().Texts(scripted.Answered), nil)

			r.upgrade()
			if !answeredFirst {
				r.resume().Want(3)
				equal(t, "the question", r.pending("approval").ID, question.ID)
				r.Run("answer", "r", "allow").Want(0)
			}
			equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "finished")
			equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "allow", "deny"})
			r.tookOnce(a, 1, "the prompt")
		})
	}
}

func TestUpgradeDuringAUsageLimit(t *testing.T) {
	r := newRig(t)
	r.installRelease()
	const limit = 10 * time.Second
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{
		{Limit: fmt.Sprint("Claude AI usage limit reached. Try again in ", limit)}, {Reply: "at last"},
	}}, askOnce)
	old := r.start()
	r.waitWhy("usage limit")
	r.abandon(old)
	r.tookOnce(a, 1, "the prompt")

	r.upgrade()
	equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "at last")
	r.tookOnce(a, 2, "the prompt", goOn)
	if waited := a.WaitFor(scripted.Prompted, 2).Time.Sub(a.WaitFor(scripted.Prompted, 1).Time); waited < limit {
		t.Errorf("it went on after %s of a limit of %s", waited, limit)
	}
}

func TestUpgradeWithACommandInFlight(t *testing.T) {
	eachEnding(t, func(r rig, finish func(func()) testrig.Result) {
		r.flow(`
steps:
  - run: echo before >>ran
  - id: one
    run: echo during >>ran; echo early; echo $PPID >wrapper; until test -e go; do sleep 0.02; done; echo late; exit 7
    check: false
  - run: echo after >>ran
outputs:
  result: ${{ steps.one.exit_code }} ${{ steps.one.stdout }}
`)
		old := r.start()
		wrapper := r.pid("wrapper")
		r.abandon(old)
		equal(r.t, "the commands before the kill", r.Read("ran"), "before\nduring\n")

		result := finish(func() {
			r.Write("go", "")
			r.waitEnded(wrapper)
		})
		equal(r.t, "the result", output(r.t, result, "result"), "7 early\nlate")
		equal(r.t, "the commands", r.Read("ran"), "before\nduring\nafter\n")
	})
}

func TestUpgradeWithAnOpenWorktree(t *testing.T) {
	r := newRig(t)
	r.installRelease()
	reply := r.Gate("reply")
	a := r.Agent("a", scripted.Script{Default: scripted.Turn{Write: map[string]string{"new.txt": "made"}, Wait: reply.Pause()}})
	r.Write(r.Root+"/sub.yaml", `agents: {a: {command: `+a.YAML()+`}}
steps:
  - {id: one, ask: a, prompt: the prompt}
  - run: git add -A && git commit -q -m Made
`)
	r.flow(`
steps:
  - {id: sub, call: sub.yaml, worktree: {setup: "echo setup >>` + r.Root + `/ran"}}
outputs:
  branch: ${{ steps.sub.branch }}
`)
	worktrees := func() int { return strings.Count(r.Git("worktree", "list"), "\n") }
	old := r.start()
	dir := a.WaitFor(scripted.Started, 1).Dir
	r.Wait("the agent's file", func() bool { return r.Exists(dir + "/new.txt") })
	r.abandon(old)
	equal(t, "worktrees before the upgrade", worktrees(), 1)
	branch := r.Git("-C", dir, "branch", "--show-current")

	r.upgrade()
	runner := r.rejoin()
	reply.Open()
	equal(t, "the branch", output(t, runner.Wait().Want(0), "branch"), branch)
	r.tookOnce(a, 1, "the prompt")
	equal(t, "the setup's runs", r.Read(r.Root+"/ran"), "setup\n")
	equal(t, "the branch's commits", r.Git("log", "--format=%s", branch), "Made\nStart")
	equal(t, "the branch's file", r.Git("show", branch+":new.txt"), "made")
	equal(t, "the branches", strings.Fields(r.Git("branch", "--format=%(refname:short)")), []string{"main", branch})
	equal(t, "the checkout's commits and changes", r.Git("log", "--format=%s")+r.Git("status", "--short"), "Start")
	equal(t, "worktrees left", worktrees(), 0)
	equal(t, "the worktree's folder is there", r.Exists(dir), false)
}

func TestUpgradeWithAQueuedMessage(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]bool{"the old worker is dead": true, "the old worker lives": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.installRelease()
			reply := r.Gate("reply")
			a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Wait: reply.Pause()}}})
			equal(t, "the first message", r.post(pane.ID, "work").Status, fleet.Delivered)
			queued := r.post(pane.ID, "from the release", "--no-wait")
			r.waitMessage(queued.ID, fleet.Queued, "")
			r.Wait("the worker", func() bool { return worker(r.Rig) != nil })
			if kill {
				if err := worker(r.Rig).Kill(); err != nil {
					t.Fatal(err)
				}
				r.Wait("the worker's end", func() bool { return worker(r.Rig) == nil })
			}
			heard(t, a, "work")

			r.upgrade()
			later := r.post(pane.ID, "from the upgrade", "--no-wait")
			reply.Open()
			r.waitMessage(queued.ID, fleet.Delivered, "")
			r.waitMessage(later.ID, fleet.Delivered, "")
			a.WaitFor(scripted.Ended, 3)
			waitNoWorker(r.Rig)
			heard(t, a, "work", "from the release", "from the upgrade")
			equal(t, "pastes", len(a.Log().Of(scripted.Pasted)), 3)
		})
	}
}

func TestUpgradeDuringAReview(t *testing.T) {
	t.Parallel()
	for i, work := range []string{"one", "two"} {
		round := i + 1
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			r := newRig(t)
			r.installRelease()
			verdict := r.Gate("verdict")
			built, judged := twoRounds()
			judged[i].Wait = verdict.Pause()
			builder, reviewer := r.reviewers(built, judged)
			old := r.Start(r.reviewArgs()...)
			reviewer.WaitFor(scripted.Prompted, round)
			r.abandon(old)
			equal(t, "verdicts before the kill", len(reviewer.Log().Of(scripted.Replied)), round-1)
			equal(t, "the uncommitted work", r.Git("status", "--short")+": "+r.Read("new.txt"), "A  new.txt: "+work)

			r.upgrade()
			runner := r.rejoin()
			verdict.Open()
			result := runner.Wait().Want(0)      // at a question, an unattended run exits 3
			r.reviewedWith(builder, reviewer, 2) // the released flow does not run them first
			equal(t, "the commit that it names", output(t, result, "commit"), r.Git("rev-parse", "--short", "HEAD"))
			equal(t, "changes left", r.Git("status", "--short"), "")
		})
	}
}

// This reaches the phases of a turn and a command that are too short to wait for.
func TestUpgradeAtEveryCrashPoint(t *testing.T) {
	const lanes, atLeast = 4, 30
	t.Parallel()
	for lane := range lanes {
		t.Run(fmt.Sprint("lane", lane), func(t *testing.T) {
			t.Parallel()
			for n, crashed := lane+1, true; crashed && !t.Failed(); n += lanes {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					r := rig{testrig.New(t), t}
					r.installRelease()
					a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "reply {{n}}"}}, `
steps:
  - {id: one, ask: a, prompt: the prompt}
  - run: echo ${{ steps.one.reply }} >>ran
`)
					start := r.runArgs([]string{"--unattended"})
					result := r.crashAt(n, start)
					if crashed = result.Code == killed; crashed {
						r.upgrade()
						result = r.Run(r.carryOn(start)...)
					} else if n < atLeast {
						t.Errorf("the flow has fewer than %d crash points", n)
					}
					result.Want(0)
					r.tookOnce(a, 1, "the prompt")
					equal(t, "the command's runs", r.Read("ran"), "reply 1\n")
					equal(t, "servers left", r.Servers(), nil)
				})
			}
		})
	}
}

func TestUpgradeHereButNotOnAnotherHost(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	if err := os.Remove(far.Tools + "/rkflow"); err != nil {
		t.Fatal(err)
	}
	far.Binary = far.Link("rkflow", releasedBinary(t))
	far.Write("theirs.txt", "not committed")
	a := far.Agent("a", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{
		{Ask: []scripted.Request{{Edit: "theirs.txt"}}, Reply: "looked"},
		{Write: map[string]string{"stray.txt": "written"}, Reply: "wrote"},
	}})
	r.flow("agents: {a: {host: far, readonly: true, dir: " + far.Work + ", " + declare(a, scripted.Claude) + "}}\n" + policy + `
steps:
  - {id: one, ask: a, prompt: look}
  - {id: two, ask: a, prompt: write}
  - {id: c, host: far, dir: ` + far.Work + `, run: 'echo ${{ steps.one.reply }} ${{ steps.two.reply }} | tee -a ran'}
outputs:
  said: ${{ steps.c.stdout }}
`)
	r.run().Want(3)
	question := r.pending("question")
	equal(t, "the step that asks", question.Step, "two")
	contains(t, question.Question, "read-only", "stray.txt")
	if strings.Contains(question.Question, "theirs.txt") {
		t.Errorf("the question blames the agent for a file that it left alone:\n%s", question.Question)
	}
	equal(t, "the output", output(t, r.answer("continue").Want(0), "said"), "looked wrote")
	rig{far.Rig, t}.tookOnce(a, 2, "look", "write")
	equal(t, "the answer to its edit", a.Log().Texts(scripted.Answered), []string{"deny"})
	equal(t, "the command's runs", far.Read("ran"), "looked wrote\n")
	equal(t, "servers left there", far.Servers(), nil)
}
