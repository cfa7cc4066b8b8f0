package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func (r rig) sleepy(after, rest string) *testrig.Agent {
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "to {{prompt}}"}})
	r.flow("agents:\n  a: {sleep_after: " + after + ", " + declare(a, scripted.Claude) + "}\n" + rest)
	return a
}

func (r rig) waitLog(part string) {
	r.t.Helper()
	r.Wait(part+" in the log", func() bool { return strings.Contains(r.Run("log", "r").Stdout, part) })
}

func TestAnIdleAgentSleepsWithNoRunnerAndComesBackInItsConversation(t *testing.T) {
	r := newRig(t)
	a := r.sleepy("200ms", twoTurns)
	r.run().Want(3)
	before := r.status().Agents[0]
	r.waitLog("sleeps until its next use")
	equal(t, "its state, and whether its process has ended", fmt.Sprint(r.status().Agents[0].State, " ", proc.Dead(before.PID)), "asleep true")
	equal(t, "the reply", output(t, r.answer("yes").Want(0), "reply"), "to second")
	took(t, a, "first", "second")
	if args := a.WaitFor(scripted.Started, 2).Argv; !slices.Contains(args, "--resume") {
		t.Errorf("it came back with %q", args)
	}
}

func TestAnAgentStaysAwakeForAPerson(t *testing.T) {
	r := newRig(t)
	a := r.sleepy("2s", "steps: [{ask: a, prompt: first}, {human: wait}, {id: look, classify: a}]\noutputs: {state: '${{ steps.look.state }}'}")
	r.run().Want(3)
	r.waitLog("sleeps until its next use")

	r.Tmux("rkflow-r", "set", "-g", "default-size", "120x39") // the terminal's: the scripted agent does not draw itself anew
	terminal := r.NewPane("terminal", testrig.Bin(t), "attach", "r")
	r.waitLog("stays awake: a person has its pane open")
	terminal.Keys("half a thought")
	r.waitLog("stays awake: its input box holds a draft")
	terminal.Keys("C-b", "d")
	r.Wait("the person to leave", func() bool { return r.Tmux("rkflow-r", "list-clients") == "" })
	equal(t, "its starts", len(a.Log().Of(scripted.Started)), 2)
	r.pane("a").Keys("C-u")
	r.Wait("it to sleep", func() bool { return r.status().Agents[0].State == "asleep" })
	equal(t, "what a step sees", output(t, r.answer("yes").Want(0), "state"), "idle")
}

func TestKeysWaitForAnAgentThatWakes(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Start: scripted.Pause{MS: 700}})
	r.flow("agents:\n  a: {sleep_after: 200ms, " + declare(a, scripted.Claude) + "}\nsteps: [{ask: a, prompt: first}, {human: wait}, {send: a, keys: [x]}]")
	r.run().Want(3)
	r.waitLog("sleeps until its next use\n")
	r.answer("yes").Want(0)
	equal(t, "how often it had become ready when the run ended", len(a.Log().Of(scripted.Ready)), 2)
}

func TestAttachWakesAnAgentInARunnersEnvironment(t *testing.T) {
	r := newRig(t)
	r.Setenv("WHO", "runner")
	a := r.sleepy("200ms", twoTurns)
	r.run().Want(3)
	r.waitLog("sleeps until its next use")
	r.Setenv("WHO", "person")
	r.Run("attach", "--json", "r")
	equal(t, "it has the runner's", slices.Contains(a.WaitFor(scripted.Started, 2).Env, "WHO=runner"), true)

	// After a reboot, a server that attach started would keep resume from bringing the other agents back.
	r.Tmux("rkflow-r", "kill-server")
	r.Wait("the server to end", func() bool { return r.TmuxCommand("rkflow-r", "-N", "list-sessions").Run() != nil })
	r.Run("attach", "--json", "r").Want(1)
	equal(t, "the server is still gone", r.TmuxCommand("rkflow-r", "-N", "list-sessions").Run() != nil, true)
}

func TestDefaultsForSleepAndEarlyStarts(t *testing.T) {
	r := newRig(t)
	r.Write(r.Home+"/.config/rkflow/config.yaml", "sleep_after: 200ms\nearly_start: false\n")
	a, b, c := r.Agent("a", scripted.Script{Report: scripted.Claude}), r.Agent("b", scripted.Script{Report: scripted.Claude}), r.Agent("c", scripted.Script{})
	r.flow(fmt.Sprintf("agents: {a: {sleep_after: 0, %s}, b: {%s}, c: {command: %s}}\nsteps: [{ask: a, prompt: one, next: c}, {ask: b, prompt: two}, {human: wait}]",
		declare(a, scripted.Claude), declare(b, scripted.Claude), c.YAML()))
	r.run().Want(3)
	r.waitLog("sleeps until its next use")
	var states []string
	for _, s := range r.status().Agents {
		states = append(states, s.Name+" "+s.State)
	}
	equal(t, "the agents", strings.Join(states, ", "), "a idle, b asleep")
}

func TestANextAgentWhoseKeysAreNotKnownYetStartsAtItsUse(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{})
	r.flow(fmt.Sprintf("vars: {pick: ''}\nagents: {a: {command: %s}, b: {use: '${{ vars.pick }}'}}\n"+
		"steps: [{ask: a, prompt: build, next: b}, {set: {pick: shell}}, {capture: b}]", a.YAML()))
	r.run().Want(0)
	took(t, a, "build")
}

func TestTheNextAgentStartsWhileTheOneBeforeItWorks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		between string
		starts  int
	}{
		"and is used":                  {"{log: on}", 1},
		"and again if its keys change": {"{set: {word: new}}", 2},
		"and again after a resume":     {"{human: wait}", 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			gate := r.Gate("gate")
			a, b := r.Agent("a", scripted.Script{Default: scripted.Turn{Wait: gate.Pause()}}), r.Agent("b", scripted.Script{})
			r.flow(fmt.Sprintf("vars: {word: old}\nagents: {a: {command: %s}, b: {command: %s, env: {WORD: '${{ vars.word }}'}}}\n"+
				"steps: [{ask: a, prompt: build, next: b}, %s, {ask: b, prompt: review}]", a.YAML(), b.YAML(), c.between))
			runner := r.start("--unattended")
			b.WaitFor(scripted.Ready, 1)
			gate.Open()
			if result := runner.Wait(); result.Code == 3 {
				r.answer("yes").Want(0)
			} else {
				result.Want(0)
			}
			took(t, b, "review")
			equal(t, "its starts", len(b.Log().Of(scripted.Started)), c.starts)
		})
	}
}
