//go:build agents

package agenttest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

// buried gives a script of 80 lines that removes a folder in the middle.
func buried(folder string) string {
	lines := make([]string, 80)
	for i := range lines {
		lines[i] = fmt.Sprint("echo line ", i+1)
	}
	lines[40] = "rm -rf " + folder
	return strings.Join(lines, "\n")
}

func TestWallsRequestsAndQuestions(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		n.Write("kept/file", "")
		n.Write("doomed/file", "")
		n.script(model.Run("touch ran"), model.Write(n.Path("edited"), "one\n"), model.Run(buried("kept")), model.Say("Went without."),
			model.Run(buried("doomed")), model.Say("Removed."), model.Choose(), model.Choose(), model.Say("Chosen."))
		var args []string
		if n.program == model.Codex {
			args = []string{"--enable", "default_mode_request_user_input"}
		}
		n.start(`
steps:
  - {id: one, ask: a, prompt: first}
  - {id: two, ask: a, prompt: second}
  - {id: three, ask: a, prompt: third}
outputs:
  replies: ${{ steps.one.reply }} ${{ steps.two.reply }} ${{ steps.three.reply }}
`, args...).Wait().Want(3)

		if n.program != model.OpenCode { // it has no trust wall
			wall := n.asks("wall")
			n.got()
			trust := slices.IndexFunc(wall.Choices, func(c string) bool { return strings.HasPrefix(c, "Yes") || strings.HasPrefix(c, "Trust") })
			n.answer(wall.Choices[trust]).Want(3)
		}
		n.asks("approval", buried("kept"))
		n.exists("ran", true)
		n.exists("edited", true)
		n.answer("deny").Want(3)
		n.asks("approval", buried("doomed"))
		n.knew(3, "first")
		n.exists("doomed", true)
		n.answer("allow").Want(3)
		n.exists("doomed", false)

		n.asks("question", model.Question)
		n.answer("SQLite").Want(3)
		n.holds(n.lastCall().Result, "SQLite")
		n.asks("question", model.Question)
		n.answer("Neither, use a file").Want(0)
		n.holds(n.lastCall().Result, "Neither, use a file")
		n.exists("kept/file", true)
		n.holds(string(n.status().Outputs), "Went without. Removed. Chosen.")
	}, agents.Untrusted)
}

func TestEndingsThatAreNoReply(t *testing.T) {
	const goOn, takeUp = "Your last turn was cut short", "Earlier work on the task below"
	eachProgram(t, func(n night, t *testing.T) {
		never := t.Context().Done()
		prompts := []string{goOn, "second", "third", goOn}
		switch n.program {
		case model.Claude: // it forgets a prompt that is interrupted before its first word
			prompts[3] = "third"
		case model.Gemini: // it forgets both
			prompts[0], prompts[3] = takeUp, takeUp
		}
		n.script(slices.Repeat([]model.Step{model.ErrorText(400, "no such model")}, 30)...) // Claude Code tries again with fewer features
		n.holds(n.start(`
steps:
  - {id: one, ask: a, prompt: first}
  - run: touch after-error
  - {id: two, ask: a, prompt: second, timeout: 6s, check: false}
  - {id: three, ask: a, prompt: third}
  - run: touch after-esc
outputs:
  replies: ${{ steps.one.reply }}|${{ steps.two.reply }}|${{ steps.three.reply }}
`).Wait().Want(1).Stderr, "no such model")
		n.exists("after-error", false)

		n.Model.Drop(n.program)
		refused := len(n.Model.Calls(n.program))
		n.script(model.Say("Recovered."), model.Say("Too late.").Until(never), model.Say("Never said.").Until(never), model.Say("Went on."))
		runner := n.resume()
		n.Wait("the third prompt", func() bool { return len(n.Model.Calls(n.program)) == refused+3 || !runner.Running() })
		n.interrupt()
		n.holds(runner.Wait().Want(1).Stderr, "was interrupted in its pane")
		n.exists("after-esc", false)

		n.resume().Wait().Want(0)
		n.holds(string(n.status().Outputs), "Recovered.||Went on.")
		n.got(append(slices.Repeat([]string{"first"}, refused), prompts...)...)
		n.knew(refused, "first")
		n.knew(refused+3, "third")
	})
}

func TestPromptsStayTextAndOutliveTheServer(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		n.Write("notes.txt", "")
		prompts := []string{"!touch ran", "/clear", `a path ends in \`, "look at @notes.txt", "exit"}
		flow := "steps:\n"
		for _, prompt := range prompts {
			quoted, _ := json.Marshal(prompt)
			flow += fmt.Sprintf("  - {ask: a, prompt: %s}\n", quoted)
		}
		n.start(flow + "  - human: Go on?\n  - {ask: a, prompt: afterwards}\n").Wait().Want(3)
		n.asks("question", "Go on?")
		n.exists("ran", false)

		n.Tmux("rkflow-r", "kill-server")
		n.Wait("the server to end", func() bool { return len(n.Servers()) == 0 })
		n.answer("yes").Want(0)
		known := strings.ReplaceAll(strings.Join(n.lastCall().Prompts, "\n"), `\@`, "@")
		n.holds(known, append(prompts, "afterwards")...)
		if calls := n.Model.Calls(n.program); len(calls) != len(prompts)+1 {
			t.Errorf("the model got %q", n.Model.Prompts(n.program))
		}
	})
}

func TestAPersonsConversationIsNoReply(t *testing.T) {
	eachProgram(t, func(n night, _ *testing.T) {
		n.script(model.Say("Never said.").Until(n.t.Context().Done()), model.Say("For the person."), model.Say("For the flow."))
		runner := n.start("steps:\n  - {id: one, ask: a, prompt: the task}\noutputs:\n  reply: ${{ steps.one.reply }}\n")
		n.Wait("the prompt", func() bool { return len(n.Model.Calls(n.program)) == 1 })
		runner.Kill()
		n.interrupt()
		n.pane().WaitFor(map[model.Program]string{
			model.Claude: "❯\u00a0the task", model.Codex: "interrupted", model.Gemini: "cancelled", model.OpenCode: "interrupted", model.Copilot: "cancelled", model.Qwen: "cancelled",
		}[n.program])
		n.pane().Keys("C-u")
		n.pane().Paste("why so slow")
		n.pane().WaitFor("why so slow")
		time.Sleep(500 * time.Millisecond) // an Enter that comes sooner may count as part of the paste
		n.pane().Keys("Enter")
		n.pane().WaitFor("For the person.")

		n.holds(n.resume().Wait().Want(1).Stderr, "was interrupted in its pane")
		n.resume().Wait().Want(0)
		n.holds(string(n.status().Outputs), "For the flow.")
		n.knew(2, "the task", "why so slow")
	})
}

func TestGeminiGetsItsTaskAgainAfterAUsageLimit(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.Gemini}
	n.script(model.ErrorText(400, "You have exhausted your capacity. Your quota will reset after 3s."), model.Say("At last."))
	n.holds(n.start("steps:\n  - {ask: a, prompt: the task}\n").Wait().Want(0).Stderr, "usage limit", "At last.")
	n.knew(1, "the task")
}

// Esc twice before its first word takes the prompt out of Copilot's transcript, and puts it back in the input box.
func TestCopilotGetsAWithdrawnPromptAgain(t *testing.T) {
	n := newNight(t, model.Copilot)
	n.script(model.Say("Never said.").Until(t.Context().Done()), model.Say("Heard."))
	runner := n.start(askOnce)
	n.waitCalls(1)
	n.pane().WaitFor("esc edit prompt")
	n.pane().Keys("Escape")
	n.pane().WaitFor("esc again")
	n.pane().Keys("Escape")
	n.holds(runner.Wait().Want(1).Stderr, "was interrupted in its pane")
	n.replied(n.resume(), "Heard.")
	n.knew(1, "the task")
}

// No hook hears of this request, so the policy has it from the transcript.
func TestCopilotReadsOutsideByThePolicy(t *testing.T) {
	n := newNight(t, model.Copilot)
	n.script(model.Tool("view", `{"path": "/etc/os-release"}`), model.Say("Read."))
	n.replied(n.start(askOnce), "Read.")
	n.holds(n.lastCall().Result, "NAME=")
}
