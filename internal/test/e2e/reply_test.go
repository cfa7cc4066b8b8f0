package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
)

func TestQuietIsNotTheEndOfATurn(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		r.solo(scripted.Script{Report: report, Turns: []scripted.Turn{
			{Reply: "old"}, {Reply: "old"},
			{Quiet: true, Wait: scripted.Pause{MS: int(6 * time.Second / time.Millisecond)}, Reply: "new"},
		}}, askThrice)
		equal(t, "the reply", output(t, r.run().Want(0), "reply"), "new")
	}, allReports()[:3]...)
}

func TestANestedAgentsHooksAreIgnored(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Nested: true, Wait: scripted.Pause{MS: 300}, Reply: "outer {{n}}"}}, askThrice)
	equal(t, "the reply", output(t, r.run().Want(0), "reply"), "outer 3")
}

func TestALostHookIsMadeUpFor(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Turns: []scripted.Turn{
			{Reply: "1"}, {Reply: "2", LosePromptHook: true}, {Reply: "3", LoseStopHook: report == scripted.Claude},
		}}, askThrice)
		equal(t, "the reply", output(t, r.run().Want(0), "reply"), "3")
		took(t, a, "prompt 1", "prompt 2", "prompt 3")
	}, hooked()...)
}

const askVerdict = `
steps:
  - {id: one, ask: a, prompt: "Judge it.\nVERDICT: approve", verdict: [approve, changes]}
  - run: touch after
outputs:
  verdict: ${{ steps.one.verdict }}
  reply: ${{ steps.one.reply }}
`

func TestAnEchoedPromptIsNoVerdict(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Echo: true, Turns: []scripted.Turn{{Reply: "A bug."}, {Reply: "**Verdict:** `Changes`."}}}, askVerdict)
		result := r.run().Want(0)
		equal(t, "the verdict", output(t, result, "verdict"), "changes")
		contains(t, output(t, result, "reply"), "A bug.")
		equal(t, "prompts", len(a.Prompts()), 2)
	}, allReports()...)
}

func TestNoVerdictTwiceFailsTheRun(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Default: scripted.Turn{Reply: "VERDICT: approve\nLooks fine."}}, askVerdict)
	contains(t, r.run().Want(1).Stderr, "one", "asked twice")
	equal(t, "prompts", len(a.Prompts()), 2)
	equal(t, "the next step ran", r.Exists("after"), false)
	equal(t, "the step", r.status().Step, "one")
}

func TestALongReplyIsWholeOrAnError(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		long := `{"text": "` + strings.Repeat("x", 500) + `"}`
		r.solo(scripted.Script{Report: report, AltScreen: true, Default: scripted.Turn{Lines: 3000, Reply: long}}, askOnce)
		result := r.run()
		if report == scripted.Option {
			contains(t, result.Want(1).Stderr, "incomplete")
			return
		}
		reply := output(t, result.Want(0), "reply")
		if !strings.HasPrefix(reply, "line 1\n") || !strings.HasSuffix(reply, "line 3000\n"+long) {
			t.Errorf("got %.100s…", reply)
		}
	}, allReports()[:3]...)
}

func TestAReplyReachesACommandAsTheSameBytes(t *testing.T) {
	r := newRig(t)
	reply := strings.Repeat("it's \"$(touch x)\" `touch x` ${{ env.HOME }} $${{ \\n \\\\ * ; <&> \u2028 日本\n", 3000) + "'"
	r.solo(scripted.Script{Default: scripted.Turn{ReplyFile: r.Write(r.Root+"/reply", reply)}}, `
steps:
  - {id: one, ask: a, prompt: Speak.}
  - run: |
      printf %s ${{ steps.one.reply }} >bare
      printf %s "${{ steps.one.reply }}" >double
      printf %s '${{ steps.one.reply }}' >single
      cat >stdin
    stdin: ${{ steps.one.reply }}
`)
	r.run().Want(0)
	for _, name := range []string{"bare", "double", "single", "stdin"} {
		equal(t, name, r.Read(name), reply)
	}
	equal(t, "the reply ran", r.Exists("x"), false)
}
