package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// crowd gives the runner's CPU time per turn, its calls of tmux included, while
// so many agents take turns side by side; and its peak memory in MB.
func crowd(b *testing.B, agents int) (perTurn, memory float64) {
	const turns = 1000
	r := testrig.New(b)
	r.Timeout = 10 * time.Minute
	a := r.Agent("a", scripted.Script{Default: scripted.Turn{Wait: scripted.Pause{MS: 200}}})
	var declared, spawns, loops strings.Builder
	for i := range agents {
		fmt.Fprintf(&declared, "  a%d: {command: %s}\n", i, a.YAML())
		fmt.Fprintf(&spawns, "      - {ask: a%d, prompt: first}\n", i)
		fmt.Fprintf(&loops, "      - {max: %d, loop: [{ask: a%d, prompt: a prompt}]}\n", turns/agents, i)
	}
	flow := fmt.Sprintf("agents:\n%ssteps:\n  - parallel:\n%s  - human: Start\n  - parallel:\n%s  - human: Stop\n", &declared, &spawns, &loops)
	runner := r.Start("run", r.Write(r.Root+"/flow.yaml", flow), "--id", "r")
	at := func(question string) time.Duration {
		for !strings.Contains(runner.Stderr(), "--to "+question) {
			if time.Sleep(200 * time.Millisecond); !runner.Running() {
				b.Fatal(runner.Wait())
			}
		}
		return cpu(runner.PID)
	}
	before := at("q1")
	r.Run("answer", "r", "yes").Want(0)
	perTurn = ms(at("q2")-before) / turns
	memory = peak(runner.PID)
	r.Run("answer", "r", "yes").Want(0)
	runner.Wait().Want(0)
	return perTurn, memory
}

func BenchmarkAgents(b *testing.B) {
	few, _ := crowd(b, 20)
	many, memory := crowd(b, 200)
	row(b, "CPU per turn, 200 agents against 20", many, few, "ms", 1.5)
	row(b, "the runner's memory with 200 agents", memory, 100, "MB", 1)
}

// long makes a run that waits for a person after so many steps, of which one in ten is a command.
func long(b *testing.B, steps int) (r *testrig.Rig, took time.Duration, size float64) {
	r = testrig.New(b)
	flow := r.Write(r.Root+"/flow.yaml", fmt.Sprintf("vars: {n: 0}\nsteps:\n  - max: %d\n    loop:\n      - run: 'true'\n%s  - human: wait\n",
		steps/10, strings.Repeat("      - set: {n: '${{ vars.n + 1 }}'}\n      - log: at ${{ vars.n }}\n      - sleep: 0\n", 3)))
	took = timed(b, r.Rkflow("run", flow, "--id", "r", "--unattended"))
	info, err := os.Stat(r.State + "/runs/r/run.db")
	if err != nil {
		b.Fatal(err)
	}
	return r, took, float64(info.Size()) / 1e6
}

func both(b *testing.B, n int, large, small *testrig.Rig, args ...string) (float64, float64) {
	return inTurn(n, func() time.Duration { return timed(b, large.Rkflow(args...)) }, func() time.Duration { return timed(b, small.Rkflow(args...)) })
}

func BenchmarkSteps(b *testing.B) {
	small, smallTime, smallSize := long(b, 1000)
	large, largeTime, largeSize := long(b, 10000)
	row(b, "run, 10,000 steps against 1,000", largeTime.Seconds(), smallTime.Seconds(), "s", 12)
	got, baseline := both(b, 5, large, small, "resume", "r", "--unattended")
	row(b, "resume, likewise", got, baseline, "ms", 12)
	row(b, "the store's size, likewise", largeSize, smallSize, "MB", 12)
	got, baseline = both(b, 21, large, small, "status", "r")
	row(b, "status, likewise", got, baseline, "ms", 2)
}

func BenchmarkRuns(b *testing.B) {
	got, baseline := both(b, 11, finished(b, 1000), finished(b, 100), "runs")
	row(b, "runs, 1,000 against 100", got, baseline, "ms", 12)
}

// shipped times a ship of so many tasks, each of which adds a file.
func shipped(b *testing.B, tasks int) float64 {
	r := testrig.New(b)
	r.Agent("a", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{When: "Review a change", Reply: "VERDICT: approve"}}}).Install("claude")
	var plan strings.Builder
	for i := range tasks {
		fmt.Fprintf(&plan, "- [ ] Task %d\n", i)
	}
	// The scripted builder cannot name a file after its task, so its wrapper does.
	r.Write(r.Tools+"/claude", strings.Replace(r.Read(r.Tools+"/claude"), "\n", "\ncase $RKFLOW_AGENT in *builder) echo work >\"$RKFLOW_AGENT\" ;; esac\n", 1))
	took := timed(b, r.Rkflow("run", "ship", "plan="+plan.String(), "test=true", "branch=all", "--agent", "reviewer=claude", "--unattended"))
	if got := r.Git("rev-list", "--count", "HEAD..all"); got != fmt.Sprint(tasks) {
		b.Fatalf("%s of %d tasks have landed", got, tasks)
	}
	return took.Seconds()
}

func BenchmarkShip(b *testing.B) {
	few := shipped(b, 20)
	row(b, "ship, 200 tasks against 20", shipped(b, 200), few, "s", 12)
}
