package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// overACP writes a flow whose agent a is testdata/acp_agent.py. It gives a function for all that the agent has received.
func (r rig) overACP(habits, keys, rest string) (received func() string) {
	script, err := filepath.Abs("testdata/acp_agent.py")
	if err != nil {
		r.t.Fatal(err)
	}
	r.Link("python3", "python3")
	log := r.Write(r.Root+"/received", "")
	r.flow(fmt.Sprintf("agents:\n  a: {use: acp, command: [python3, %q, %q, %s], %s}\n%s", script, log, habits, keys, rest))
	return func() string { return r.Read(log) }
}

func asksInTurn(prompts ...string) string {
	flow := "steps:\n"
	for i, prompt := range prompts {
		flow += fmt.Sprintf("  - {id: s%d, ask: a, %s}\n", i, prompt)
	}
	return flow + fmt.Sprintf("outputs:\n  reply: ${{ steps.s%d.reply }}\n", len(prompts)-1)
}

func (r rig) shows(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestACPNeedsACommand(t *testing.T) {
	r := newRig(t)
	r.flow("agents: {a: {use: acp}}" + askOnce)
	r.shows(r.run().String(), "a needs a command with use: acp")
	equal(t, "the servers", r.Servers(), nil)
}

func TestACPRequestsAtOnce(t *testing.T) {
	r := newRig(t)
	received := r.overACP("", "model: big, mcp: true", "approve: {allow: [make], deny: [ls]}\n"+asksInTurn("prompt: 'run make, ls, frob, frob again'"))
	r.run().Want(3)
	for _, code := range []int{3, 0} { // in either order
		answer := "allow"
		if strings.HasSuffix(r.pending("approval").Question, "frob again") {
			answer = "deny"
		}
		r.answer(answer).Want(code)
	}
	r.shows(string(r.status().Outputs), `"allow_once reject_once allow_once reject_once"`)
	r.shows(received(), `"modelId":"big"`, `"args":["mcp"]`, `"name":"RKFLOW_TOKEN"`)
	if regexp.MustCompile(`"(terminal|\w+TextFile)":true`).MatchString(received()) {
		t.Errorf("a capability was offered:\n%s", received())
	}
}

func TestACPPersonInThePane(t *testing.T) {
	r := newRig(t)
	received := r.overACP("", "", asksInTurn("prompt: wait"))
	runner := r.start("--unattended")
	r.Wait("the prompt", func() bool { return strings.Contains(received(), "session/prompt") })
	r.pane("a").Keys("Escape")
	runner.Wait().Want(1)
	r.pane("a").Keys("hellp", "BSpace", "Left", "o", "Enter")
	r.pane("a").WaitFor("│ hello")
	r.pane("a").Keys("crash", "Enter")
	r.pane("a").WaitFor("· out of memory")
	r.pane("a").WaitFor("exit status 1")
}

func TestACPAgentThatIgnoresACancel(t *testing.T) {
	r := newRig(t)
	received := r.overACP("load", "", asksInTurn("prompt: hello", "prompt: hang, timeout: 2s, check: false", "prompt: again"))
	r.run().Want(0)
	r.shows(string(r.status().Outputs), `"again"`)
	r.shows(received(), "session/load")
	r.childEnds(received())
}

// childEnds waits for the end of the process that the agent has started in a session of its own.
func (r rig) childEnds(received string) {
	r.t.Helper()
	child, _ := strconv.Atoi(regexp.MustCompile(`child (\d+)`).FindStringSubmatch(received)[1])
	r.Wait("its child to end", func() bool { return !proc.Alive(child) })
}

func TestACPAfterTheServersDeath(t *testing.T) {
	for habit, remembers := range map[string]bool{"load": true, "resume": true, "failing-load": false, "no-load": false} {
		t.Run(habit, func(t *testing.T) {
			r := newRig(t)
			r.overACP(habit, "", "steps:\n  - {ask: a, prompt: first}\n  - {run: test -e go}\n  - {id: last, ask: a, prompt: second}\noutputs: {reply: '${{ steps.last.reply }}'}")
			memory := func() string {
				run, err := state.Home(r.State).Run("r")
				if err != nil {
					t.Fatal(err)
				}
				record, _, _ := state.Table[agent.Record]("agents").Read(run.File, "a")
				return record.Memory
			}
			r.run().Want(1)
			before := memory()
			r.Tmux("rkflow-r", "kill-server")
			r.Write("go", "")
			r.resume().Want(0)
			r.shows(string(r.status().Outputs), `"second"`)
			equal(t, "that it remembers", memory() == before, remembers)
		})
	}
}

func TestACPAgentThatIsLoggedOut(t *testing.T) {
	r := newRig(t)
	out := r.Write(r.Root+"/out", "")
	r.overACP("'logged-out:"+out+"'", "", askOnce)
	r.run().Want(3)
	question := r.status().Pending[0]
	r.shows(question.Question, "Authentication required")
	r.Exec(r.Command("rm", out)).Want(0)
	r.answer(question.Choices[0]).Want(0)
	r.shows(string(r.status().Outputs), "the prompt")
}

func TestACPLeavesNoProcessWhenTheServerDies(t *testing.T) {
	r := newRig(t)
	received := r.overACP("", "", asksInTurn("prompt: hang"))
	runner := r.start("--unattended")
	r.Wait("its child", func() bool { return strings.Contains(received(), "child ") })
	runner.Kill()
	r.Tmux("rkflow-r", "kill-server")
	r.childEnds(received())
}

func TestACPReplyWhoseReportIsLost(t *testing.T) {
	r := newRig(t)
	received := r.overACP("", "", asksInTurn("prompt: hold "+r.Root+"/go"))
	runner := r.start("--unattended")
	r.Wait("the prompt", func() bool { return strings.Contains(received(), "session/prompt") })
	runner.Kill()
	run, err := state.Home(r.State).Run("r")
	if err != nil {
		t.Fatal(err)
	}
	// The store refuses the reports of an agent that has ended.
	end := func(ended bool) {
		if _, err := state.Table[agent.Record]("agents").Change(run.File, "a", func(a *agent.Record) { a.Ended = ended }); err != nil {
			t.Fatal(err)
		}
	}
	end(true)
	r.Write(r.Root+"/go", "")
	r.pane("a").WaitFor("── ready")
	r.pane("a").Keys("x") // it shows once the report is over
	r.pane("a").WaitFor("> x")
	end(false)
	r.resume().Want(0)
	r.shows(string(r.status().Outputs), `"Released."`)
}
