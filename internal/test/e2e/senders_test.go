package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestSendersNeverInterleave(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Silent, Read: scripted.Pause{MS: 20}})
	pane := r.NewPane("s", a.Argv()...)
	a.WaitFor(scripted.Ready, 1)
	var want []string
	var senders []*testrig.Proc
	for i := range 8 {
		want = append(want, fmt.Sprintf("message %d\nends here %d", i, i))
		senders = append(senders, r.Start("mux", "send", "-L", "s", pane.ID, want[i]))
	}
	for _, sender := range senders {
		sender.Wait().Want(0)
	}
	a.WaitFor(scripted.Prompted, len(want))
	equal(t, "the prompts", slices.Sorted(slices.Values(a.Prompts())), want)
}

func TestASendWaitsForAFlowsTurn(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Turns: []scripted.Turn{{Wait: gate.Pause()}}}, "steps:\n  - {ask: a, prompt: first}\n  - human: End?\n")
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	runner.Kill()
	contains(t, r.Run("mux", "send", "-L", "rkflow-r", "a", "early", "--timeout", "0.2").Want(1).Stderr, "a turn of the run r")
	sender := r.Start("mux", "send", "-L", "rkflow-r", "a", "second", "--await")
	gate.Open()
	r.resume().Want(3)
	equal(t, "the report", strings.Fields(sender.Wait().Want(0).Stdout)[0], "idle")
	took(t, a, "first", "second")
}

func TestASendPressesASwallowedEnterAgain(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Option, EarlyEnter: scripted.EarlyEnter{MinMS: 700, MaxMS: 800, Swallow: true}})
	pane := r.NewPane("s", a.Argv()...)
	a.WaitFor(scripted.Ready, 1)
	r.Run("mux", "send", "-L", "s", pane.ID, "once only", "--await").Want(0)
	took(t, a, "once only")
}

func TestASendClearsAProbeButNoDraft(t *testing.T) {
	r := newRig(t)
	a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Claude})
	pane.Keys("¤ each")
	pane.WaitFor("¤ each")
	contains(t, r.Run("mux", "send", "-L", "s", pane.ID, "early").Want(1).Stderr, "holds a draft")
	pane.Keys("C-u", "¤¤")
	pane.WaitFor("¤¤")
	r.Run("mux", "send", "-L", "s", pane.ID, "the prompt").Want(0)
	a.WaitFor(scripted.Prompted, 1)
	equal(t, "the prompts", a.Prompts(), []string{"the prompt"})
}
