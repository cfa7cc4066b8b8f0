package approve_test

import (
	"testing"

	"github.com/rkflow/rkflow/mux/approve"
)

func TestStartingAFlowIsHeld(t *testing.T) {
	open := approve.Policy{Allow: []string{"tool:*", "*"}, Otherwise: allow}
	readonly := agent()
	readonly.Readonly = true
	// As Claude Code and Codex, OpenCode, and Gemini CLI name the tool.
	for _, name := range []string{"mcp__rkflow__rkflow_run_start", "rkflow_rkflow_run_start", "rkflow_run_start"} {
		start := approve.Request{Kind: approve.Tool, Tool: name}
		spelled := approve.Policy{Allow: []string{"tool:" + name}}
		expect(t, open, agent(), start, ask)
		expect(t, spelled, agent(), start, allow)
		expect(t, spelled, readonly, start, deny)
	}
	expect(t, open, agent(), approve.Request{Kind: approve.Tool, Tool: "mcp__rkflow__rkflow_run_status"}, allow)
	expect(t, open, agent(), command("rkflow run review task=x test=true"), ask)
	expect(t, open, agent(), command("rkflow resume r --flow=mine.yaml"), ask)
	expect(t, open, agent(), command("rkflow runs"), allow)
	expect(t, open, readonly, command("rkflow run review task=x"), deny)
}
