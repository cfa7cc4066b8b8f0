package e2e

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

func (r rig) profile(name, text string) string {
	return r.Write(r.Home+"/.config/rkflow/programs/"+name+".yaml", text)
}

// stranger is a program that rkflow has never heard of, which approves everything.
const stranger = `#!/bin/sh
"$RKFLOW_BIN" hook custom ready </dev/null
while IFS= read -r prompt; do
  printf %s "$prompt" | "$RKFLOW_BIN" hook custom active
  echo "VERDICT: approve" | "$RKFLOW_BIN" hook custom idle
done
`

func TestAStrangerReviewsThroughAProfileOfOneLine(t *testing.T) {
	r := newRig(t)
	r.reviewers(turns(writes("one")), nil)
	r.Write(r.Tools+"/stranger-cli", stranger)
	file := r.profile("stranger", "\ufeffcommand: stranger-cli --quiet\r\n")
	contains(t, r.Run("check", file).Want(0).Stdout, "stranger.yaml: ok")
	contains(t, r.Run("run", "review", "task=Count").Want(1).Stderr, "reviewer needs codex", ".config/rkflow/config.yaml: agents: {reviewer: claude}")

	r.Write(r.Home+"/.config/rkflow/config.yaml", "agents: {reviewer: stranger}\nnotify: cat >"+r.Root+"/told\napprove: {deny: [make deploy]}\n")
	contains(t, r.Run("run", "review", "task=Count", "--id", "r", "--unattended").Want(0).Stderr, "reviewer (stranger) started")
	r.committed("HEAD", "f.txt")
	contains(t, r.Read(r.Root+"/told"), "done")
	contains(t, r.Run("policy", "make deploy").Stdout, "decision:  deny")

	r.profile("stranger", "comand: stranger-cli")
	contains(t, r.Run("check", file).Want(2).Stdout, "stranger.yaml:1:1: line 1: unknown key comand")
	contains(t, r.Run("run", "review", "task=Count").Want(1).Stderr, "unknown key comand")
}

func TestConfigLeavesAFlowsOwnAgentsAlone(t *testing.T) {
	r := newRig(t)
	r.Write(r.Home+"/.config/rkflow/config.yaml", "agents: {a: [codex, gemini]}")
	a := r.solo(scripted.Script{}, askOnce)
	r.run().Want(0)
	took(t, a, "the prompt")
	r.Write(r.Home+"/.config/rkflow/config.yaml", "approve: {otherwise: maybe}")
	contains(t, r.Run("run", r.flow("steps: [log: x]")).Want(1).Stderr, "config.yaml: approve: ", "maybe")
}

func TestASecondAccountIsAnotherNameForABuiltIn(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Ask: []scripted.Request{{Command: "make"}}, Reply: "Made.", Tokens: 900}})
	a.Install("claude")
	r.Write(r.Tools+"/claude", strings.Replace(r.Read(r.Tools+"/claude"), "exec", "echo $CLAUDE_CONFIG_DIR >"+r.Root+"/account; exec", 1))
	r.profile("work", "{extends: claude, env: {CLAUDE_CONFIG_DIR: ~/work}}")
	r.flow("agents: {a: {use: work, effort: high}}\napprove: {allow: [make]}\nsteps: [{id: t, ask: a, prompt: go}]\noutputs: {r: '${{ steps.t.reply }} ${{ steps.t.tokens > 0 }}'}")
	equal(t, "the reply, and a size from the transcript", output(t, r.run().Want(0), "r"), "Made. true")
	equal(t, "its answers", a.Log().Texts(scripted.Answered), []string{"allow"})
	equal(t, "its folder", r.Read(r.Root+"/account"), r.Home+"/work\n")
}

func TestARepositorysProfileNeedsTrustAndStaysWithTheRun(t *testing.T) {
	r := newRig(t)
	r.Write(r.Tools+"/stranger-cli", stranger)
	r.Write(".rkflow/programs/unused.yaml", "command: nothing")
	r.Write(".rkflow/programs/ours.yaml", "command: stranger-cli")
	r.flow("inputs: {p: {}}\nagents: {a: {use: '${{ inputs.p }}', instructions: Be brief.}}\nsteps: [human: Go on, {id: t, ask: a, prompt: go}]\noutputs: {r: '${{ steps.t.reply }}'}")
	refusal := r.run("p=ours").Want(2).Stderr
	if contains(t, refusal, "ours.yaml", "--trust"); strings.Contains(refusal, "unused") {
		t.Error(refusal)
	}
	r.run("p=ours", "--trust", "--unattended").Want(3)
	r.Write(".rkflow/programs/ours.yaml", "command: [touch, changed]")
	equal(t, "the reply", output(t, r.answer("yes").Want(0), "r"), "VERDICT: approve")
	contains(t, r.Run("doctor").Stdout, "ours.yaml is not trusted yet")
}

func TestWhatAProgramLacksIsSaidBeforeTheRun(t *testing.T) {
	r := newRig(t)
	r.Write(r.Tools+"/stranger-cli", stranger)
	r.profile("stranger", "command: stranger-cli")
	r.flow("agents: {a: {use: stranger, sandbox: true}}\nsteps: [run: touch ran, {ask: a, prompt: go}]")
	contains(t, r.run().Want(1).Stderr, "a cannot have sandbox: true with stranger")
	equal(t, "a step has run", r.Exists("ran"), false)
	r.flow("agents: {a: {use: stranger, effort: high}}\nsteps: [{ask: a, prompt: go}]")
	contains(t, r.run().Want(0).Stderr, "warning: a goes without its effort")
}

func TestAnEditKeepsTheRunsProfilesAndGetsItsSandbox(t *testing.T) {
	r := newRig(t)
	r.Write(r.Tools+"/stranger-cli", strings.Replace(stranger, "VERDICT: approve", "with $*", 1))
	r.Write(".rkflow/programs/ours.yaml", "{command: stranger-cli, sandbox: [--confined]}")
	const rest = "steps: [{ask: a, prompt: go}, human: Go on, {id: t, ask: a, prompt: again}]\noutputs: {r: '${{ steps.t.reply }}'}"
	r.flow("agents: {a: {use: claude}}\n" + rest)
	r.run("--agent", "a=ours", "--trust", "--unattended").Want(3)
	r.Write(".rkflow/programs/ours.yaml", "command: [touch, changed]")
	r.Run("resume", "r", "--unattended", "--flow", r.flow("agents: {a: {use: claude, sandbox: true}}\n"+rest)).Want(3)
	equal(t, "the reply", output(t, r.answer("yes").Want(0), "r"), "with --confined")
}

func TestResumeTakesARepositorysProfileOnlyWithTrust(t *testing.T) {
	r := newRig(t)
	r.Write(r.Tools+"/stranger-cli", stranger)
	r.profile("mine", "command: stranger-cli")
	r.Write(".rkflow/programs/ours.yaml", "command: stranger-cli")
	r.flow("agents: {a: {use: mine}}\nsteps: [human: Go on, {ask: a, prompt: go}]")
	r.run("--unattended").Want(3)
	contains(t, r.Run("resume", "r", "--unattended", "--agent", "a=ours").Want(2).Stderr, "ours.yaml", "--trust")
	r.Run("resume", "r", "--unattended", "--agent", "a=ours", "--trust").Want(3)
	contains(t, r.answer("yes").Want(0).Stderr, "a (ours) started")
}
