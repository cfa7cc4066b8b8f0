//go:build agents

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func TestSandboxConfinesWhatIsAllowed(t *testing.T) {
	t.Parallel()
	for _, p := range []model.Program{model.Claude, model.Codex} {
		t.Run(string(p), func(t *testing.T) {
			n := newNight(t, p)
			for _, name := range []string{"bwrap", "socat", "make"} {
				n.Link(name, name)
			}
			outside := n.Home + "/outside"
			n.Write(outside+"/keep", "")
			tree := n.Root + "/tree"
			n.Git("commit", "-q", "--allow-empty", "-m", "Start")
			n.Git("worktree", "add", "-q", tree)
			n.Write(tree+"/Makefile", "in:\n\tgit status && mktemp && touch inside\nout:\n\ttouch "+outside+"/made\n")
			run, escape := model.Run, model.Tool("Bash", `{"command": "make out", "dangerouslyDisableSandbox": true}`)
			if p == model.Codex {
				run = func(command string) model.Step {
					return model.Tool("exec_command", fmt.Sprintf(`{"cmd": %q}`, command))
				}
				escape = model.Run("make out")
			}
			n.script(run("make in"), run("make out"), escape, run("touch denied"), run("touch asked; rm -rf "+outside),
				model.Write(n.Tmp+"/edited", "x\n"), model.Write(tree+"/edited", "x\n"))
			flow := fmt.Sprintf("agents: {a: {use: %s, sandbox: true, dir: %s}}\n"+
				"approve: {otherwise: allow, deny: [touch denied]}\nsteps: [{ask: a, prompt: Build.}]", p, tree)
			n.Run("run", n.Write(n.Root+"/flow.yaml", flow), "--unattended", "--trust-dir", "--patience", "0").Want(0)

			calls := n.Model.Calls(p)
			if got := strings.Fields(n.Git("-C", tree, "status", "--short")); strings.Join(got, " ") != "?? Makefile ?? edited ?? inside" {
				t.Errorf("the worktree holds %q", got)
			}
			n.holds(calls[2].Result, "Read-only file system")
			for path, want := range map[string]bool{tree + "/inside": true, tree + "/edited": true, tree + "/denied": false, tree + "/asked": false,
				outside + "/made": false, n.Tmp + "/edited": false} {
				n.exists(path, want)
			}
		})
	}
}

func TestEffortAndInstructionsLast(t *testing.T) {
	t.Parallel()
	for p, c := range map[model.Program]struct{ effort, file, own string }{
		model.Claude:   {`"effort":"low"`, ".claude/CLAUDE.md", "OWN WORDS"},
		model.Codex:    {`"effort":"low"`, "../work/.codex/config.toml", `developer_instructions = "OWN WORDS"`},
		model.OpenCode: {`"reasoning_effort":"low"`, ".config/opencode/AGENTS.md", "OWN WORDS"},
		model.Copilot:  {`"reasoning_effort":"low"`, ".copilot/copilot-instructions.md", "OWN WORDS"},
	} {
		t.Run(string(p), func(t *testing.T) {
			n := newNight(t, p)
			n.Write(n.Home+"/"+c.file, c.own)
			n.Run("run", n.Write(n.Root+"/flow.yaml", "agents: {a: {use: "+string(p)+`, effort: low, instructions: "You are the \"night porter\".\nLock up."}}
steps:
  - {ask: a, prompt: first}
  - compact: a
  - {ask: a, prompt: compacted}
  - {ask: a, prompt: anew, fresh: true}
  - human: Go on?
  - {ask: a, prompt: resumed}`), "--id", "r", "--unattended").Want(3)
			n.Tmux("rkflow-r", "kill-server")
			n.Wait("the server to end", func() bool { return len(n.Servers()) == 0 })
			n.answer("yes").Want(0)
			n.knew(len(n.Model.Calls(p))-1, "anew", "resumed")
			for i, call := range n.Model.Calls(p) {
				for _, part := range []string{c.effort, "night porter", "OWN WORDS"} {
					if !strings.Contains(call.Body, part) {
						t.Errorf("call %d, for %.40q, lacks %s", i, call.Prompt(), part)
					}
				}
			}
		})
	}
}
