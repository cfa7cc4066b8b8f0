package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux/tmux"
)

// goOn is what an agent is told after a turn that was cut short.
const goOn = "Your last turn was cut short. Go on with it from where you stopped, and give your answer as it was asked for."

func (r rig) waitActive() {
	r.t.Helper()
	r.Wait("the turn", func() bool { s := r.status(); return len(s.Agents) > 0 && s.Agents[0].State == "active" })
}

// say is a person who types a prompt into the pane of a, and waits for its end.
func (r rig) say(a *testrig.Agent, text string) {
	r.t.Helper()
	before := len(a.Log().Of(scripted.Ended))
	r.pane("a").Keys(text, "Enter")
	a.WaitFor(scripted.Ended, before+1)
}

func TestADraftHoldsThePromptAndIsKept(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Suggestion: "run the tests", Default: scripted.Turn{Reply: "to {{prompt}}"}}, twoTurns)
		r.run().Want(3)
		r.pane("a").Keys("half a")
		r.pane("a").WaitFor("half a")
		runner := r.Start("answer", "r", "yes", "--resume", "--json", "--unattended")
		r.waitWhy("holds a draft")
		equal(t, "the pastes", a.Log().Texts(scripted.Pasted), []string{"first"})
		r.pane("a").Keys(" thought", "Enter")
		equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "to second")
		took(t, a, "first", "half a thought", "second")
	}, hooked()...)
}

func TestADraftIsKeptThoughTheProgramWasReadyBeforeItDrew(t *testing.T) {
	r := newRig(t)
	r.plain("", `hook ready; while read l; do hook active "$l"; hook idle "got $l"; printf 'late> '; done`, twoTurns)
	r.run().Want(3)
	r.pane("a").WaitFor("late>")
	r.pane("a").Keys("half a")
	r.pane("a").WaitFor("half a")
	runner := r.Start("answer", "r", "yes", "--resume", "--json", "--unattended")
	r.waitWhy("holds a draft")
	r.pane("a").Keys("C-u")
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "got second")
}

func TestAPersonsConversationIsNoReply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		report scripted.Report
		say    string
		dead   bool
	}{
		"watched":                {scripted.Claude, "Let me see.", false},
		"unwatched":              {scripted.Claude, "Let me see.", true},
		"before its first word":  {scripted.Claude, "", true},
		"another program":        {scripted.Custom, "", true},
		"another, while watched": {scripted.Custom, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.solo(scripted.Script{
				Report: c.report, Turns: []scripted.Turn{{Say: c.say, Wait: r.Gate("never").Pause()}}, Default: scripted.Turn{Reply: "turn {{n}}"},
			}, askOnce)
			runner := r.start()
			r.waitActive()
			if c.dead {
				runner.Kill()
			}
			r.pane("a").Keys("Escape")
			a.WaitFor(scripted.Ended, 1)
			r.pane("a").Keys("C-u")
			r.say(a, "why so slow")
			r.say(a, "never mind")
			if c.dead {
				runner = r.Start("resume", "r", "--unattended")
			}
			contains(t, runner.Wait().Want(1).Stderr, "interrupted")
			equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "turn 4")
			again := goOn
			if c.report == scripted.Claude && c.say == "" { // it has forgotten the prompt
				again = "the prompt"
			}
			took(t, a, "the prompt", "why so slow", "never mind", again)
		})
	}
}

func TestAReplyStandsThoughAPersonTalksAfterIt(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		gate := r.Gate("reply")
		a := r.solo(scripted.Script{Report: report, Default: scripted.Turn{Wait: gate.Pause(), Reply: "to {{prompt}}"}}, askOnce)
		runner := r.start()
		a.WaitFor(scripted.Prompted, 1)
		runner.Kill()
		gate.Open()
		a.WaitFor(scripted.Ended, 1)
		r.say(a, "thanks")
		equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "to the prompt")
	}, hooked()...)
}

func TestAPromptThatAPersonIsEditingIsKept(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Wait: r.Gate("never").Pause()}}}, askOnce)
	runner := r.start()
	r.waitActive()
	r.pane("a").Keys("Escape")
	a.WaitFor(scripted.Ended, 1)
	r.pane("a").Keys(", but in Go")
	contains(t, runner.Wait().Want(1).Stderr, "was interrupted in its pane")
	contains(t, r.pane("a").Screen(), "the prompt, but in Go")
}

func TestWordsAddedToAnUnsentPromptAreNotSent(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("read")
	a := r.solo(scripted.Script{Report: scripted.Claude, Read: gate.Pause()}, askOnce)
	runner := r.start()
	r.Wait("the paste", func() bool {
		return len(a.Log().Of(scripted.Ready)) > 0 && len(r.Tmux("rkflow-r", "list-buffers", "-F", "x")) == 1
	})
	runner.Kill()
	gate.Open()
	r.pane("a").Keys(" and half a")
	r.pane("a").WaitFor("the prompt and half a")
	r.resume().Want(3)
	contains(t, r.pending("unknown_fate").Question, "holds something else", "the prompt and half a")
	took(t, a)
}

// No hook runs at an Esc, so the pane's state goes on saying active.
func TestMuxKillSparesATurnOnlyUntilEsc(t *testing.T) {
	r := newRig(t)
	a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Say: "Let me see.", Wait: r.Gate("never").Pause()}}})
	r.NewPane("s", "cat") // keeps the server
	pane.Keys("the prompt", "Enter")
	pane.WaitFor("Let me see.")
	r.Tmux("s", "set", "-p", "-t", pane.ID, tmux.StateOption, fmt.Sprint("active:", time.Now().Unix()))
	contains(t, r.Run("mux", "kill", "-L", "s", pane.ID).Want(1).Stderr, "its agent is active")
	pane.Keys("Escape")
	a.WaitFor(scripted.Ended, 1)
	pane.WaitFor("Interrupted")
	equal(t, "the report", r.Run("mux", "kill", "-L", "s", pane.ID).Want(0).Stdout, "killed "+pane.ID+"\n")
}
