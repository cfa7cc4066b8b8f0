package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// listener starts a scripted agent by hand, on the server s.
func listener(r *testrig.Rig, name string, script scripted.Script) (*testrig.Agent, testrig.Pane) {
	a := r.Agent(name, script)
	argv := a.Argv()
	if script.Report == scripted.Claude {
		argv = append([]string{"bash", "-c", `exec -a claude "$@"`, "bash"}, argv...)
	}
	pane := r.NewPane("s", argv...)
	a.WaitFor(scripted.Ready, 1)
	return a, pane
}

func (r rig) post(to, text string, more ...string) (m fleet.Message) {
	r.t.Helper()
	r.Run(append([]string{"msg", "send", "-L", "s", "--json", to, text}, more...)...).Want(0).JSON(&m)
	return m
}

// postAs sends as the agent in a pane does.
func (r rig) postAs(from testrig.Pane, to, text string) (m fleet.Message) {
	r.t.Helper()
	cmd := r.Rkflow("msg", "send", "--json", to, text)
	cmd.Env = append(cmd.Env, "TMUX="+from.Format("#{socket_path},#{pid},0"), "TMUX_PANE="+from.ID)
	r.Exec(cmd).Want(0).JSON(&m)
	return m
}

func (r rig) waitMessage(id string, status fleet.Status, reason string) {
	r.t.Helper()
	r.Wait(fmt.Sprintf("%s to be %s (%s)", id, status, reason), func() bool {
		var m fleet.Message
		r.Run("msg", "status", id, "--json").Want(0).JSON(&m)
		return m.Status == status && strings.Contains(m.Reason, reason)
	})
}

// heard checks the messages that reached an agent, less their headers, and that no other key did.
func heard(t *testing.T, a *testrig.Agent, want ...string) {
	t.Helper()
	equal(t, "the messages", bodies(t, a), want)
	equal(t, "stray keys", a.Log().Texts(scripted.Stray), nil)
}

func bodies(t *testing.T, a *testrig.Agent) (texts []string) {
	t.Helper()
	for _, prompt := range a.Prompts() {
		header, body, _ := strings.Cut(prompt, "] ")
		contains(t, header, "[rkflow message from:")
		texts = append(texts, strings.TrimSpace(body))
	}
	return texts
}

// worker gives the rig's worker, if one is alive.
func worker(r *testrig.Rig) *process.Process {
	data, _ := os.ReadFile(r.State + "/worker.pending")
	if pid, _ := strconv.ParseInt(string(data), 10, 32); pid > 1 {
		if p, err := process.NewProcess(int32(pid)); err == nil {
			if argv, _ := p.CmdlineSlice(); len(argv) == 3 && argv[2] == r.State {
				return p
			}
		}
	}
	return nil
}

func waitNoWorker(r *testrig.Rig) {
	r.Wait("the worker to leave", func() bool { return !r.Exists(r.State+"/worker.pending") && state.Home(r.State).NeedsWorker() })
}

func TestMessagesWaitForABusyAgent(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		gate := r.Gate("reply")
		a, pane := listener(r.Rig, "a", scripted.Script{
			Report: report, Turns: []scripted.Turn{{Wait: gate.Pause()}}, Default: scripted.Turn{Wait: scripted.Pause{MS: 30}, Reply: "reply {{n}}"},
		})
		want := []string{"work", "one", "/two", "three\nlines\nlong", "four", "four"}
		equal(t, "the first", r.post(pane.ID, want[0]).Status, fleet.Delivered)
		for _, text := range want[1:] {
			equal(t, "the status", r.post(pane.ID, text, "--no-wait").Status, fleet.Queued)
		}
		var info fleet.Info
		r.Run("msg", "info", "-L", "s", pane.ID, "--json").Want(0).JSON(&info)
		equal(t, "queued", info.Queued, 5)
		heard(t, a, "work")
		var running *process.Process
		r.Wait("the worker", func() bool { running = worker(r.Rig); return running != nil })

		gate.Open()
		a.WaitFor(scripted.Ended, len(want))
		waitNoWorker(r.Rig)
		r.Wait("the worker's process to end", func() bool { argv, _ := running.CmdlineSlice(); return len(argv) == 0 })
		heard(t, a, want...)
		equal(t, "the claim", pane.Format("#{"+tmux.ClaimOption+"}"), "")
		equal(t, "the buffers", r.Tmux("s", "list-buffers"), "")
		if report == scripted.Claude {
			equal(t, "the replies", r.Run("msg", "last", "-L", "s", pane.ID, "-n", "2").Want(0).Stdout, "reply 5\n\n---\n\nreply 6\n")
		}
	}, scripted.Claude, scripted.Option)
}

func TestMessagesOutliveKilledWorkers(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a, pane := listener(r.Rig, "a", scripted.Script{Report: report})
		senders, each := size(3, 8), size(2, 3)
		var procs []*testrig.Proc
		for s := range senders {
			script := fmt.Sprintf(`for i in $(seq %d); do "$0" msg send -L s --no-wait %s "sender %d says $i" || exit; done`, each, pane.ID, s)
			procs = append(procs, r.Launch(r.Command("sh", "-c", script, testrig.Bin(t))))
		}
		random, kills := rand.New(rand.NewPCG(6, 6)), 0
		for range size(8, 25) {
			if time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond); len(a.Prompts()) == senders*each {
				break
			}
			if p := worker(r.Rig); p != nil && p.SendSignal(syscall.SIGKILL) == nil {
				kills++
			}
			r.Run("runs").Want(0)
		}
		for _, p := range procs {
			p.Wait().Want(0)
		}
		var all []fleet.Message
		r.Wait("all to settle", func() bool {
			r.Run("msg", "status", "--json").Want(0).JSON(&all)
			return !slices.ContainsFunc(all, func(m fleet.Message) bool { return !m.Status.Settled() })
		})
		var want []string
		next := map[string]int{}
		for _, m := range all {
			who, _, _ := strings.Cut(m.Summary, " says")
			next[who]++
			equal(t, m.ID, string(m.Status)+m.Reason, "delivered")
			want = append(want, fmt.Sprint(who, " says ", next[who]))
		}
		if len(want) != senders*each || kills == 0 {
			t.Errorf("%d messages, and %d kills", len(want), kills)
		}
		t.Log(kills, "kills")
		heard(t, a, want...)
		waitNoWorker(r.Rig)
	}, scripted.Claude, scripted.Option)
}

func TestAWorkersCrashLogOutlastsItsRestart(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Option, Turns: []scripted.Turn{{Wait: gate.Pause()}}})
	r.Run("msg", "send", "-L", "s", "--no-wait", pane.ID, "first").Want(0)
	a.WaitFor(scripted.Prompted, 1)
	r.Run("msg", "send", "-L", "s", "--no-wait", pane.ID, "second").Want(0)
	var crashed *process.Process
	r.Wait("the worker", func() bool { crashed = worker(r.Rig); return crashed != nil })
	_ = crashed.SendSignal(syscall.SIGQUIT) // Go prints its stacks, as at a panic
	r.Wait("the next worker", func() bool {
		r.Run("msg", "status").Want(0)
		next := worker(r.Rig)
		return next != nil && next.Pid != crashed.Pid
	})
	contains(t, r.Read(r.State+"/worker.log"), "SIGQUIT", "goroutine ")
	gate.Open()
	waitNoWorker(r.Rig) // or it would write its state folder anew, once the rig has removed that
}

func TestAKilledWorkersTextIsNotTypedOn(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("read")
	a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Option, Read: gate.Pause()})
	m := r.post(pane.ID, "first", "--no-wait")
	r.Wait("the paste", func() bool {
		buffers := r.Tmux("s", "list-buffers", "-F", "#{buffer_name}")
		return strings.Contains(buffers, "-enter") && !strings.Contains(buffers, "-text")
	})
	if err := worker(r.Rig).Kill(); err != nil {
		t.Fatal(err)
	}
	other := r.Rkflow("mux", "send", "-L", "s", pane.ID, "barging in", "--timeout", "0.3")
	other.Env = append(other.Env, "RKFLOW_HOME="+r.Root+"/other") // so that it revives no worker
	contains(t, r.Exec(other).Want(1).Stderr, "the delivery "+m.ID)
	gate.Open()
	r.waitMessage(m.ID, fleet.Delivered, "")
	heard(t, a, "first")
}

func TestAMessageWaitsForADraftAndADialog(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a, pane := listener(r.Rig, "a", scripted.Script{Report: report, Turns: []scripted.Turn{{Ask: []scripted.Request{{Command: "make"}}}}})
		pane.Keys("my own words")
		pane.WaitFor("my own words")
		m := r.post(pane.ID, "later", "--no-wait")
		r.waitMessage(m.ID, fleet.Queued, "draft")
		pane.Keys("Enter")
		a.WaitFor(scripted.Shown, 1)
		r.waitMessage(m.ID, fleet.Queued, "dialog")
		equal(t, "the prompts", a.Prompts(), []string{"my own words"})

		r.Tmux("s", "respawn-pane", "-k", "-t", pane.ID, "cat")
		r.waitMessage(m.ID, fleet.Failed, "nothing was sent")
		equal(t, "the new pane", strings.TrimSpace(pane.Screen()), "")
		equal(t, "stray keys", a.Log().Texts(scripted.Stray), nil)
	}, scripted.Claude, scripted.Option)
}

func TestAMessageNeedsAnAgent(t *testing.T) {
	r := newRig(t)
	pane := r.NewPane("s", "sh")
	contains(t, r.Run("msg", "send", "-L", "s", pane.ID, "touch x").Want(1).Stderr, "no agent runs in")
	contains(t, r.Run("msg", "send", "-L", "s", "nobody", "hello").Want(1).Stderr, "nobody")
	contains(t, r.Run("msg", "send", "-L", "s", pane.ID, " ").Want(2).Stderr, "blank")
	var all []fleet.Message
	r.Run("msg", "status", "--json").Want(0).JSON(&all)
	equal(t, "the outbox", all, nil)
}

func TestAMessageWaitsForAFlowsTurn(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Turns: []scripted.Turn{{Wait: gate.Pause(), Reply: "the flow's"}}}, "steps:\n  - {ask: a, prompt: first}\n  - human: End?\n")
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	runner.Kill()
	var m fleet.Message
	r.Run("msg", "send", "-L", "rkflow-r", "a", "second", "--no-wait", "--json").Want(0).JSON(&m)
	gate.Open()
	r.waitMessage(m.ID, fleet.Queued, "a turn of the run r")
	equal(t, "the reply", r.Run("msg", "last", "-L", "rkflow-r", "a").Want(0).Stdout, "the flow's\n")
	r.resume().Want(3)
	r.waitMessage(m.ID, fleet.Delivered, "")
	equal(t, "the prompts", len(a.Prompts()), 2)
}

func TestARunRevivesTheWorkerThatItWaitsFor(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("read")
	a, pane := listener(r.Rig, "a", scripted.Script{Report: scripted.Option, Read: gate.Pause()})
	r.post(pane.ID, "first", "--no-wait")
	r.Wait("the claim", func() bool { return pane.Format("#{"+tmux.ClaimOption+"}") != "" })
	r.flow("agents:\n  a: {pane: '" + pane.ID + "'}\nsteps:\n  - {ask: a, prompt: second}\n")
	runner := r.start("-L", "s")
	r.waitWhy("the delivery")
	if err := worker(r.Rig).Kill(); err != nil {
		t.Fatal(err)
	}
	gate.Open()
	runner.Wait().Want(0)
	equal(t, "the prompts after the message", a.Prompts()[1:], []string{"second"})
}

func TestBouncingAgentsAreHeld(t *testing.T) {
	r := newRig(t)
	a, left := listener(r.Rig, "a", scripted.Script{Report: scripted.Option})
	b, right := listener(r.Rig, "b", scripted.Script{Report: scripted.Option})
	for range 2 {
		equal(t, "there", r.postAs(left, right.ID, "Thanks!").Status, fleet.Delivered)
		equal(t, "back", r.postAs(right, left.ID, "You are welcome.").Status, fleet.Delivered)
	}
	contains(t, b.Prompts()[0], "reply with: rkflow msg send --no-wait "+left.ID+" TEXT]")
	held := r.postAs(left, right.ID, "thanks")
	equal(t, "the third", held.Status, fleet.Held)
	equal(t, "its answer", r.postAs(right, left.ID, "Anything else?").Status, fleet.Held)
	equal(t, "a person's", r.post(right.ID, "stop that").Status, fleet.Delivered)
	waitNoWorker(r.Rig)

	r.Run("msg", "release", held.ID).Want(0)
	waitNoWorker(r.Rig)
	heard(t, a, "You are welcome.", "You are welcome.", "Anything else?")
	heard(t, b, "Thanks!", "Thanks!", "stop that", "thanks")
	contains(t, r.Run("msg", "release", held.ID).Want(1).Stderr, "not held")
}

func TestAMessageCrossesALinkThatDrops(t *testing.T) {
	r := newRig(t)
	far := r.SSH()
	a, pane := listener(far.Rig, "a", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "reply {{n}}"}})
	to := far.Host + "/" + pane.ID
	contains(t, r.Run("msg", "send", "-L", "s", far.Host+"/nobody", "hello").Want(1).Stderr, "on far", "nobody")

	// While the file mute exists, the far end takes a message and its answer never comes.
	mute := far.Write(far.Root+"/mute", "")
	if err := os.Remove(far.Tools + "/rkflow"); err != nil {
		t.Fatal(err)
	}
	far.Write(far.Tools+"/rkflow", fmt.Sprintf("#!/bin/sh\n[ -e %s ] || exec %s \"$@\"\n%[2]s \"$@\" | grep --line-buffered -v '\"status\"'\ncat >/dev/null\n", mute, testrig.Bin(t)))
	first := r.post(to, "one $(touch x) 'quoted'", "--no-wait")
	a.WaitFor(scripted.Prompted, 1)
	far.Cut()
	r.waitMessage(first.ID, fleet.Queued, "no link")
	second := r.post(to, "two", "--no-wait")
	if err := os.Remove(mute); err != nil {
		t.Fatal(err)
	}
	far.Mend()
	r.waitMessage(first.ID, fleet.Delivered, "")
	r.waitMessage(second.ID, fleet.Delivered, "")
	a.WaitFor(scripted.Ended, 2)
	waitNoWorker(r.Rig)
	waitNoWorker(far.Rig)
	heard(t, a, "one $(touch x) 'quoted'", "two")
	equal(t, "the reply", r.Run("msg", "last", "-L", "s", to).Want(0).Stdout, "reply 2\n")
	contains(t, r.Run("msg", "info", "-L", "s", to).Want(0).Stdout, "program  claude")
	contains(t, r.Run("msg", "status", far.Host+"/"+first.ID).Want(0).Stdout, "delivered")
}
