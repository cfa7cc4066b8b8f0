//go:build agents

package agenttest

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

// runBuiltIn runs a flow to an exit code, and gives its outputs as text.
func runBuiltIn(r *agents.Rig, code int, args ...string) map[string]string {
	var status struct{ Outputs map[string]json.RawMessage }
	r.Run(append([]string{"run", "--id", "r", "--json", "--unattended"}, args...)...).Want(code).JSON(&status)
	outputs := map[string]string{}
	for name, raw := range status.Outputs {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		outputs[name] = text
	}
	return outputs
}

func holdsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestBuiltInPanel(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Write("query.sql", "select 1\n")
	r.Model.Script(model.Claude,
		model.Say(`{"findings": []}`).When("focus is correctness"),
		model.Say(`{"findings": [{"severity": "minor", "file": "query.sql", "line": 0, "problem": "No test.", "fix": "Add one."}]}`).When("focus is design"))
	r.Model.Script(model.Codex, model.Run("git status --short"),
		model.Say("```json\n"+`{"findings": [{"severity": "major", "file": "query.sql", "line": 1, "problem": "No limit.", "fix": "Set one."}]}`+"\n```"))

	outputs := runBuiltIn(r, 1, "panel")
	holdsAll(t, outputs["report"], "# Review: changes", "**major** `query.sql:1` (security): No limit.", "(design): No test.")
	holdsAll(t, outputs["findings"], `"security"`, `"design"`)
	holdsAll(t, r.Model.Prompts(model.Codex)[0], "query.sql")
	if got := r.Git("status", "--short"); got != "?? query.sql" || len(r.Servers()) > 0 {
		t.Errorf("the work tree: %q; servers: %q", got, r.Servers())
	}
}

func TestBuiltInCommander(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Model.Script(model.Claude,
		model.Say(`{"tasks": [{"title": "Add a", "brief": "Write a.txt."}, {"title": "Add b", "brief": "Write b.txt."}]}`),
		model.Write(r.Path("a.txt"), "a\n"), model.Say("Wrote a."), model.Say("VERDICT: commit"),
		model.Write(r.Path("b.txt"), "x\n"), model.Say("Wrote b."), model.Say("Make it say b.\nVERDICT: fix"),
		model.Run("echo b > b.txt"), model.Say("Mended."), model.Say("VERDICT: commit"))
	r.Model.Script(model.Codex, model.Say("VERDICT: approve"), model.Say("It says x.\nVERDICT: changes"), model.Say("VERDICT: approve"))

	runBuiltIn(r, 0, "commander", "goal=Add two files", `test=echo "ran in ${TMUX_PANE:+a pane}" >>`+r.Root+"/tests")
	got := r.Git("log", "-2", "--format=%s", "--name-only") + "|" + r.Git("show", "HEAD:b.txt") + "|" + r.Read(r.Root+"/tests")
	// The tests run before the plan, before each task and in each round.
	if want := "Add b\n\nb.txt\nAdd a\n\na.txt|b|" + strings.Repeat("ran in a pane\n", 6); got != want || len(r.Servers()) > 0 {
		t.Errorf("commits, file and tests: %q; servers: %q", got, r.Servers())
	}
}

// Only the repository is trusted, so this shows that neither program raises a wall in its worktrees.
func TestBuiltInBacklog(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Model.Script(model.Claude,
		model.Run("echo a > a.txt").When("Add a"), model.Say("Wrote a.").When("Add a"),
		model.Say("I did nothing.").When("Add b"))
	r.Model.Script(model.Codex, model.Say("VERDICT: approve"), model.Say("VERDICT: approve"))

	outputs := runBuiltIn(r, 1, "backlog", "tasks=Add a", "tasks=Add b")
	const branch = "rkflow/r/tasks-0-work"
	holdsAll(t, outputs["table"], "| Add a | "+branch+" | committed "+r.Git("rev-parse", "--short", branch), "| Add b |", "nothing was changed")
	if got := r.Git("show", branch+":a.txt") + r.Git("rev-list", "--count", "HEAD") + r.Git("status", "--short") + outputs["failed"]; got != "a11" {
		t.Errorf("the branch's file, HEAD's commits, the work tree and the failures: %q", got)
	}
}

func TestBuiltInBacklogLeavesTheTrustWallToAPerson(t *testing.T) {
	t.Parallel()
	r := agents.New(t, agents.Untrusted)
	holdsAll(t, r.Run("run", "backlog", "tasks=Add a", "--unattended").Want(3).Stderr, "trust")
	if calls := r.Model.Calls(model.Claude); len(calls) > 0 {
		t.Errorf("the model was called: %v", calls)
	}
}

func TestBuiltInBabysit(t *testing.T) {
	for _, c := range []struct {
		argv  []string
		ready string
	}{
		{[]string{"claude", "--permission-mode", "manual"}, "mode on"},
		{[]string{"codex", "--no-daemon", "-a", "on-request", "-s", "read-only"}, "/work"},
	} {
		t.Run(c.argv[0], func(t *testing.T) {
			t.Parallel()
			r, program := agents.New(t), model.Program(c.argv[0])
			r.Model.Script(program, model.Run("touch one"), model.Run("touch two").After(time.Second), model.Say("Both are there.").After(time.Second))
			pane := r.NewPane("mine", c.argv...)
			pane.WaitFor(c.ready)
			r.Run("mux", "send", "-L", "mine", "%0", "Make two files.").Want(0)

			outputs := runBuiltIn(r, 0, "babysit", "-L", "mine", "pane=%0", "allow=touch *")
			holdsAll(t, outputs["screen"], "Both are there.")
			if outputs["answered"] != "2" || !r.Exists("one") || !r.Exists("two") {
				t.Errorf("the outputs: %q", outputs)
			}
			pane.WaitFor("Both are there.")
		})
	}
}
