//go:build agents

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/mux/fleet"
)

func claudeAndCodex(t *testing.T, test func(n night, t *testing.T)) {
	t.Parallel()
	for _, p := range []model.Program{model.Claude, model.Codex} {
		t.Run(string(p), func(t *testing.T) { test(newNight(t, p), t) })
	}
}

func TestASteeredMessageJoinsAFlowsTurn(t *testing.T) {
	claudeAndCodex(t, func(n night, t *testing.T) {
		release := make(chan struct{})
		n.script(model.Run("echo step").Until(release), model.Say("Steered."))
		runner := n.start(askOnce)
		n.waitCalls(1)
		var m fleet.Message
		if n.Run("msg", "send", "-L", "rkflow-r", "--json", "--steer", n.pane().Format("#{pane_id}"), "Turn left.").Want(0).JSON(&m); m.Status != fleet.Delivered {
			t.Fatalf("%+v", m)
		}
		close(release)
		n.replied(runner, "Steered.")
		last := n.lastCall()
		if said := strings.Join(last.Prompts, "\n") + last.Result; len(n.Model.Calls(n.program)) != 2 || strings.Count(said, "Turn left.") != 1 {
			t.Errorf("%d calls, and the last had %q", len(n.Model.Calls(n.program)), said[max(len(said)-1500, 0):])
		}
	})
}

func TestCommandsAgreeAfterAReplyAndAfterEsc(t *testing.T) {
	claudeAndCodex(t, func(n night, t *testing.T) {
		n.Run("setup", string(n.program), "--yes").Want(0)
		pane := startByHand(t, n.Rig, string(n.program))
		exchange := func(round int) {
			t.Helper()
			reply := fmt.Sprintf("Reply %d.", round)
			n.script(model.Say(reply))
			n.Run("mux", "send", "-L", "own", pane.ID, fmt.Sprintf("Question %d.", round), "--await").Want(0)
			if got := n.Run("msg", "last", "-L", "own", pane.ID).Want(0).Stdout; got != reply+"\n" {
				t.Errorf("the last reply is %q, want %q", got, reply)
			}
		}
		listed := func() string {
			var all []fleet.Agent
			n.Run("agents", "-L", "own", "--json").Want(0).JSON(&all)
			return string(all[0].Doing())
		}
		for round := range 3 {
			exchange(round)
		}

		interrupt := func(steps ...model.Step) {
			t.Helper()
			calls := len(n.Model.Calls(n.program))
			n.script(append(steps, model.Say("Never said.").Until(t.Context().Done()))...)
			n.Run("mux", "send", "-L", "own", pane.ID, "Work.").Want(0)
			n.waitCalls(calls + len(steps) + 1)
			n.Wait("agents to say active", func() bool { return listed() == "active" })
			n.holds(n.Run("mux", "send", "-L", "own", pane.ID, "Too soon.").Want(1).Stderr, "its agent is active")
			pane.Keys("Escape")
			n.Wait("agents to say idle", func() bool { return listed() == "idle" })
			n.holds(n.Run("mux", "await", "-L", "own", pane.ID, "--timeout", "10").Want(0).Stdout, "idle")
		}
		if interrupt(); n.program == model.Claude { // before its first word, Esc puts the prompt back
			pane.WaitFor("❯\u00a0Work.")
			n.holds(n.Run("mux", "send", "-L", "own", pane.ID, "Over it.").Want(1).Stderr, "holds a draft")
			n.Run("mux", "send", "-L", "own", pane.ID, "--key", "C-u").Want(0)
			n.Wait("an empty input box", func() bool { return !strings.Contains(pane.Screen(), "❯\u00a0Work.") })
			interrupt(model.Run("echo step"))
		}
		exchange(3)
	})
}
