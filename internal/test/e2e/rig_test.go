// Package e2e tests the rkflow binary as a user meets it: with real tmux, bbolt
// and git, and the scripted agent.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// rig works on one flow, flow.yaml, and one run of it, called r.
type rig struct {
	*testrig.Rig
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	return rig{testrig.New(t), t}
}

// declare gives the keys that start a scripted agent.
func declare(a *testrig.Agent, report scripted.Report) string {
	switch report {
	case scripted.Claude:
		return "use: claude, command: " + a.YAML()
	case scripted.Silent:
		return fmt.Sprintf("command: %s, ready: '%s', busy: '%s'", a.YAML(), scripted.ReadyPattern, scripted.BusyPattern)
	default:
		return "command: " + a.YAML()
	}
}

// flow writes the flow, outside the repository.
func (r rig) flow(text string) string { return r.Write(r.Root+"/flow.yaml", text) }

// solo writes a flow with one scripted agent, called a.
func (r rig) solo(script scripted.Script, rest string) *testrig.Agent {
	a := r.Agent("a", script)
	r.flow("agents:\n  a: {" + declare(a, script.Report) + "}\n" + rest)
	return a
}

// askOnce is the rest of a flow that gives one reply as its output.
const askOnce = `
steps:
  - {id: one, ask: a, prompt: the prompt}
outputs:
  reply: ${{ steps.one.reply }}
`

func (r rig) runArgs(more []string) []string {
	return append([]string{"run", r.Root + "/flow.yaml", "--id", "r", "--json"}, more...)
}

func (r rig) run(more ...string) testrig.Result {
	r.t.Helper()
	return r.Run(r.runArgs(append(more, "--unattended"))...)
}

func (r rig) start(more ...string) *testrig.Proc { return r.Start(r.runArgs(more)...) }

func (r rig) resume() testrig.Result {
	r.t.Helper()
	return r.Run("resume", "r", "--json", "--unattended")
}

func (r rig) answer(words ...string) testrig.Result {
	r.t.Helper()
	return r.Run(append([]string{"answer", "r", "--json", "--resume", "--unattended"}, words...)...)
}

func (r rig) status() (s runner.Status) {
	r.t.Helper()
	if result := r.Run("status", "r", "--json"); result.Code == 0 {
		result.JSON(&s)
	}
	return s
}

// pending waits for the run's one question, and checks its kind.
func (r rig) pending(kind string) runner.Pending {
	r.t.Helper()
	var s runner.Status
	r.Wait("a question", func() bool { s = r.status(); return len(s.Pending) > 0 })
	if len(s.Pending) != 1 || string(s.Pending[0].Kind) != kind {
		r.t.Fatalf("want one pending %s, got %+v", kind, s.Pending)
	}
	return s.Pending[0]
}

func (r rig) waitWhy(part string) {
	r.t.Helper()
	r.Wait("a why with "+part, func() bool { return strings.Contains(r.status().Why, part) })
}

// pane is an agent's pane on the run's server.
func (r rig) pane(agent string) testrig.Pane { return r.Pane("rkflow-r", "=rkflow:="+agent) }

// output gives an output of a finished run, as text.
func output(t *testing.T, result testrig.Result, name string) string {
	t.Helper()
	var s struct{ Outputs map[string]json.RawMessage }
	result.JSON(&s)
	var compact bytes.Buffer
	_ = json.Compact(&compact, s.Outputs[name])
	text := compact.String()
	_ = json.Unmarshal(s.Outputs[name], &text)
	return text
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

// took checks the prompts that reached an agent, and that no other key did.
func took(t *testing.T, a *testrig.Agent, want ...string) {
	t.Helper()
	got := a.Prompts()
	for i := range got {
		got[i] = strings.TrimSpace(got[i])
	}
	equal(t, "the prompts", got, want)
	equal(t, "stray keys", a.Log().Texts(scripted.Stray), nil)
}

// eachReport runs a test for some ways in which an agent reports.
func eachReport(t *testing.T, test func(r rig, t *testing.T, report scripted.Report), reports ...scripted.Report) {
	t.Parallel()
	for _, report := range reports {
		t.Run(string(report), func(t *testing.T) { test(newRig(t), t, report) })
	}
}

func allReports() []scripted.Report {
	return []scripted.Report{scripted.Custom, scripted.Claude, scripted.Option, scripted.Silent}
}

func hooked() []scripted.Report { return allReports()[:2] }
