package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

func TestARemoteTurnSurvivesADroppedLinkAndAKilledRunner(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	script, gate := asking("make", "rm -rf build"), far.Gate("reply")
	script.Turns[0].Wait = gate.Pause()
	a := far.Agent("a", script)
	r.flow("agents: {a: {host: far, dir: " + far.Work + ", " + declare(a, scripted.Claude) + "}}\n" + policy + `
steps:
  - {id: one, ask: a, prompt: "it's $(hostname); ` + "`x`" + `"}
  - {id: c, host: far, dir: ` + far.Work + `, run: 'echo x >>ran; until test -e go; do sleep 0.02; done; echo "$HOME" ${{ steps.one.reply }}'}
outputs:
  said: ${{ steps.c.output }}
`)
	r.run().Want(3)
	contains(t, r.pending("approval").Question, "rm -rf build")
	equal(t, "servers here", r.Servers(), nil)
	equal(t, "the agent's host", r.status().Agents[0].Host, "far")

	runner := r.Start("answer", "r", "allow", "--resume")
	a.WaitFor(scripted.Answered, 2)
	far.Cut()
	r.waitWhy("link to far is down")
	gate.Open()
	a.WaitFor(scripted.Ended, 1)
	far.Mend()
	r.Wait("the command", func() bool { return far.Exists("ran") })
	runner.Kill()
	far.Write("go", "")
	equal(t, "the output", output(t, r.resume().Want(0), "said"), far.Home+" finished")

	took(t, a, "it's $(hostname); `x`")
	equal(t, "the command's runs", far.Read("ran"), "x\n")
	contains(t, r.Run("log", "r").Stdout, "allow make (otherwise")
	left, _ := os.ReadDir(far.State + "/runs")
	equal(t, "servers and guests left there", len(far.Servers())+len(left), 0)
}

func TestRemotePromptsArriveOnceOverALinkThatKeepsDropping(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	a := far.Agent("a", scripted.Script{Read: scripted.Pause{MS: 50}, Default: scripted.Turn{Reply: "reply {{n}}"}})
	r.flow("agents: {a: {host: far, command: " + a.YAML() + "}}" + askThrice)
	runner := r.start()
	for n := 1; n <= 3; n++ {
		a.WaitFor(scripted.Pasted, n) // its Enter is still to come
		far.Cut()
		far.Mend()
	}
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "reply 3")
	took(t, a, "prompt 1", "prompt 2", "prompt 3")
}

func TestATimeoutEndsARemoteCommand(t *testing.T) {
	r := newRig(t)
	r.SSH()
	r.timesOut("steps:\n  - {host: far, run: 'true'}\n  - {host: far, run: 'echo $$ >shell; sleep 600', timeout: %d}\n", "shell")
	r.waitEnded(r.pid("shell"))
}

func TestAHostThatCannotServeSaysWhy(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	fails := func(id, host, want string) {
		t.Helper()
		flow := r.flow("steps: [{host: '" + host + "', run: touch ran}]")
		contains(t, r.Run("run", flow, "--id", id).Want(1).Stderr, want)
	}
	fails("option", "-oProxyCommand=touch ran", "not a host's name")
	_ = os.Remove(far.Tools + "/rkflow")
	fails("missing", "far", "rkflow is not installed on far")
	far.Write(far.Tools+"/rkflow", "#!/bin/sh\necho rkflow remote protocol 99\n")
	fails("newer", "far", "speaks protocol 99")
	far.Cut()
	fails("down", "far", "no link to far")
	equal(t, "it ran", r.Exists("ran"), false)
}

func TestARemoteAwaitLetsASendIn(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	a := far.Agent("a", scripted.Script{Default: scripted.Turn{Reply: "pong"}})
	r.flow("agents: {a: {host: far, command: " + a.YAML() + "}}" + `
steps:
  - parallel:
      - {await: a, match: pong}
      - do: [sleep: 500ms, {send: a, text: ping}]
`)
	r.run().Want(0)
	took(t, a, "ping")
}

func TestARemoteAgentHasItsProfileAndSandbox(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	script := far.Write("stranger", strings.Replace(stranger, "VERDICT: approve", "with $*", 1))
	r.profile("ours", "{command: [sh, "+script+"], sandbox: [--confined]}")
	r.flow("agents: {a: {host: far, use: ours, sandbox: true}}\nsteps: [{id: t, ask: a, prompt: go}]\noutputs: {r: '${{ steps.t.reply }}'}")
	equal(t, "the reply", output(t, r.run().Want(0), "r"), "with --confined")
}
