package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/state"
)

func (r rig) waitStatus(want state.Status) {
	r.t.Helper()
	r.Wait("the status "+string(want), func() bool { s := r.status(); return s.Status == want && (s.Ended == nil || !s.Runner) })
}

func (r rig) killServer(name string) {
	r.Tmux(name, "kill-server")
	r.Wait("the server to end", func() bool { return !slices.Contains(r.Servers(), name) })
}

func TestAfterARebootTheLayoutAndConversationComeBack(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "turn {{n}}"}}, twoTurns)
	r.run("--keep").Want(3)
	r.Tmux("rkflow-r", "split-window", "-d", "-l", "10")
	r.Run("mux", "snapshot", "save", "rkflow-r").Want(0)
	r.killServer("rkflow-r")
	r.resume().Want(3)
	a.WaitFor(scripted.Ready, 2)
	equal(t, "the panes", r.Tmux("rkflow-r", "list-panes", "-a", "-F", "#{@rkflow_label}:#{pane_height}"), "a:39\n:10")
	equal(t, "the reply", output(t, r.answer("yes").Want(0), "reply"), "turn 2")
	equal(t, "the conversation", a.WaitFor(scripted.Ready, 2).Text, a.WaitFor(scripted.Ready, 1).Text)
	took(t, a, "first", "second")
}

func TestTheReturnFromARebootSurvivesACrashAtEveryPoint(t *testing.T) {
	if *exhaustive {
		sweep(t, 30, func(r rig, n int) bool { return r.crashAfterReboot(fmt.Sprint(n)) })
	} else { // the agent's new launch is stored, and has no pane yet
		equal(t, "a crash", newRig(t).crashAfterReboot("before if-shell"), true)
	}
}

func (r rig) crashAfterReboot(point string) (crashed bool) {
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{}, {Wait: r.Gate("never").Pause()}}, Remember: true}, askThrice)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 2)
	runner.Kill()
	r.killServer("rkflow-r")
	resume := r.Rkflow(r.carryOn(nil)...)
	resume.Env = append(resume.Env, "RKFLOW_CRASH_AT="+point)
	result := r.Exec(resume)
	if crashed = result.Code == killed; crashed {
		result = r.resume()
	}
	result.Want(3)
	r.pending("unknown_fate")
	r.answer("rerun").Want(0)
	took(r.t, a, "prompt 1", "prompt 2", "prompt 2", "prompt 3")
	return crashed
}

func TestAStrangerWithTheSameNameAndPaneIsNotTouched(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{}, {}, {Wait: r.Gate("never").Pause()}}, Remember: true}, askThrice)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 3)
	runner.Kill()
	r.killServer("rkflow-r")
	stranger := r.NewPane("rkflow-r", "cat")

	r.resume().Want(3)
	contains(t, r.pending("unknown_fate").Step, "[3]")
	r.answer("rerun").Want(0)
	took(t, a, "prompt 1", "prompt 2", "prompt 3", "prompt 3")
	equal(t, "the stranger's pane", stranger.ID+strings.TrimSpace(stranger.Screen()), "%0")
}

func TestALaunchThatTmuxHasNotAnsweredIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.standIn("tmux", `case "$*" in *new-window*) rm `+r.Root+`/armed 2>/dev/null && kill -9 $$; esac`)
	a := r.solo(scripted.Script{Report: scripted.Claude}, twoTurns)
	r.run().Want(3)
	r.Tmux("rkflow-r", "new-window", "-d", "cat") // so that the server stays
	_ = syscall.Kill(a.WaitFor(scripted.Started, 1).PID, syscall.SIGKILL)
	r.Wait("its death", func() bool { return r.status().Agents[0].State == "gone" })
	r.Write("../armed", "")
	r.answer("yes").Want(0)
	equal(t, "a client was killed", !r.Exists("../armed"), true)
	took(t, a, "first", "second")
}

func TestAnAgentThatDiedAloneComesBack(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "turn {{n}}"}}, twoTurns)
	r.run().Want(3)
	_ = syscall.Kill(a.WaitFor(scripted.Started, 1).PID, syscall.SIGKILL)
	r.Wait("its death", func() bool { return r.status().Agents[0].State == "gone" })
	equal(t, "the reply", output(t, r.answer("yes").Want(0), "reply"), "turn 2")
}

func TestADetachedRunPausesAndNotifies(t *testing.T) {
	r := newRig(t)
	r.Setenv("RKFLOW_NOTIFY", "cat >>"+r.Root+"/told")
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause()}}, "steps:\n  - {ask: a, prompt: x}\n  - run: touch next\n  - human: Ship $(it)?\n")
	equal(t, "the id", r.Run("run", r.Root+"/flow.yaml", "--id", "r", "--detach").Want(0).Stdout, "r\n")
	a.WaitFor(scripted.Prompted, 1)
	r.Run("pause", "r").Want(0)
	gate.Open()
	r.Wait("the turn's end", func() bool { return strings.Contains(r.Run("log", "r").Stdout, "✓ ask-1") })
	equal(t, "the status", r.status().Status, "paused")
	equal(t, "the next step ran", r.Exists("next"), false)
	r.Run("resume", "r").Want(0)
	r.pending("question")
	r.Run("answer", "r", "yes").Want(0)
	r.waitStatus(state.Done)
	contains(t, r.Read(r.Root+"/told"), "Ship $(it)?", "rkflow answer r", "r is done")
}

func TestADeadlineFailsTheRunAndANewOneCarriesItOn(t *testing.T) {
	r := newRig(t)
	r.flow(`
steps:
  - run: echo x >>first
  - do:
      - {run: 'test -e finally || { echo $$ >shell; sleep 600; }', check: false, retry: 2}
  - run: touch last
finally:
  - run: echo ${{ run.status }} >>finally
`)
	contains(t, r.run("--deadline", "2s").Want(1).Stderr, "passed its deadline")
	r.waitEnded(r.pid("shell"))
	r.resume().Want(1)
	equal(t, "the last step ran", r.Exists("last"), false)
	r.Run("resume", "r", "--deadline", "1h").Want(0)
	equal(t, "the runs", r.Read("first")+r.Read("finally")+r.Read("last"), "x\nfailed\nfailed\ndone\n")
}

func TestMaxTokensStopsBetweenSteps(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Tokens: 1000}}, askThrice)
	contains(t, r.run("--max-tokens", "1500").Want(1).Stderr, "its limit is 1500")
	took(t, a, "prompt 1", "prompt 2")
	r.Run("resume", "r", "--max-tokens", "9000").Want(0)
	took(t, a, "prompt 1", "prompt 2", "prompt 3")
}

func TestAnApproveFileIsMergedIn(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("rm -rf build", "make"), policy+askOnce)
	r.run("--approve", r.Write(r.Root+"/extra.yaml", "\ufeffallow: [rm -rf build]\r\ndeny: [make *]\r\n")).Want(0)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "deny"})
}
