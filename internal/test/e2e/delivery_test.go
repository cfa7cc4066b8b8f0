package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

const askThrice = `
steps:
  - max: 3
    loop:
      - {id: one, ask: a, prompt: "prompt ${{ loop.round }}"}
outputs:
  reply: ${{ steps.one.reply }}
`

const askFile = `
inputs: {text: {}}
steps:
  - {ask: a, prompt: "${{ inputs.text }}"}
  - {ask: a, prompt: "${{ inputs.text }}"}
`

func TestEveryWayOfReportingTakesTurns(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Default: scripted.Turn{Reply: "reply {{n}}"}}, askThrice)
		equal(t, "the reply", output(t, r.run().Want(0), "reply"), "reply 3")
		took(t, a, "prompt 1", "prompt 2", "prompt 3")
		equal(t, "servers left", r.Servers(), nil)
	}, allReports()...)
}

func TestASwallowedEnterIsPressedAgain(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		early := scripted.EarlyEnter{MinMS: 100, MaxMS: 800, Seed: 1, Swallow: report == scripted.Option}
		a := r.solo(scripted.Script{Report: report, EarlyEnter: early, Default: scripted.Turn{Reply: "reply {{n}}"}}, askThrice)
		equal(t, "the reply", output(t, r.run().Want(0), "reply"), "reply 3")
		took(t, a, "prompt 1", "prompt 2", "prompt 3")
		if len(a.Log().Of(scripted.Mistook)) == 0 {
			t.Error("no Enter was swallowed")
		}
	}, allReports()...)
}

func TestALateStartHookCastsNoDoubtOnAPromptInTheTranscript(t *testing.T) {
	r := newRig(t)
	hello := r.Gate("hello")
	turn := scripted.Turn{LosePromptHook: true, Wait: scripted.Pause{MS: 7000}} // longer than a doubt is borne
	a := r.solo(scripted.Script{Report: scripted.Claude, Hello: hello.Pause(), Default: turn}, askOnce)
	runner := r.start("--unattended")
	r.Wait("the Enter", func() bool { return len(a.Log().Of(scripted.Pasted)) == 1 && r.Tmux("rkflow-r", "list-buffers") == "" })
	hello.Open()
	runner.Wait().Want(0)
	took(t, a, "the prompt")
}

func TestASlowAgentGetsOnePromptAndOneEnter(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Start: scripted.Pause{MS: 1500}, Read: scripted.Pause{MS: 2000}}, askOnce)
		r.run().Want(0)
		equal(t, "the prompts", a.Prompts(), []string{"the prompt"})
		if slices.Contains(a.Log().Texts(scripted.Stray), "Enter") {
			t.Error("it got a spare Enter")
		}
	}, hooked()...)
}

func TestAChipIsAnEcho(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Chips: true}, askFile)
		text := strings.Repeat("a line\n", 126) + "the end"
		r.run("text=" + text).Want(0)
		took(t, a, text, text)
		equal(t, "pastes", len(a.Log().Of(scripted.Pasted)), 2)
	}, hooked()...)
}

func TestLongPromptsArriveWhole(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1 << 10, 17 << 10, 200 << 10} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			r := newRig(t)
			r.Setenv("LANG", "C")
			a := r.solo(scripted.Script{}, askFile)
			line := "日本語 العربية Ελληνικά 👩‍👩‍👧 e\u0301\t#{pane_id} $HOME\n"
			text := "-" + strings.Repeat(line, size/len(line)) + "end;"
			r.run("--file", "text="+r.Write(r.Root+"/text", text)).Want(0)
			equal(t, "the prompts", a.Prompts(), []string{text, text})
		})
	}
}

func TestControlBytesInAPromptAreNotKeys(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{}, askFile)
	r.run("text=\x1b[31mred\x1b[0m \x1b[201~\r\x03next").Want(0)
	took(t, a, "red \nnext", "red \nnext")
}

func TestAProgramsCommandsArriveAsText(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude}, "steps:\n  - {ask: a, prompt: '!touch x'}\n  - {ask: a, prompt: /clear}\n")
	r.run().Want(0)
	took(t, a, "!touch x", "\u2800/clear")
}

// twoTurns has a person's gate between its turns.
const twoTurns = `
steps:
  - {ask: a, prompt: first}
  - human: Go on?
  - {id: one, ask: a, prompt: second}
outputs:
  reply: ${{ steps.one.reply }}
`

func TestCopyModeIsLeftBeforeAPaste(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{}, twoTurns)
	r.run().Want(3)
	r.Tmux("rkflow-r", "copy-mode")
	r.Tmux("rkflow-r", "set-hook", "-g", "after-paste-buffer", "copy-mode")
	r.answer("yes").Want(0)
	took(t, a, "first", "second")
}

func TestAShellThatReplacedTheAgentGetsNoPrompt(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Default: scripted.Turn{Exit: true}})
	pane := r.NewPane("mine", append([]string{"bash", "-c", `"$@"; PS1=shell: exec bash --norc`, "-"}, append([]string{"env", "RKFLOW_BIN=" + a.Argv()[0]}, a.Argv()...)...)...)
	a.WaitFor(scripted.Ready, 1)
	r.flow("agents: {a: {pane: '" + pane.ID + "'}}\n" + strings.Replace(twoTurns, "second", "touch typed", 1))
	r.run("-L", "mine").Want(3)
	pane.WaitFor("shell:")
	contains(t, r.answer("yes").Want(1).Stderr, "shell")
	if strings.Contains(pane.Screen(), "touch") {
		t.Errorf("the shell got the prompt:\n%s", pane.Screen())
	}
	r.Run("cancel", "r").Want(0)
	equal(t, "the adopted pane's marks", pane.Format("#{@rkflow_claim}#{@rkflow_agent}#{pane_dead}"), "0")
}

func TestTheUsersSettingsMakeNoDifference(t *testing.T) {
	r := newRig(t)
	r.Write(r.Home+"/.tmux.conf", "set -g base-index 1\nset -g pane-base-index 1\nset -g default-command false\nset -g destroy-unattached on\n")
	r.Setenv("SHELL", r.Write(r.Root+"/shell", "#!/bin/sh\nread key\nexit 1\n"))
	r.Setenv("LANG", "")
	r.Setenv("LC_ALL", "C")
	dir := r.Path(`it's a #{dir};`)
	r.Write(dir+"/file", "")
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "naïve ✓"}})
	r.flow(fmt.Sprintf(`agents: {a: {%s, dir: %q, args: ["$HOME;", "a 'b'"], env: {X: "$y; #{z}"}}}`, declare(a, scripted.Claude), dir) + askOnce)
	equal(t, "the reply", output(t, r.run().Want(0), "reply"), "naïve ✓")
	started := a.WaitFor(scripted.Started, 1)
	equal(t, "the directory", started.Dir, dir)
	contains(t, strings.Join(started.Argv, "\n")+"\n", "\n$HOME;\na 'b'\n")
	contains(t, strings.Join(started.Env, "\n"), "X=$y; #{z}", "LC_ALL=C.UTF-8")
}

func TestAWallGoesToAPerson(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Wall: true}, askOnce)
	r.run().Want(3)
	wall := r.pending("wall")
	equal(t, "keys before the answer", len(a.Log().Of(scripted.Answered))+len(a.Log().Of(scripted.Pasted)), 0)
	yes := slices.IndexFunc(wall.Choices, func(c string) bool { return strings.HasPrefix(c, "Yes") })
	r.answer("maybe").Want(2)
	r.answer(wall.Choices[yes]).Want(0)
	took(t, a, "the prompt")
}

func TestAnAgentThatCannotStartSaysWhy(t *testing.T) {
	r := newRig(t)
	r.flow("agents: {a: {command: [sh, -c, 'echo no such model; exit 3']}}" + askOnce)
	contains(t, r.run().Want(1).Stderr, "exited before it took its prompt", "no such model")
}
