//go:build agents

package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/mux/agent"
)

// headless is the review's four turns with no rkflow.
const headless = `set -e
id=11111111-1111-4111-8111-111111111111
claude -p --allowedTools=Bash --session-id $id "Add rate limiting"
codex exec "Review the change"
claude -p --allowedTools=Bash --resume $id "It should say two."
codex exec resume --last "Review it again"
`

// twoRounds times a review in a new rig. Its hand-overs last from the builder's last model call of a round to the reviewer's call.
func twoRounds(b *testing.B, program string, args ...string) (whole, first, later time.Duration) {
	r := agents.New(b)
	r.Model.Script(model.Claude, model.Run("echo one > limit.txt"), model.Say("Added."), model.Run("echo two > limit.txt"), model.Say("Mended."))
	r.Model.Script(model.Codex, model.Say("It should say two.\nVERDICT: changes"), model.Say("VERDICT: approve"))
	whole = timed(b, r.Command(program, args...))
	built, judged := r.Model.Calls(model.Claude), r.Model.Calls(model.Codex)
	if len(built) != 4 || len(judged) != 2 || r.Read("limit.txt") != "two\n" {
		b.Fatalf("%s: %d calls of the builder, and %d of the reviewer", program, len(built), len(judged))
	}
	return whole, judged[0].Time.Sub(built[1].Time), judged[1].Time.Sub(built[3].Time)
}

func BenchmarkRealReview(b *testing.B) {
	var firsts, laters []time.Duration
	got, baseline := inTurn(7, func() time.Duration {
		whole, first, later := twoRounds(b, testrig.Bin(b), "run", "review", "task=Add rate limiting")
		firsts, laters = append(firsts, first), append(laters, later)
		return whole
	}, func() time.Duration {
		whole, _, _ := twoRounds(b, "sh", "-c", headless)
		return whole
	})
	row(b, "a two-round review, against headless calls", got, baseline, "ms", 1.4)
	row(b, "its first hand-over, against the later", median(firsts), median(laters), "ms", 1.5)
}

// share gives the memory of some processes and of all below them, in MB. A page that several map is divided among them.
func share(roots ...int) (mb float64) {
	for _, root := range roots {
		for _, pid := range proc.Snapshot().Below(root) {
			data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
			if found := regexp.MustCompile(`(?m)^Pss: +(\d+)`).FindSubmatch(data); found != nil {
				kB, _ := strconv.Atoi(string(found[1]))
				mb += float64(kB) / 1000
			}
		}
	}
	return mb
}

func BenchmarkRealSleep(b *testing.B) {
	r, release := agents.New(b), make(chan struct{})
	r.Timeout *= 3
	flow, asks := "agents:\n", ""
	for i := range 10 {
		p := []model.Program{model.Claude, model.Codex}[i%2]
		r.Model.Script(p, model.Say("Done.").Until(release))
		flow += fmt.Sprintf("  a%d: {use: %s, sleep_after: 2s}\n", i, p)
		asks += fmt.Sprintf("{ask: a%d, prompt: work}, ", i)
	}
	run := r.Start("run", r.Write(r.Root+"/flow.yaml", flow+"steps: [{parallel: ["+asks+"]}, {human: wait}]"), "--id", "r")
	r.Wait("ten calls", func() bool { return len(r.Model.Calls(model.Claude))+len(r.Model.Calls(model.Codex)) == 10 })
	server, _ := strconv.Atoi(r.Tmux("rkflow-r", "display", "-p", "#{pid}"))
	working := share(run.PID, server)
	close(release)
	r.Wait("all to sleep", func() bool {
		var s runner.Status
		r.Run("status", "r", "--json").JSON(&s)
		return !slices.ContainsFunc(s.Agents, func(a agent.Standing) bool { return a.State != "asleep" }) && len(proc.Snapshot().Below(server)) == 1
	})
	row(b, "memory of ten agents that wait, and that work", share(run.PID, server), working, "MB", 0.1)
}
