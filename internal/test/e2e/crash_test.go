package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

const killed = 128 + 9

// carryOn gives the command that carries on the run r, or that starts it if no crash has let it be stored.
func (r rig) carryOn(start []string) []string {
	if r.Exists(r.State + "/runs/r/run.db") {
		return []string{"resume", "r", "--json", "--unattended"}
	}
	return start
}

// crashAt runs rkflow until its nth crash point: before or after a write to the
// store, an effect in tmux or the start of a command.
func (r rig) crashAt(n int, args []string) testrig.Result {
	cmd := r.Rkflow(args...)
	cmd.Env = append(cmd.Env, fmt.Sprint("RKFLOW_CRASH_AT=", n))
	return r.Exec(cmd)
}

// atEveryPoint makes a run for each crash point of a flow, which stops there and is resumed. Without -exhaustive it makes
// one run, which stops again and again, each time a little later after its start.
// setUp gives the command that starts the run, and the check of its end.
func atEveryPoint(t *testing.T, atLeast int, setUp func(rig) (start []string, check func(testrig.Result))) {
	if *exhaustive {
		sweep(t, atLeast, func(r rig, n int) (crashed bool) {
			start, check := setUp(r)
			result := r.crashAt(n, start)
			if crashed = result.Code == killed; crashed {
				result = r.Run(r.carryOn(start)...)
			}
			check(result.Want(0))
			return crashed
		})
		return
	}
	r := newRig(t)
	start, check := setUp(r)
	first, crashes := atLeast/5, 0
	result := r.crashAt(first, start)
	for result.Code == killed {
		crashes++
		result = r.crashAt(first+crashes, r.carryOn(start))
	}
	t.Log(crashes, "crashes")
	if check(result.Want(0)); crashes < 3 {
		t.Errorf("only %d crashes", crashes)
	}
}

// sweep tries a fault at each point of a flow, or at a few of them, until it is past the last.
func sweep(t *testing.T, atLeast int, try func(r rig, n int) (reached bool)) {
	t.Parallel()
	lanes, stride := 1, atLeast*2/5+1
	if *exhaustive {
		lanes, stride = 4, 1
	}
	for lane := range lanes {
		t.Run(fmt.Sprint("lane", lane), func(t *testing.T) {
			t.Parallel()
			for n, reached := lane+stride, true; reached && !t.Failed(); n += lanes * stride {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					reached = false // in case it is skipped
					if reached = try(rig{testrig.New(t), t}, n); !reached && n < atLeast {
						t.Errorf("the flow has fewer than %d points", n)
					}
				})
			}
		})
	}
}

// killedAtRandom carries a run to its end with runners that are killed after a time between least and most.
// While no step ends, lives grow up to three times most, since rkflow has to sit some waits out in one life.
func (r rig) killedAtRandom(start []string, least, most time.Duration) (result testrig.Result, kills int) {
	random, longest := rand.New(rand.NewPCG(2, 3)), most
	for deadline := time.Now().Add(4 * time.Minute); time.Now().Before(deadline); kills++ {
		p := r.Start(r.carryOn(start)...)
		select {
		case <-p.Done():
		case <-time.After(least + time.Duration(random.Int64N(int64(longest-least)))):
		}
		if result = p.Kill(); result.Code != killed {
			return result, kills
		}
		if longest = min(longest+longest/10, 3*most); strings.Contains(result.Stderr, "✓") {
			longest = most
		}
	}
	r.t.Fatalf("no end after %d kills", kills)
	return result, kills
}

func TestReviewSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 100, func(r rig) ([]string, func(testrig.Result)) {
		builder, reviewer := r.reviewers(twoRounds())
		return r.reviewArgs(), func(testrig.Result) { r.reviewed(builder, reviewer) }
	})
}

func TestALoopSurvivesRandomKills(t *testing.T) {
	rounds := size(8, 40)
	r := rig{testrig.New(t), t} // not in parallel: a starved runner gets nothing done in 300 ms
	script := scripted.Script{Default: scripted.Turn{Wait: scripted.Pause{MS: 20}, Reply: "<{{prompt}}>"}}
	a, b := r.Agent("a", script), r.Agent("b", script)
	r.flow(`agents: {a: {command: ` + a.YAML() + `}, b: {command: ` + b.YAML() + `}}
steps:
  - max: ` + fmt.Sprint(rounds) + `
    loop:
      - {id: one, ask: a, prompt: "${{ loop.round }}"}
      - {id: two, ask: b, prompt: "${{ steps.one.reply }}"}
      - run: echo ${{ steps.two.reply }} >>seen
`)
	result, kills := r.killedAtRandom(r.runArgs([]string{"--unattended"}), 10*time.Millisecond, 300*time.Millisecond)
	result.Want(0)
	var first, second, seen []string
	for n := 1; n <= rounds; n++ {
		first, second, seen = append(first, fmt.Sprint(n)), append(second, fmt.Sprintf("<%d>", n)), append(seen, fmt.Sprintf("<<%d>>", n))
	}
	took(t, a, first...)
	took(t, b, second...)
	equal(t, "the commands", strings.Fields(r.Read("seen")), seen)
	equal(t, "launches", len(a.Log().Of(scripted.Started))+len(b.Log().Of(scripted.Started)), 2)
	if t.Log(kills, "kills"); kills < 5 {
		t.Errorf("only %d kills", kills)
	}
}

func TestOneOfTwoResumesJoinsTheTurn(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause(), Reply: "late"}}, askOnce)
	first := r.start()
	a.WaitFor(scripted.Prompted, 1)
	first.Kill()
	equal(t, "the status", r.status().Status, "interrupted")

	one, two := r.Start("resume", "r", "--json"), r.Start("resume", "r", "--json")
	r.Wait("one to be refused", func() bool { return !one.Running() || !two.Running() })
	if !one.Running() {
		one, two = two, one
	}
	contains(t, two.Wait().Want(1).Stderr, "another rkflow")
	equal(t, "the agent's pid", r.status().Agents[0].PID, a.WaitFor(scripted.Started, 1).PID)
	gate.Open()
	equal(t, "the reply", output(t, one.Wait().Want(0), "reply"), "late")
	took(t, a, "the prompt")
	equal(t, "a resume of a done run", output(t, r.resume().Want(0), "reply"), "late")
}
