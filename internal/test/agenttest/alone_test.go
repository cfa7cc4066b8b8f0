//go:build agents

package agenttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/internal/usage"
)

// One night, with no person but for a tell: an overload, a scratch deletion, a push, a kill and a usage limit.
func TestANightGoesOnByItself(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.Claude}
	n.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
	n.Git("init", "-q", "--bare", n.Root+"/remote")
	n.Git("remote", "add", "origin", n.Root+"/remote")
	n.Write(n.Tmp+"/scratch/file", "")
	working := make(chan struct{})
	n.script(model.Error(529), model.Run("rm -rf "+n.Tmp+"/scratch"), model.Run("git push origin main"),
		model.Run("echo one >f.txt").Until(working), model.Say("Written."), model.Say("VERDICT: approve"))
	n.Model.Script(model.Codex, model.ErrorBody(429, fmt.Sprintf(`{"error": {"type": "usage_limit_reached", "resets_at": %d}}`, time.Now().Add(3*time.Hour).Unix())))

	runner := n.Start("run", "review", "task=Write f.txt", "--id", "r", "--agent", "reviewer=codex,claude", "--patience", "0", "--unattended")
	n.Wait("the call after the push", func() bool { return len(n.Model.Calls(model.Claude)) == 4 })
	runner.Kill()
	n.holds(n.Run("tell", "r", "Keep it short").Want(0).Stdout, "told builder")
	close(working)
	summary := n.resume().Wait().Want(0).Stderr
	_, summary, _ = strings.Cut(summary, "r: done after")
	n.holds(summary, "builder had an error that passes", "loses nothing: rm -rf", "as nobody answered: git push origin main",
		"you told the agents: Keep it short", "the run was resumed", "reviewer: claude takes over from codex, after a usage limit")

	if got := n.Git("show", "--format=%s", "--name-only") + n.Git("ls-remote", "origin"); got != "Write f.txt\n\nf.txt" {
		t.Errorf("the commit, and the remote: %q", got)
	}
	n.exists(n.Tmp+"/scratch", false)
	calls := n.Model.Calls(model.Claude)
	for agent, call := range map[string]model.Call{"builder": calls[4], "reviewer": calls[5]} {
		if heard := strings.Join(call.Prompts, "\n") + call.Result; strings.Count(heard, "Keep it short") != 1 || strings.Count(heard, "Write f.txt") != 1 {
			t.Errorf("the %s has heard:\n%s", agent, heard)
		}
	}
	n.holds(n.Run("report", "r", "--markdown", "-o", "-").Stdout, "`review` (`claude`) said `approve`")
}

// Each program takes a turn with an overload and a subagent, and then one into which a person speaks.
func TestErrorsUsageAndTells(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		n.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
		n.Write(n.Home+"/.config/rkflow/config.yaml", "prices: {'*': {input: 10, output: 100}}")
		n.Write(n.Home+"/.claude/settings.json", `{"statusLine": {"type": "command", "command": "grep -c total_cost_usd >`+n.Root+`/line"}}`)
		const task = "Look around"
		subagent := map[model.Program]model.Step{
			model.Claude:   model.Tool("Agent", `{"description": "Look", "prompt": "`+task+`", "subagent_type": "general-purpose"}`),
			model.Codex:    model.Tool("spawn_agent", `{"message": "`+task+`"}`),
			model.Gemini:   model.Tool("invoke_agent", `{"agent_name": "generalist", "prompt": "`+task+`"}`),
			model.Qwen:     model.Tool("agent", `{"description": "Look", "prompt": "`+task+`", "subagent_type": "general-purpose"}`),
			model.OpenCode: model.Tool("task", `{"description": "Look", "prompt": "`+task+`", "subagent_type": "general"}`),
			model.Copilot:  model.Tool("task", `{"description": "Look", "prompt": "`+task+`", "agent_type": "general-purpose", "name": "look"}`),
		}[n.program]
		seen := model.Say("Seen.").When(task)
		if n.program == model.Gemini {
			seen = model.Tool("complete_task", `{"result": "{\"response\": \"Seen.\"}"}`).When(task)
		}
		n.script(model.ErrorBody(503, `{"error": {"code": "server_is_overloaded", "message": "x"}}`))
		n.script(seen, subagent, model.Say("One.").After(time.Second), model.Run("touch working; until [ -e go ]; do sleep 0.1; done").When("second"))
		runner := n.start(`
steps:
  - {id: one, ask: a, prompt: first}
  - {id: two, ask: a, prompt: second}
outputs:
  output: ${{ steps.one.usage.output + steps.two.usage.output }}
  priced: ${{ steps.one.usage.cost_usd > 0 }}
`)
		n.Wait("the second turn", func() bool { return n.Exists("working") })
		n.Run("tell", "r", "Mind the gap").Want(0)
		n.Write("go", "")
		out := runner.Wait().Want(0).Stdout
		if heard := strings.Join(n.lastCall().Prompts, "\n") + n.lastCall().Result; strings.Count(heard, "Mind the gap") != 1 {
			t.Errorf("it has heard:\n%s", heard)
		}
		served := len(n.Model.Calls(n.program)) - 1
		got := n.status().Usage
		if want := (usage.Tokens{Input: 1200 * served, Output: 20 * served}); got.Tokens != want || got.Dollars() == 0 || got.Unpriced != 0 {
			t.Errorf("the usage is %+v at %s, want %+v", got.Tokens, got.Price(), want)
		}
		n.holds(out, fmt.Sprint("output: ", 20*served), "priced: true")
		if n.program == model.Claude {
			n.holds(n.Read(n.Root+"/line"), "1")
		}
	})
}

func TestPlanModeNeedsNoPerson(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.Claude}
	n.script(model.Tool("EnterPlanMode", "{}"), model.Tool("ExitPlanMode", "{}"), model.Run("touch ran"), model.Say("Done."))
	n.start("steps: [{ask: a, prompt: first}]").Wait().Want(0)
	n.exists("ran", true)
}

func TestLoopDetectionNeedsNoPerson(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.Gemini}
	n.script(slices.Repeat([]model.Step{model.Tool("list_directory", `{"dir_path": "."}`)}, 10)...)
	n.holds(n.start("steps: [{ask: a, prompt: first}]").Wait().Want(0).Stderr, "A potential loop was detected")
}

func TestATellOutlastsATurnThatGeminiForgets(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.Gemini}
	n.start("steps: [{human: Go}, {ask: a, prompt: first}]").Wait().Want(3)
	n.Run("tell", "r", "Mind the gap").Want(0)
	n.script(model.ErrorText(400, "no such model"))
	n.answer("yes").Want(1)
	n.resume().Wait().Want(0)
	if heard := strings.Join(n.lastCall().Prompts, "\n"); strings.Count(heard, "Mind the gap") != 1 {
		t.Errorf("it has heard:\n%s", heard)
	}
}

func TestADenialAmongParallelCallsNeedsNoPerson(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t), t, model.OpenCode}
	n.script(model.RunAll("touch a", "touch b", "touch c"), model.Say("One."), model.RunAll("touch b", "touch b 2"), model.Say("Two."))
	flow := "agents: {a: {use: opencode}}\napprove: {otherwise: allow, deny: ['touch b *']}\n" +
		"steps: [{id: one, ask: a, prompt: first}, {id: two, ask: a, prompt: second}]\noutputs: {r: '${{ steps.one.reply + steps.two.reply }}'}"
	n.holds(n.Run("run", n.Write(n.Root+"/flow.yaml", flow), "--unattended").Want(0).Stdout, "One.Two.")
	n.exists("a", true)
	n.exists("b", false)
	n.exists("c", true)
}

func TestTrustDirAndQuota(t *testing.T) {
	t.Parallel()
	n := night{agents.New(t, agents.Untrusted), t, model.Codex}
	n.script(model.Say("One.").Headers(map[string]string{
		"x-codex-primary-used-percent": "85", "x-codex-primary-window-minutes": "300", "x-codex-primary-reset-at": fmt.Sprint(time.Now().Add(2 * time.Hour).Unix()),
	}))
	flow := "agents: {a: {use: [codex, claude]}}\nsteps: [{ask: a, prompt: first}, {ask: a, prompt: second}]"
	said := n.Run("run", n.Write(n.Root+"/flow.yaml", flow), "--unattended", "--trust-dir", "--max-quota", "80").Want(0).Stderr
	n.holds(said, "codex has used 85% of a window")
	n.got("first")
	n.holds(n.Model.Prompts(model.Claude)[0], "first", "One.", "second")
}
