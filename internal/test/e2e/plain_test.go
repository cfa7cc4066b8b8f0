package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// These agents are the few lines of shell that a user would write.

const askTwo = `
steps:
  - {id: x, ask: a, prompt: "first\ntask"}
  - {id: y, ask: a, prompt: second task}
outputs:
  both: ${{ steps.x.reply }}|${{ steps.y.reply }}
`

func (r rig) plain(keys, script, rest string) {
	path := r.Write(r.Root+"/agent", "#!/bin/bash\nhook() { printf %s \"$2\" | \"$RKFLOW_BIN\" hook custom \"$1\"; }\n"+script)
	r.flow("agents: {a: {command: [" + path + "], " + keys + "}}" + rest)
}

func TestALineReaderTakesOnePromptATurn(t *testing.T) {
	t.Parallel()
	agents := map[string][2]string{
		"hooks":             {"", `hook ready; while read l; do hook active "$l"; hook idle "got $l"; done`},
		"readline":          {"", `bind 'set enable-bracketed-paste off'; (sleep 0.3; hook ready) & while read -e -p '> ' l; do hook active "$l"; hook idle "got $l"; done`},
		"only idle":         {"", `hook ready; while read l; do hook idle "got $l"; done`},
		"its own words":     {"", `hook ready; while read l; do hook active "a task"; hook idle "got $l"; done`},
		"a slow start":      {"", `sleep 4; while read -t 0.1 l; do :; done; hook ready; while read l; do hook active "$l"; hook idle "got $l"; done`},
		"ready in its echo": {"ready: '^> '", `while read -p '> ' l; do sleep 1; echo "got $l"; done`},
		"busy that stays":   {"ready: '^> $', busy: thinking", `while read -p '> ' l; do printf 'thinking\n'; sleep 1; echo "got $l"; done`},
	}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		agent := agents[name]
		t.Run(name, func(t *testing.T) {
			r := newVariant(t)
			r.plain(agent[0], agent[1], askTwo)
			equal(t, "the replies", strings.ReplaceAll(output(t, r.run().Want(0), "both"), "thinking\n", ""), "got first task|got second task")
		})
	}
}

func TestALateReplyIsNotTheNextSteps(t *testing.T) {
	r := newRig(t)
	r.plain("", `trap '' INT; hook ready; while read l; do sleep 2; hook idle "got $l"; done`, strings.Replace(askTwo, "id: x,", "id: x, timeout: 1, check: false,", 1))
	equal(t, "the replies", output(t, r.run().Want(0), "both"), "|got second task")
}

func TestAPlainQuestionGoesToAPerson(t *testing.T) {
	r := newRig(t)
	r.plain("ready: '^> $'", `while read -p '> ' l; do read -p 'Delete the old files? [y/N] ' a; echo "took $a"; done`, askOnce)
	r.run().Want(3)
	contains(t, r.pending("question").Question, "Delete the old files?")
	equal(t, "the reply", output(t, r.answer("n").Want(0), "reply"), "took n")
}

func TestADraftInAnAdoptedPaneIsKept(t *testing.T) {
	r := newRig(t)
	pane := r.NewPane("mine", "bash", "-c", `while read -p '> ' l; do echo "got $l"; done`)
	pane.WaitFor(">")
	pane.Keys("my draft")
	pane.WaitFor("my draft")
	r.flow("agents: {a: {pane: '" + pane.ID + "', ready: '^> '}}" + askOnce)
	runner := r.start("-L", "mine")
	r.waitWhy("draft")
	pane.Keys("Enter")
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "got the prompt")
}

func TestASkippedTurnGivesNoVerdict(t *testing.T) {
	r := newRig(t)
	r.plain("", `hook ready; while read l; do hook active "$l"; test -e took && hook idle 'VERDICT: approve'; touch took; done`, askVerdict)
	runner := r.start()
	r.Wait("the prompt", func() bool { return r.Exists("took") })
	runner.Kill()
	r.Tmux("rkflow-r", "kill-server")
	r.resume().Want(3)
	r.pending("unknown_fate")
	contains(t, r.answer("skip").Want(1).Stderr, "skipped")
}

func TestMuxSendGivesALineReaderOnePrompt(t *testing.T) {
	t.Parallel()
	const loop = `echo reading; while read l; do echo "$l" >>got; done`
	for name, argv := range map[string]func(r rig) []string{
		"a program": func(rig) []string { return []string{"sh", "-c", "echo reading; exec tee got"} },
		"a script":  func(r rig) []string { return []string{r.Write(r.Root+"/agent", "#!/bin/bash\n"+loop)} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			pane := r.NewPane("s", argv(r)...)
			pane.WaitFor("reading")
			r.Run("mux", "send", "-L", "s", pane.ID, "first\nsecond").Want(0)
			r.Wait("the prompt", func() bool { return r.Exists("got") && strings.Contains(r.Read("got"), "second") })
			equal(t, "the prompts", r.Read("got"), "first second\n")
		})
	}
}

func TestMuxSendGivesAShellEachLine(t *testing.T) {
	t.Parallel()
	for name, running := range map[string]string{
		"at its prompt": "",
		"busy":          `sh -c 'touch busy; until [ -e go ]; do sleep 0.1; done'`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			pane := r.NewPane("s", "PS1=ready> ", "sh")
			pane.WaitFor("ready>")
			if running != "" {
				r.Run("mux", "send", "-L", "s", pane.ID, running).Want(0)
				r.Wait("the command", func() bool { return r.Exists("busy") })
			}
			r.Run("mux", "send", "-L", "s", pane.ID, "echo first >>got\necho second >>got").Want(0)
			r.Write("go", "")
			r.Wait("the commands", func() bool { return r.Exists("got") && strings.Contains(r.Read("got"), "second") })
			equal(t, "what they wrote", r.Read("got"), "first\nsecond\n")
		})
	}
}
