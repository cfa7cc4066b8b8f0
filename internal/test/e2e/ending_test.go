package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/state"
)

const askThenTouch = `
steps:
  - {id: one, ask: a, prompt: the prompt}
  - run: touch next
outputs:
  reply: ${{ steps.one.reply }}
`

func TestAnEndingThatIsNoReplyFailsTheStep(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		turn scripted.Turn
		want string
	}{
		"an error":               {scripted.Turn{Error: "no such model"}, "no such model"},
		"an error, with no hook": {scripted.Turn{Error: "no such model", LoseStopHook: true}, "no such model"},
		"a death":                {scripted.Turn{Say: "Last words.", Wait: scripted.Pause{MS: 200}, Die: true}, "Last words."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c.turn.Write = map[string]string{"half": "done"}
			a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{c.turn}, Default: scripted.Turn{Reply: "whole"}}, askThenTouch)
			contains(t, r.run().Want(1).Stderr, c.want)
			equal(t, "the next step ran", r.Exists("next"), false)
			equal(t, "its work", r.Read("half"), "done")
			equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "whole")
			took(t, a, "the prompt", goOn)
		})
	}
}

func TestEscFailsTheStep(t *testing.T) {
	t.Parallel()
	for name, say := range map[string]string{"after its first word": "Let me see.", "before it": ""} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Say: say, Wait: r.Gate("never").Pause()}}}, askThenTouch)
			runner := r.start()
			r.waitActive()
			r.pane("a").Keys("Escape")
			contains(t, runner.Wait().Want(1).Stderr, "was interrupted in its pane")
			equal(t, "the next step ran", r.Exists("next"), false)
			r.resume().Want(0)
			took(t, a, "the prompt", map[bool]string{true: goOn, false: "the prompt"}[say != ""])
		})
	}
}

func TestABusyLookingFooterDoesNotProlongATurn(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Say: "✻ Working… (3s · esc to interrupt)", Footer: "1 shell running…"}}, askThrice)
	r.run().Want(0)
	if gap := a.WaitFor(scripted.Prompted, 3).Time.Sub(a.WaitFor(scripted.Ended, 2).Time); gap > 5*time.Second {
		t.Errorf("the next prompt came %s after the end of the turn", gap)
	}
}

func TestAStopWithWorkInTheBackgroundIsNoReply(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("subagent")
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Background: "I have started it.", Wait: gate.Pause(), Reply: "It is done."}}, askThenTouch)
	runner := r.start()
	r.waitWhy("in the background")
	runner.Kill()
	runner = r.Start("resume", "r", "--json")
	r.Wait("the runner", func() bool { return r.status().Runner })
	r.waitWhy("in the background")
	gate.Open()
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "It is done.")
	took(t, a, "the prompt")
}

func TestAUsageLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	const stop = "Stop and wait for limit to reset"
	for name, menu := range map[string][]string{"a notice": nil, "a menu": {"Upgrade your plan", stop}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Setenv("TZ", "Asia/Tokyo")
			wake := time.Now().Add(8 * time.Second).Truncate(time.Second)
			a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{
				{Limit: fmt.Sprint("Claude AI usage limit reached|", wake.Unix()), Menu: menu},
				{Quiet: true, Wait: scripted.Pause{MS: 2500}, Reply: "at last"},
			}}, `
steps:
  - id: rounds
    max: 1
    until: ${{ true }}
    loop:
      - {id: one, ask: a, prompt: the prompt}
outputs:
  reply: ${{ steps.one.reply }} in round ${{ steps.rounds.count }}
`)
			when := "goes on at " + wake.In(time.FixedZone("", 9*3600)).Format("Jan 2 15:04")
			runner := r.start()
			r.waitWhy(when)
			runner.Kill()
			contains(t, r.Run("log", "r").Want(0).Stdout, when)
			equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "at last in round 1")
			took(t, a, "the prompt", goOn)
			if early := wake.Sub(a.WaitFor(scripted.Prompted, 2).Time); early > 0 {
				t.Errorf("it went on %s early", early)
			}
			equal(t, "the answers", strings.Join(a.Log().Texts(scripted.Answered), "|"), map[bool]string{true: stop}[menu != nil])
		})
	}
}

func TestAStallGoesToAPerson(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Say: "Hm.", Wait: r.Gate("never").Pause()}}}, "stall: 2s"+askThenTouch)
	r.run().Want(3)
	first := r.pending("stalled")
	r.answer("wait").Want(3)
	if again := r.pending("stalled"); again.ID == first.ID || again.Since.Sub(first.Since) < 2*time.Second {
		t.Errorf("it asked %+v, and then %+v", first, again)
	}
	equal(t, "the interrupts", len(a.Log().Of(scripted.Interrupted)), 0)
	contains(t, r.answer("stop").Want(1).Stderr, "stalled, and was stopped")
	a.WaitFor(scripted.Interrupted, 1)
	equal(t, "the next step ran", r.Exists("next"), false)
	took(t, a, "the prompt")
}

func TestASpooledEventThatCannotBeReadIsLogged(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause(), Reply: "whole"}}, askOnce)
	runner := r.start()
	r.waitActive()
	run, err := state.Home(r.State).Run("r")
	if err != nil {
		t.Fatal(err)
	}
	r.Write(run.Path("spool", "1-cut.json"), `{"agent": "a", "ev`)
	gate.Open()
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "whole")
	equal(t, "the warnings", strings.Count(r.Run("log", "r").Want(0).Stdout, "1-cut.json cannot be read"), 1)
}
