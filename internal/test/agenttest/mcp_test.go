//go:build agents

package agenttest

import (
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func TestMCPMessages(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Write("f.yaml", `agents: {left: {use: claude, mcp: true}, right: {use: codex, mcp: true}}
approve: {allow: ["tool:*rkflow_*"]}
steps:
  - {ask: right, prompt: Stand by.}
  - {ask: left, prompt: Ask for the password.}
  - run: until [ -e over ]; do sleep 0.1; done`)
	r.Model.Script(model.Claude,
		model.MCP("rkflow", "rkflow_last", `{"to":"right"}`),
		model.MCP("rkflow", "rkflow_send", `{"to":"right","text":"What is the password?"}`), model.Say("Asked."))
	r.Model.Script(model.Codex, model.Say("Standing by."),
		model.MCP("rkflow", "rkflow_send", `{"to":"left","text":"It is swordfish."}`), model.Say("Told."))
	run := r.Start("run", "f.yaml", "--id", "r", "--unattended")

	// A message that steers comes with a tool's result, and not as a prompt.
	heard := func(p model.Program, from, text string) func() bool {
		return func() bool {
			return slices.ContainsFunc(r.Model.Calls(p), func(c model.Call) bool {
				all := strings.Join(c.Prompts, "\n") + c.Result
				return strings.Contains(all, "from:"+from) && strings.Count(all, text) == 1
			})
		}
	}
	r.Wait("Codex to get the question", heard(model.Codex, "left", "What is the password?"))
	r.Wait("Claude Code to get the answer", heard(model.Claude, "right", "It is swordfish."))
	r.Write("over", "")
	run.Wait().Want(0)
	if got := r.Model.Calls(model.Claude)[1].Result; !strings.Contains(got, "Standing by.") {
		t.Errorf("rkflow_last gave %s", got)
	}
}

// The server knows its caller's pane and state folder, and the policy judges each call.
func TestMCPTools(t *testing.T) {
	for _, p := range []model.Program{model.Claude, model.Codex, model.OpenCode, model.Copilot} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			r := agents.New(t)
			r.Write("f.yaml", `agents: {a: {use: `+string(p)+`, mcp: true}}
approve: {otherwise: allow, dangerous: deny, deny: ["tool:*rkflow_flows"]}
steps: [{ask: a, prompt: Look around.}]`)
			r.Model.Script(p,
				model.MCP("rkflow", "rkflow_panes", `{}`),
				model.MCP("rkflow", "rkflow_run_status", `{"run":"r"}`),
				model.MCP("rkflow", "rkflow_flows", `{}`),
				model.MCP("rkflow", "rkflow_run_start", `{"flow":"review","inputs":{"task":"x"}}`),
				model.Say("Seen."))
			r.Run("run", "f.yaml", "--id", "r", "--unattended").Want(0)

			calls := r.Model.Calls(p)
			if len(calls) != 5 {
				t.Fatalf("the model got %+v", calls)
			}
			for i, want := range []string{`"you":"%`, `"status":"running"`, "deny: matches", "starts a flow"} {
				if got := strings.ReplaceAll(calls[i+1].Result, `\`, ""); !strings.Contains(got, want) {
					t.Errorf("the result %s lacks %s", got, want)
				}
			}
		})
	}
}

// The settings are those that docs/fleets.md gives.
func TestMCPAddedByHand(t *testing.T) {
	for p, add := range map[model.Program]string{
		model.Claude: "claude mcp add --scope user rkflow -- rkflow mcp",
		model.Gemini: "gemini mcp add --scope user rkflow rkflow mcp",
		model.Codex: `cat >> ~/.codex/config.toml <<END
[mcp_servers.rkflow]
command = "rkflow"
args = ["mcp"]
env_vars = ["TMUX", "TMUX_PANE", "TMUX_TMPDIR", "RKFLOW_HOME", "RKFLOW_TMUX", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "SSH_AUTH_SOCK"]
END`,
		model.OpenCode: `echo '{"mcp": {"rkflow": {"type": "local", "command": ["rkflow", "mcp"]}}}' > opencode.json`,
	} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			r := agents.New(t)
			r.Link("rkflow", testrig.Bin(t))
			r.Exec(r.Command("sh", "-c", add)).Want(0)
			r.Write("f.yaml", "agents: {a: {use: "+string(p)+"}}\napprove: {otherwise: allow}\nsteps: [{ask: a, prompt: Look around.}]")
			r.Model.Script(p, model.MCP("rkflow", "rkflow_ls", `{}`), model.MCP("rkflow", "rkflow_runs", `{}`), model.Say("Seen."))
			r.Run("run", "f.yaml", "--unattended").Want(0)
			calls := r.Model.Calls(p)
			if len(calls) != 3 || !strings.Contains(strings.ReplaceAll(calls[1].Result, `\`, ""), `"you":"%`) || !strings.Contains(calls[2].Result, "running") {
				t.Errorf("the model got %+v", calls)
			}
		})
	}
}
