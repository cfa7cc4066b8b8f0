//go:build agents

package agenttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

// night is one run, called r, of one real program, called a.
type night struct {
	*agents.Rig
	t       *testing.T
	program model.Program
}

func eachProgram(t *testing.T, test func(n night, t *testing.T), options ...agents.Option) {
	t.Parallel()
	for _, p := range []model.Program{model.Claude, model.Codex, model.Gemini, model.OpenCode, model.Copilot, model.Qwen} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(night{agents.New(t, options...), t, p}, t)
		})
	}
}

func (n night) script(steps ...model.Step) { n.Model.Script(n.program, steps...) }

// start runs a flow, given from its steps on.
func (n night) start(rest string, args ...string) *testrig.Proc {
	flow := fmt.Sprintf("agents:\n  a: {use: %s, args: [%s]}\napprove: {otherwise: allow}\n%s", n.program, strings.Join(args, ", "), rest)
	return n.Start("run", n.Write(n.Root+"/flow.yaml", flow), "--id", "r", "--unattended")
}

func (n night) resume() *testrig.Proc { return n.Start("resume", "r", "--unattended") }

func (n night) answer(words ...string) testrig.Result {
	n.t.Helper()
	return n.Run(append([]string{"answer", "r", "--resume", "--unattended"}, words...)...)
}

func (n night) status() (s runner.Status) {
	n.t.Helper()
	n.Run("status", "r", "--json").Want(0).JSON(&s)
	return s
}

// asks gives the one question that the run has stopped at.
func (n night) asks(kind string, parts ...string) runner.Pending {
	n.t.Helper()
	all := n.status().Pending
	if len(all) != 1 || string(all[0].Kind) != kind {
		n.t.Fatalf("want one pending %s, got %+v", kind, all)
	}
	n.holds(all[0].Question, parts...)
	return all[0]
}

func (n night) holds(text string, parts ...string) {
	n.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			n.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (n night) exists(name string, want bool) {
	n.t.Helper()
	if n.Exists(name) != want {
		n.t.Fatalf("that %s exists is %t", name, !want)
	}
}

func (n night) lastCall() model.Call {
	calls := n.Model.Calls(n.program)
	return calls[len(calls)-1]
}

// knew checks that the conversation held some texts at a call, counted from 0.
func (n night) knew(call int, texts ...string) {
	n.t.Helper()
	told := slices.DeleteFunc(slices.Clone(n.Model.Calls(n.program)[call].Prompts), func(p string) bool { return strings.HasPrefix(p, "<") })
	n.holds(strings.Join(told, "\n"), texts...)
}

// got checks how each prompt that reached the model starts.
func (n night) got(starts ...string) {
	n.t.Helper()
	prompts := n.Model.Prompts(n.program)
	if !slices.EqualFunc(prompts, starts, func(prompt, start string) bool { return strings.HasPrefix(strings.TrimSpace(prompt), start) }) {
		n.t.Errorf("the model got %q, want %q", prompts, starts)
	}
}

func (n night) pane() testrig.Pane { return n.Pane("rkflow-r", "=rkflow:=a") }

// interrupt is a person who presses Esc in the pane.
func (n night) interrupt() {
	if n.program == model.Copilot {
		n.pane().Keys("C-c")
		return
	}
	n.pane().Keys("Escape")
	if n.program == model.OpenCode {
		n.pane().WaitFor("again to interrupt")
		n.pane().Keys("Escape")
	}
}
