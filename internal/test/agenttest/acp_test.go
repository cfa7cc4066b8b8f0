//go:build agents

package agenttest

import (
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func overACP(t *testing.T, p model.Program) night {
	n := night{agents.New(t), t, p}
	// The profile alone must make OpenCode ask.
	settings := n.Home + "/.config/opencode/opencode.json"
	n.Write(settings, strings.Replace(n.Read(settings), `"permission": {"bash": "ask", "edit": "ask"},`, "", 1))
	return n
}

func eachOverACP(t *testing.T, test func(n night, t *testing.T)) {
	t.Parallel()
	for _, p := range []model.Program{model.OpenCode, model.Gemini, model.Qwen, model.Copilot} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(overACP(t, p), t)
		})
	}
}

// startACP runs a flow on the program's profile, given from its steps on.
func (n night) startACP(rest string) *testrig.Proc {
	flow := "agents:\n  a: {use: " + string(n.program) + "-acp}\napprove: {otherwise: allow, deny: ['touch denied']}\n" + rest
	return n.Start("run", n.Write(n.Root+"/flow.yaml", flow), "--id", "r", "--unattended")
}

func TestACPKillInMidTurn(t *testing.T) {
	t.Parallel()
	n, release := overACP(t, model.Qwen), make(chan struct{})
	n.script(model.Run("touch ran").Until(release), model.Say("It ran."))
	runner := n.startACP("steps: [{id: one, ask: a, prompt: first}]\noutputs: {reply: '${{ steps.one.reply }}'}")
	n.Wait("the prompt", func() bool { return len(n.Model.Calls(n.program)) > 0 })
	runner.Kill()
	close(release)
	n.pane().WaitFor("It ran.")
	n.resume().Wait().Want(0)
	n.exists("ran", true)
	n.holds(string(n.status().Outputs), `"It ran."`)
	n.got("first")
}

func TestACPReview(t *testing.T) {
	eachOverACP(t, func(n night, t *testing.T) {
		n.script(
			model.Run("echo one > limit.txt").After(time.Second), model.Say("Added."), model.Say("It should say two.\nVERDICT: changes").After(time.Second),
			model.Run("echo two > limit.txt").After(time.Second), model.Say("Mended.\nSUBJECT: Limit each client"), model.Say("VERDICT: approve").After(time.Second))
		use := string(n.program) + "-acp"
		n.killedAtRandom("run", "review", "task=Add rate limiting", "test=true", "--agent", "builder="+use, "--agent", "reviewer="+use, "--id", "r").Want(0)
		if prompts := n.Model.Prompts(n.program); len(prompts) != 4 || !strings.Contains(prompts[2], "It should say two.") {
			t.Errorf("the model got %q", prompts)
		}
		if got := n.Git("show", "--format=%s", "--name-only") + " " + n.Git("show", "HEAD:limit.txt"); got != "Limit each client\n\nlimit.txt two" || len(n.Servers()) > 0 {
			t.Errorf("the commit: %q; servers: %q", got, n.Servers())
		}
	})
}

func TestACPRequests(t *testing.T) {
	eachOverACP(t, func(n night, t *testing.T) {
		n.Write("kept/file", "")
		n.Write("doomed/file", "")
		n.script(model.Write(n.Path("edited"), "one\n"), model.Run("touch denied"), model.Say("One."), model.Run(buried("kept")), model.Say("Two."),
			model.Run(buried("doomed")), model.Say("Three."))
		n.startACP(`
steps: [{id: one, ask: a, prompt: first}, {id: two, ask: a, prompt: second}, {id: three, ask: a, prompt: third}]
outputs:
  replies: ${{ steps.one.reply }} ${{ steps.two.reply }} ${{ steps.three.reply }}
  counted: ${{ steps.three.usage.output }}
`).Wait().Want(3)
		n.asks("approval", buried("kept"))
		n.answer("deny").Want(3)
		n.asks("approval", buried("doomed"))
		n.answer("allow").Want(0)
		for name, want := range map[string]bool{"edited": true, "denied": false, "kept": true, "doomed": false} {
			n.exists(name, want)
		}
		n.holds(n.Run("log", "r").Stdout, "edit "+n.Path("edited"))
		counted := "40"
		if n.program == model.OpenCode { // it tells of a turn's last call alone
			counted = "20"
		}
		n.holds(string(n.status().Outputs), "One. Two. Three.", counted)
	})
}

func TestACPTimeoutErrorAndRestore(t *testing.T) {
	eachOverACP(t, func(n night, t *testing.T) {
		n.script(model.Say("One."), model.Say("Late.").Until(t.Context().Done()), model.ErrorText(400, "a bad request"), model.Say("Two."), model.Say("Three."))
		n.startACP(`
steps: [{ask: a, prompt: first}, {ask: a, prompt: second, timeout: 8s}, {run: test -e go}, {id: three, ask: a, prompt: third}]
outputs: {reply: '${{ steps.three.reply }}'}
`).Wait().Want(1)
		n.pane().WaitFor("Interrupted.")
		if screen := n.pane().Screen(); strings.Contains(screen, "ignored the cancel") {
			t.Errorf("the pane:\n%s", screen)
		}
		n.resume().Wait().Want(1)
		n.holds(n.status().Error, "a bad request")
		n.resume().Wait().Want(1)
		n.Tmux("rkflow-r", "kill-server")
		n.Write("go", "")
		n.resume().Wait().Want(0)
		n.holds(string(n.status().Outputs), `"Three."`)
		n.holds(strings.Join(n.lastCall().Prompts, "\n"), "first")
	})
}

func TestACPModelAndTools(t *testing.T) {
	t.Parallel()
	n := overACP(t, model.OpenCode)
	settings := n.Home + "/.config/opencode/opencode.json"
	n.Write(settings, strings.Replace(n.Read(settings), `"models": {`, `"models": {"second": {}, `, 1))
	n.script(model.MCP("rkflow", "rkflow_panes", `{}`), model.MCP("rkflow", "rkflow_flows", `{}`), model.Say("Seen."))
	run := func(id, name string) testrig.Result {
		return n.Run("run", "--id", id, "--unattended", n.Write(n.Root+"/flow.yaml", "agents: {a: {use: opencode-acp, mcp: true, model: "+name+"}}\n"+
			"approve: {otherwise: allow, deny: ['tool:*rkflow_flows']}\nsteps: [{ask: a, prompt: Look around.}]"))
	}
	run("r", "scripted/second").Want(0)
	calls := n.Model.Calls(n.program)
	n.holds(strings.ReplaceAll(calls[1].Result, `\`, ""), `"you":"%`)
	n.holds(n.Run("log", "r").Stdout, "deny")
	n.holds(run("wrong", "scripted/none").Want(1).Stderr, "does not take the model scripted/none")
}

func TestACPKeepsAUsersDenial(t *testing.T) {
	t.Parallel()
	n := overACP(t, model.OpenCode)
	settings := n.Home + "/.config/opencode/opencode.json"
	n.Write(settings, strings.Replace(n.Read(settings), "{", `{"permission": {"bash": {"touch mine": "deny"}},`, 1))
	n.script(model.Run("touch mine"), model.Run("touch ran"), model.Run("touch denied"), model.Say("Done."))
	n.startACP("steps: [{ask: a, prompt: first}]").Wait().Want(0)
	for name, want := range map[string]bool{"mine": false, "ran": true, "denied": false} {
		n.exists(name, want)
	}
}
