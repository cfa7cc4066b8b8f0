//go:build agents

package agenttest

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

const twoTurnsApart = "steps: [{ask: a, prompt: first}, {human: wait}, {id: two, ask: a, prompt: second}]\noutputs: {reply: '${{ steps.two.reply }}'}"

func (n night) sleepSoon() { n.Write(n.Home+"/.config/rkflow/config.yaml", "sleep_after: 1s") }

func (n night) waitLog(part string) {
	n.t.Helper()
	n.Wait(part+" in the log", func() bool { return strings.Contains(n.Run("log", "r").Stdout, part) })
}

func (n night) sleepsAndComesBack() {
	n.t.Helper()
	n.waitLog("sleeps until its next use")
	n.script(model.Say("Back."))
	n.answer("yes").Want(0)
	n.holds(string(n.status().Outputs), `"Back."`)
	n.knew(len(n.Model.Calls(n.program))-1, "first", "second")
}

func TestSleep(t *testing.T) {
	eachProgram(t, func(n night, _ *testing.T) {
		n.sleepSoon()
		n.script(model.Run("touch ran"), model.Say("Ran."))
		n.start(twoTurnsApart).Wait().Want(3)
		n.sleepsAndComesBack()
	})
}

func TestSleepOverACP(t *testing.T) {
	eachOverACP(t, func(n night, _ *testing.T) {
		n.sleepSoon()
		n.startACP(twoTurnsApart).Wait().Want(3)
		n.sleepsAndComesBack()
	})
}

func TestSleepWaitsForWorkInTheBackground(t *testing.T) {
	for p, start := range map[model.Program]model.Step{
		model.Claude: inBackground(untilOpen),
		model.Codex:  model.Tool("exec_command", `{"cmd": "`+untilOpen+`", "yield_time_ms": 250, "sandbox_permissions": "require_escalated", "justification": "A server."}`),
	} {
		t.Run(string(p), func(t *testing.T) {
			n := newNight(t, p)
			n.sleepSoon()
			n.Setenv("RKFLOW_TEST_WAKE", "1s")
			n.script(start, model.Say("Started."))
			n.start(twoTurnsApart).Wait().Want(3)
			n.waitLog("stays awake: it has")
			n.Write("open", "")
			n.sleepsAndComesBack()
		})
	}
}
