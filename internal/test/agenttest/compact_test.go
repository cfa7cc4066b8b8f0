//go:build agents

package agenttest

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/mux/program"
)

func TestCompactStep(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		if n.program == model.Qwen {
			t.Skip("its profile has no compact, as no end of its /compress has been seen")
		}
		n.script(model.Say("One."), model.Say("Two.").Tokens(30000))
		n.start(`
steps:
  - {ask: a, prompt: first}
  - {ask: a, prompt: second}
  - {id: small, compact: a, prompt: catch up}
  - {ask: a, prompt: third}
outputs:
  sizes: ${{ steps.small.tokens_before }} ${{ steps.small.tokens_after < 30000 }}
`).Wait().Want(0)
		n.holds(string(n.status().Outputs), "30020 true")
		calls := n.Model.Calls(n.program)
		if last := calls[len(calls)-2:]; strings.TrimSpace(last[0].Prompt()) != "catch up" || strings.TrimSpace(last[1].Prompt()) != "third" {
			t.Errorf("the model got %q", n.Model.Prompts(n.program))
		}
	})
}

func TestCompactByHand(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		if n.program == model.Qwen {
			t.Skip("rkflow setup knows no profile")
		}
		pane := startByHand(t, n.Rig, string(n.program))
		row := func() fleet.Agent {
			var rows []fleet.Agent
			n.Run("agents", "-L", "own", "--json").Want(0).JSON(&rows)
			return rows[0]
		}
		idle := func() bool { return row().Doing() == program.Idle }
		if n.program == model.Claude {
			n.holds(n.Run("compact", "-L", "own", pane.ID, "--wait").Want(1).Stderr, "No messages to compact")
		}
		n.script(model.Say("One."), model.Say("Two.").Tokens(150000))
		for _, reply := range []string{"One.", "Two."} {
			n.Run("mux", "send", "-L", "own", pane.ID, "Go on.").Want(0)
			pane.WaitFor(reply)
			n.Wait("idle", idle)
		}
		n.holds(*row().Program, string(n.program))
		if n.program == model.Claude || n.program == model.Codex {
			n.Wait("the context's size", func() bool { tokens := row().Tokens; return tokens != nil && *tokens == 150020 })
		}
		if n.program == model.Claude {
			never := t.Context().Done()
			n.script(model.Say("Never.").Until(never), model.Say("Caught up."), model.Say("Never.").Until(never))
			n.Run("goal", "-L", "own", *row().SessionID, "All tests pass", "--wait").Want(0)
			n.Wait("the goal's turn", func() bool { return len(n.Model.Calls(n.program)) == 3 })
			pane.Keys("Escape")
		}

		var job fleet.Job
		n.Run("compact", "-L", "own", pane.ID, "--prompt", "Catch up.", "--wait", "--json").Want(0).JSON(&job)
		n.Wait("the prompt", func() bool { return strings.Contains(strings.Join(n.lastCall().Prompts, " "), "Catch up.") })
		if n.program != model.Claude {
			return
		}
		n.Wait("the goal's turn", func() bool { return len(n.Model.Calls(n.program)) == 5 })
		n.holds(strings.Join(n.lastCall().Prompts, " "), "What was said before.", "Goal cleared", "Goal set: All tests pass")
		if a := row(); job.Status != fleet.JobDone || *job.TokensBefore != 150020 || *job.TokensAfter > 50000 || *a.Goal != "All tests pass" {
			t.Errorf("%+v\n%+v", job, a)
		}
		pane.Keys("Escape")
		n.Run("goal", "-L", "own", pane.ID, "clear", "--wait").Want(0)
	})
}
