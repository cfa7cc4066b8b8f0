package e2e

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux/fleet"
)

// grownClaude starts a scripted Claude Code by hand, and gives it a context of so many tokens.
func grownClaude(r *testrig.Rig, tokens int, turns ...scripted.Turn) (*testrig.Agent, testrig.Pane) {
	name := "a" + strconv.Itoa(tokens)
	a := r.Agent(name, scripted.Script{Report: scripted.Claude, Turns: append([]scripted.Turn{{Tokens: tokens, Reply: "Grown."}}, turns...)})
	pane := r.NewPane("own", append([]string{"bash", "-c", `exec -a claude "$@"`, "-"}, a.Argv()...)...)
	pane.WaitFor("❯")
	r.Run("mux", "send", "-L", "own", pane.ID, "grow").Want(0)
	pane.WaitFor("Grown.")
	return a, pane
}

// tookIn lists an agent's prompts and commands.
func tookIn(a *testrig.Agent) (texts []string) {
	for _, e := range a.Log() {
		if e.Kind == scripted.Prompted || e.Kind == scripted.Commanded {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func fleetOf(r *testrig.Rig, args ...string) (agents []fleet.Agent) {
	r.Run(append([]string{"agents", "-L", "own", "--json"}, args...)...).Want(0).JSON(&agents)
	return agents
}

func TestJobRepeatsNoStepWhereverItsWorkerDies(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	gate := r.Gate("turn")
	a, pane := grownClaude(r, 5000, scripted.Turn{Wait: gate.Pause()})
	r.Run("goal", "-L", "own", pane.ID, "tests\npass", "--wait").Want(0)
	r.Wait("the worker to leave", func() bool { return !r.Exists(r.State + "/worker.pending") })
	r.Run("mux", "send", "-L", "own", pane.ID, "work").Want(0)

	var job fleet.Job
	r.Run("compact", "-L", "own", pane.ID, "--prompt", "catch up", "--json").Want(0).JSON(&job)
	if got := r.Run("goal", "-L", "own", pane.ID, "another").Want(1); !strings.Contains(got.Stderr, job.ID) {
		t.Error(got)
	}
	r.Wait("the job to wait", func() bool {
		r.Run("jobs", job.ID, "--json").Want(0).JSON(&job)
		return job.Waiting != nil && job.Status == fleet.JobQueued
	})
	pid, err := strconv.Atoi(r.Read(r.State + "/worker.pending"))
	if err != nil {
		t.Fatal(err)
	}
	r.Exec(r.Command("sh", "-c", `kill -9 "$0"`, strconv.Itoa(pid))).Want(0)
	gate.Open()

	// Each worker dies one point later than the last, or at the first if the agent has got something.
	crashes := 0
	for at := 1; r.Exists(r.State + "/worker.pending"); at++ {
		cmd, logged := r.Rkflow("worker", r.State), len(a.Log())
		cmd.Env = append(cmd.Env, "RKFLOW_CRASH_AT="+strconv.Itoa(at))
		got := r.Exec(cmd)
		if len(a.Log()) > logged {
			at = 0
		}
		if crashes += min(got.Code, 1); crashes > 200 {
			t.Fatal("the job gets no further:", got)
		}
	}
	r.Run("jobs", job.ID, "--json").Want(0).JSON(&job)
	if job.Status != fleet.JobDone || *job.TokensBefore != 5000 || *job.TokensAfter != 501 || crashes < 9 {
		t.Errorf("after %d crashes: %+v", crashes, job)
	}
	if want := []string{"grow", "/goal tests pass", "work", "/compact", "catch up", "/goal tests pass"}; !slices.Equal(tookIn(a), want) {
		t.Errorf("it got %q, want %q", tookIn(a), want)
	}
	if row := fleetOf(r)[0]; !*row.GoalActive || row.GoalAge == nil || pane.Format("#{@rkflow_claim}") != "" {
		t.Errorf("%+v", row)
	}
}

func TestCompactOverAndWatch(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	small, _ := grownClaude(r, 2000)
	_, pane := grownClaude(r, 9000)
	shell := r.NewPane("own", "cat")
	if rows := fleetOf(r); len(rows) != 2 || *rows[1].Tokens != 9000 || *rows[1].GoalActive || rows[1].Label != nil || len(fleetOf(r, "--state", "waiting")) != 0 {
		t.Fatalf("%+v", rows)
	}
	r.Run("compact", "-L", "own", shell.ID).Want(1)
	r.Run("compact", "-L", "own").Want(2)
	r.Run("goal", "-L", "own", pane.ID, strings.Repeat("long ", 200)).Want(1)

	watch := r.Start("watch", "-L", "own", "--threshold", "1000")
	r.Wait("the first sight", func() bool { return watch.Stderr() != "" })
	var jobs []fleet.Job
	r.Run("compact", "-L", "own", "--over", "5000", "--wait", "--json").Want(0).JSON(&jobs)
	if len(jobs) != 1 || jobs[0].Pane != pane.ID || jobs[0].Status != fleet.JobDone || len(tookIn(small)) != 1 {
		t.Fatalf("%+v", jobs)
	}
	r.Wait("job-ended", func() bool { return strings.Contains(watch.Stdout(), `"job-ended"`) })

	// A job whose agent leaves has failed.
	pane.Paste("a draft")
	pane.WaitFor("a draft")
	r.Run("compact", "-L", "own", "--over", "900", "--json").Want(0).JSON(&jobs)
	r.Tmux("own", "kill-pane", "-t", pane.ID)
	if got := r.Run("jobs", jobs[1].ID, "--wait").Want(1); !strings.Contains(got.Stderr, "did not compact") {
		t.Error(got)
	}
	r.Run("jobs", jobs[0].ID, "--wait").Want(0)
	r.Wait("pane-gone", func() bool { return strings.Contains(watch.Stdout(), `"pane-gone"`) })
	for line := range strings.Lines(watch.Kill().Stdout) {
		var e fleet.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Event == "context-high" || e.Event == "pane-gone" && e.Pane != pane.ID {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestCompactInAFlowSurvivesItsRunner(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Tokens: 4000}, {Tokens: 8000}}})
	a.Install("claude")
	r.Write("flow.yaml", `
agents: {a: {use: claude, compact_at: 5000}}
steps:
  - {ask: a, prompt: one}
  - {ask: a, prompt: two}
  - {ask: a, prompt: three}
  - {id: c, compact: a, prompt: catch up}
outputs: {sizes: "${{ steps.c.tokens_before }} ${{ steps.c.tokens_after }}"}
`)
	want := []string{"one", "two", "/compact", "three", "/compact", "catch up"}
	runner := r.Start("run", "flow.yaml", "--id", "r", "--unattended")
	for n := range 2 {
		a.WaitFor(scripted.Commanded, n+1)
		runner.Kill()
		runner = r.Start("resume", "r", "--unattended", "--json")
	}
	if got := runner.Wait().Want(0); !strings.Contains(got.Stdout, "801 81") || !slices.Equal(tookIn(a), want) {
		t.Errorf("it got %q\n%s", tookIn(a), got)
	}
}

func TestCompactRefusesAnUnknownProgram(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	a := r.Agent("a", scripted.Script{})
	for _, step := range []string{"{compact: a}", "{ask: a, prompt: hello}"} {
		r.Write("flow.yaml", "agents: {a: {compact_at: 10, command: "+a.YAML()+"}}\nsteps: ["+step+"]\n")
		if got := r.Run("run", "flow.yaml", "--unattended").Want(1); !strings.Contains(got.Stderr, "a cannot be compacted") || len(tookIn(a)) > 0 {
			t.Error(got)
		}
	}
}
