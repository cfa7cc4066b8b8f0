package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

const policy = "approve: {otherwise: allow, deny: ['git push *']}\n"

func asking(commands ...string) scripted.Script {
	turn := scripted.Turn{Reply: "finished"}
	for _, command := range commands {
		turn.Ask = append(turn.Ask, scripted.Request{Command: command})
	}
	return scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{turn}, Default: scripted.Turn{Reply: "without it"}}
}

func TestHooksDecideWithNoRunnerAlive(t *testing.T) {
	r := newRig(t)
	script, gate := asking("go test ./...", "git push origin main"), r.Gate("read")
	script.Turns[0].Wait = gate.Pause()
	a := r.solo(script, policy+askOnce)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	runner.Kill()
	gate.Open()
	a.WaitFor(scripted.Ended, 1)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "deny"})
	equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "finished")
	contains(t, r.Run("log", "r").Want(0).Stdout, "allow go test ./... (otherwise", "deny git push origin main (deny")
}

func TestADangerousRequestGoesToAPersonEachTime(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("rm -rf build", "rm -rf build", "rm -rf build"), policy+askOnce)
	r.run().Want(3)
	q := r.pending("approval")
	contains(t, q.Question, "rm -rf build")
	equal(t, "the choices", q.Choices, []string{"allow", "allow-for-run", "deny"})
	equal(t, "keys before the answer", len(a.Log().Of(scripted.Answered)), 0)
	r.answer("allow").Want(3)
	r.answer("allow", "--to", q.ID).Want(1)
	equal(t, "the reply", output(t, r.answer("allow-for-run").Want(0), "reply"), "finished")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "allow", "allow"})
	took(t, a, "the prompt")
}

func TestADeniedAgentIsToldAndGoesOn(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("git reset --hard"), policy+askOnce)
	r.run().Want(3)
	equal(t, "the reply", output(t, r.answer("deny", "I need that work").Want(0), "reply"), "without it")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"deny"})
	contains(t, a.Prompts()[1], "I need that work")
}

func TestAnAnswerIsPressedOnceWhereverTheRunnerDies(t *testing.T) {
	atEveryPoint(t, 10, func(r rig) ([]string, func(testrig.Result)) {
		a := r.solo(asking("rm -rf one"), policy+askOnce)
		r.run().Want(3)
		r.Run("answer", "r", "allow").Want(0)
		return []string{"resume", "r", "--unattended"}, func(testrig.Result) {
			equal(r.t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow"})
			took(r.t, a, "the prompt")
		}
	})
}

func TestAFrozenAgentGetsOneKey(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("rm -rf one", "rm -rf two"), policy+askOnce)
	r.run().Want(3)
	// tmux wakes a pane's own process when it stops, so its output is held instead.
	tty := r.pane("a").Format("#{pane_tty}")
	flow := func(action int) {
		file, err := os.OpenFile(tty, os.O_RDWR|unix.O_NOCTTY, 0)
		if err != nil || unix.IoctlSetInt(int(file.Fd()), tcxonc, action) != nil {
			t.Skip("this needs Linux's flow control")
		}
		_ = file.Close()
	}
	flow(0)
	r.answer("allow-for-run").Want(3)
	contains(t, r.pending("wall").Question, "in its pane")
	flow(1)
	r.pane("a").WaitFor("rm -rf two")
	r.resume().Want(3)
	contains(t, r.pending("approval").Question, "rm -rf two")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow"})
	took(t, a, "the prompt")
}

const tcxonc = 0x540A
