//go:build agents

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func TestDoctorTriesAProgram(t *testing.T) {
	eachProgram(t, func(n night, t *testing.T) {
		n.script(model.Say("READY"), model.Run("touch tried"), model.Say("DONE"), model.Run("touch begun && sleep 100"))
		if n.program == model.Codex { // after ten seconds it turns to its model, while the command runs on
			n.script(model.Say("Never.").Until(t.Context().Done()))
		}
		n.script(model.Say("READY"))
		result := n.Run("doctor", "--try", string(n.program)).Want(0)
		n.holds(result.Stderr, "calls your model")
		n.holds(result.Stdout, "ok    turn ", "ok    request ", "ok    interrupt ")
		if left := n.Run("runs").Stdout; strings.Contains(left, "try") || len(n.Servers()) > 0 {
			t.Errorf("it has left %s and %q", left, n.Servers())
		}
	})
}

func TestCopilotBuildsAndQwenReviewsUnderRandomKills(t *testing.T) {
	n := night{agents.New(t), t, model.Copilot}
	n.Write(".git/hooks/pre-commit", "#!/bin/sh\necho ran >>"+n.Root+"/hooks\n")
	n.Write("mine.txt", "private\n")
	n.script(model.Run("echo one >f.txt"), model.Say("Written."), model.Run("echo two >>f.txt"), model.Say("F1: fixed"))
	n.Model.Script(model.Qwen, model.Run("cat f.txt"), model.Say("FINDING major f.txt:1: it lacks two.\nVERDICT: changes"), model.Say("F1: fixed\nVERDICT: approve"))
	n.killedAtRandom("run", "review", "task=Count", "test=test -s f.txt", "uncommitted=leave", "--agent", "builder=copilot", "--agent", "reviewer=qwen", "--id", "r").Want(0)
	got := fmt.Sprint(len(n.Model.Prompts(model.Copilot)), len(n.Model.Prompts(model.Qwen)), " ") + n.Git("show", "HEAD:f.txt") + n.Read(n.Root+"/hooks") + n.Git("status", "--short")
	if got != "2 2 one\ntworan\n?? mine.txt" {
		t.Errorf("the prompts, the commit, the hook's runs and the checkout: %q", got)
	}
}
