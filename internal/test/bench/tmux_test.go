package bench

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

const stateOption = "@rk_pane_agent_state"

func BenchmarkWake(b *testing.B) {
	r := testrig.New(b)
	pane := r.NewPane("s", "cat").ID
	// From the start of the writer to the end of the waiter.
	wake := func(waiter, writer *exec.Cmd) time.Duration {
		if err := waiter.Start(); err != nil {
			b.Fatal(err)
		}
		time.Sleep(150 * time.Millisecond) // nothing shows that a waiter has blocked
		start := time.Now()
		_ = writer.Start()
		if err := waiter.Wait(); err != nil {
			b.Fatal(err)
		}
		defer func() { _ = writer.Wait() }()
		return time.Since(start)
	}
	got, baseline := inTurn(31, func() time.Duration {
		r.Tmux("s", "set", "-p", "-t", pane, stateOption, "active:1")
		return wake(r.Rkflow("mux", "await", "-L", "s", pane), r.TmuxCommand("s", "set", "-p", "-t", pane, stateOption, "idle:1"))
	}, func() time.Duration {
		return wake(r.TmuxCommand("s", "wait-for", "bare"), r.TmuxCommand("s", "wait-for", "-S", "bare"))
	})
	row(b, "mux await wakes", got, baseline, "ms", 3)
}

// fourCalls sends a prompt to an agent as a script would, with no check of anything.
func fourCalls(b *testing.B, r *testrig.Rig) func() time.Duration {
	a := r.Agent("bare", scripted.Script{Report: scripted.Silent})
	pane, n := r.NewPane("bare", a.Argv()...).ID, 0
	a.WaitFor(scripted.Ready, 1)
	return func() time.Duration {
		load := r.TmuxCommand("bare", "load-buffer", "-b", "b", "-")
		load.Stdin = strings.NewReader("a prompt")
		took := timed(b, r.TmuxCommand("bare", "set", "-p", "-t", pane, stateOption, "idle:1"), load,
			r.TmuxCommand("bare", "paste-buffer", "-dp", "-b", "b", "-t", pane), r.TmuxCommand("bare", "send-keys", "-t", pane, "Enter"))
		n++
		a.WaitFor(scripted.Ended, n)
		return took
	}
}

func BenchmarkHandOff(b *testing.B) {
	const rounds = 30
	r := testrig.New(b)
	script := scripted.Script{Default: scripted.Turn{Wait: scripted.Pause{MS: 100}}}
	one, other := r.Agent("one", script), r.Agent("other", script)
	flow := r.Write(r.Root+"/flow.yaml", fmt.Sprintf(`
agents: {one: {command: %s}, other: {command: %s}}
steps:
  - {max: %d, loop: [{ask: one, prompt: a prompt}, {ask: other, prompt: a prompt}]}
`, one.YAML(), other.YAML(), rounds+1))
	bare := fourCalls(b, r)
	var handOffs, baselines []time.Duration
	for range rounds / 2 {
		baselines = append(baselines, bare())
	}
	timed(b, r.Rkflow("run", flow))
	for range rounds / 2 {
		baselines = append(baselines, bare())
	}
	// From before the one's hook starts until the other has taken its Enter. The first round launches it.
	replies, prompts := one.Log().Of(scripted.Replied), other.Log().Of(scripted.Prompted)
	for i := 1; i <= rounds; i++ {
		handOffs = append(handOffs, prompts[i].Time.Sub(replies[i].Time))
	}
	row(b, "hand-off between two agents", median(handOffs), median(baselines), "ms", 2.5)
}

func BenchmarkSend(b *testing.B) {
	r := testrig.New(b)
	a := r.Agent("a", scripted.Script{Report: scripted.Option})
	pane, n := r.NewPane("s", a.Argv()...).ID, 0
	a.WaitFor(scripted.Ready, 1)
	got, baseline := inTurn(31, func() time.Duration {
		n++
		defer a.WaitFor(scripted.Ended, n)
		return timed(b, r.Rkflow("mux", "send", "-L", "s", pane, "a prompt"))
	}, fourCalls(b, r))
	row(b, "mux send, verified", got, baseline, "ms", 5)
}

func BenchmarkHook(b *testing.B) {
	r := testrig.New(b)
	a := r.Agent("a", scripted.Script{})
	r.Run("run", r.Write(r.Root+"/flow.yaml", "agents: {a: {command: "+a.YAML()+"}}\nsteps: [{ask: a, prompt: x}, {human: wait}]"), "--id", "r", "--unattended").Want(3)
	env := a.WaitFor(scripted.Started, 1).Env
	got, baseline := inTurn(101, func() time.Duration {
		hook := r.Rkflow("hook", "custom", "idle")
		hook.Env, hook.Stdin = env, strings.NewReader("a reply")
		return timed(b, hook)
	}, func() time.Duration {
		return timed(b, r.TmuxCommand("rkflow-r", "set", "-p", "-t", "%0", stateOption, "idle:1"))
	})
	row(b, "rkflow hook in a run, as a process", got, baseline, "ms", 4)
}

func BenchmarkWaiting(b *testing.B) {
	r := testrig.New(b)
	var panes []string
	for range 50 {
		panes = append(panes, r.NewPane("s", "cat").ID)
		r.Tmux("s", "set", "-p", "-t", panes[len(panes)-1], stateOption, "active:1")
	}
	server, _ := strconv.Atoi(r.Tmux("s", "display", "-p", "#{pid}"))

	before := cpu(server)
	await := r.Rkflow(append([]string{"mux", "await", "-L", "s", "--any", "--timeout", "20"}, panes...)...)
	timed(b, await)
	got := used(await) + cpu(server) - before

	baseline := -cpu(server)
	for range 10 { // the pauses between its sweeps cost nothing
		for _, pane := range panes {
			ask := r.TmuxCommand("s", "display", "-p", "-t", pane, "#{"+stateOption+"}")
			timed(b, ask)
			baseline += used(ask)
		}
	}
	row(b, "CPU of waiting 20 s on 50 panes", ms(got), ms(baseline+cpu(server)), "ms", 0.2)
}
