package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// untouched checks that no key reaches an agent's dialog while a runner looks on for some sweeps.
func untouched(t *testing.T, a *testrig.Agent, runner *testrig.Proc) {
	t.Helper()
	select {
	case <-runner.Done():
		t.Fatalf("the run ended: %s", runner.Wait())
	case <-time.After(3 * time.Second):
	}
	equal(t, "the keys", append(a.Log().Texts(scripted.Answered), a.Log().Texts(scripted.Stray)...), nil)
}

func TestAnUnknownMenuAtTheStartGetsNoKeys(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Menu: []string{"Yes, move my files", "Later"}}, policy+askOnce)
	runner := r.start()
	equal(t, "the choices", r.pending("question").Choices, []string{"Yes, move my files", "Later"})
	untouched(t, a, runner)
	r.Run("answer", "r", "Later").Want(0)
	runner.Wait().Want(0)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"Later"})
	took(t, a, "the prompt")
}

func TestADialogPastTheStallTimeGetsNoKeys(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("make"), "stall: 1s"+askOnce)
	runner := r.start()
	a.WaitFor(scripted.Shown, 1)
	untouched(t, a, runner)
	r.pending("approval")
}

func TestADialogDuringAnEnterRetryGetsNoKeys(t *testing.T) {
	r := newRig(t)
	hello := r.Gate("hello") // a late start-up hook casts no doubt on a prompt that stands in the box
	a := r.solo(scripted.Script{
		Report: scripted.Claude, Popup: scripted.Request{Command: "rm -rf build"}, Hello: hello.Pause(),
		EarlyEnter: scripted.EarlyEnter{MinMS: 60_000, Swallow: true, Once: true},
	}, policy+askOnce)
	runner := r.start()
	a.WaitFor(scripted.Shown, 1)
	hello.Open()
	r.pending("approval")
	untouched(t, a, runner)
	r.Run("answer", "r", "deny").Want(0)
	runner.Wait().Want(0)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"deny"})
	took(t, a, "the prompt")
}

func TestADialogThatHasGoneGetsNoKeys(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	script := asking("rm -rf one", "rm -rf two")
	script.Turns[0].Ask[0].CloseMS, script.Turns[0].Wait = 200, gate.Pause()
	a := r.solo(script, policy+askOnce)
	r.run().Want(3)
	contains(t, r.pending("approval").Question, "rm -rf two")
	r.pane("a").Keys("1")
	a.WaitFor(scripted.Answered, 2)
	runner := r.Start("answer", "r", "deny", "--resume", "--json", "--unattended")
	r.Wait("the runner", func() bool { return r.status().Runner })
	gate.Open()
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "finished")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "allow"})
	took(t, a, "the prompt")
}

func TestAReplyThatQuotesADialogGetsNoKeys(t *testing.T) {
	r := newRig(t)
	quoted := "It asked:\n" + strings.Repeat("─", 60) + "\nBash command\nmake\nDo you want to proceed?\n❯ 1. Yes\n  2. No\n\nesc to cancel"
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Say: quoted, Wait: scripted.Pause{MS: 400}, Reply: quoted}}, policy+askThrice)
	equal(t, "the reply", output(t, r.run().Want(0), "reply"), quoted)
	took(t, a, "prompt 1", "prompt 2", "prompt 3")
}

func TestAQuestionIsNotAskedAgainWhileItShowsItsTypedAnswer(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Read: scripted.Pause{MS: 1000}, Turns: []scripted.Turn{
		{Ask: []scripted.Request{{Question: "Which database?", Options: []string{"Postgres"}}}, Reply: "finished"},
	}}, askOnce)
	r.run().Want(3)
	contains(t, r.pending("question").Question, "Which database?")
	result := r.Run("answer", "r", "Use a file", "--resume", "--json", "--unattended")
	equal(t, "the reply", output(t, result.Want(0), "reply"), "finished")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"Use a file"})
}
