package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/notify"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func (r rig) incidents() (kinds []string) {
	for _, i := range r.status().Incidents {
		kinds = append(kinds, string(i.Kind))
	}
	return kinds
}

// asClaude puts a scripted agent on the PATH as claude.
func (r rig) asClaude(script scripted.Script) *testrig.Agent {
	script.Report = scripted.Claude
	a := r.Agent("claude", script)
	r.Write(r.Tools+"/claude", "#!/bin/sh\nexec "+strings.Join(a.Argv(), " ")+` "$@"`)
	return a
}

func TestAnErrorThatPassesIsTriedAgainOnceAcrossAKill(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Error: "API Error: 529 Overloaded"}, {Reply: "Built."}}}, askOnce)
	p := r.start()
	r.waitWhy("tries again at")
	p.Kill()
	equal(t, "the reply", output(t, r.resume().Want(0), "reply"), "Built.")
	equal(t, "the prompts", len(a.Prompts()), 2)
	contains(t, a.Prompts()[1], "cut short")
	equal(t, "the incidents", r.incidents(), []string{"retry", "resumed"})
}

func TestALostLoginGoesToAPersonAndTheAgentGetsTheNewKey(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Report: scripted.Claude, Remember: true, Turns: []scripted.Turn{{Error: "Login expired"}, {Reply: "Built."}}})
	wrapper := r.Write(r.Root+"/wrapper", "#!/bin/sh\necho $TOKEN$GONE >>"+r.Root+"/keys\nexec "+strings.Join(a.Argv(), " ")+` "$@"`)
	r.flow("agents: {a: {use: claude, command: [" + wrapper + "]}}" + askOnce)
	r.Setenv("TOKEN", "old")
	r.Setenv("GONE", "!")
	r.Setenv("RKFLOW_NOTIFY", `printf '%s\n' "$RKFLOW_EVENT" >>`+r.Root+"/events")
	r.run().Want(3)
	var event notify.Event
	equal(t, "reading the event", json.Unmarshal([]byte(r.Read(r.Root+"/events")), &event), nil)
	contains(t, event.Question, "Login expired")
	event.Question, event.Message = "", ""
	equal(t, "the event", event, notify.Event{Run: "r", Kind: "account", Step: "one", Agent: "a", ID: "q1", Choices: []string{"retry", "stop"}, Command: "rkflow answer r retry|stop --to q1"})
	r.Setenv("TOKEN", "new")
	r.Setenv("GONE", "")
	equal(t, "the reply", output(t, r.answer("retry").Want(0), "reply"), "Built.")
	equal(t, "the keys", r.Read(r.Root+"/keys"), "old!\nnew\n")
}

func TestAPersonGivesAnAgentAnotherProgram(t *testing.T) {
	const steps = "\nsteps: [{ask: a, prompt: the task}, {id: one, ask: a, prompt: the second}]\noutputs: {reply: '${{ steps.one.reply }}'}"
	for name, second := range map[string]scripted.Turn{
		"at a limit":  {Limit: "You've hit your usage limit. Try again in 3 hours."},
		"in mid-turn": {Say: "Hm.", Wait: scripted.Pause{Until: "/never"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			next := r.asClaude(scripted.Script{Default: scripted.Turn{Reply: "Taken over."}})
			r.Setenv("RKFLOW_NOTIFY", "cat >>"+r.Root+"/said")
			old := r.solo(scripted.Script{Turns: []scripted.Turn{{Reply: "First reply."}, second}}, steps)
			p, flags := r.start(), []string{"--agent", "a=claude"}
			if second.Limit != "" {
				r.Wait("the announcement", func() bool {
					return r.Exists(r.Root+"/said") && strings.Contains(r.Read(r.Root+"/said"), "usage limit")
				})
			} else {
				old.WaitFor(scripted.Prompted, 2)
				flags = []string{"--flow", r.flow("agents: {a: {use: claude}}" + steps)}
			}
			p.Kill()
			result := r.Run(append([]string{"resume", "r", "--json", "--unattended"}, flags...)...)
			equal(t, "the reply", output(t, result.Want(0), "reply"), "Taken over.")
			equal(t, "prompts", len(next.Prompts()), 1)
			contains(t, next.Prompts()[0], "You take over", "the task", "First reply.")
			equal(t, "mentions of the second prompt", strings.Count(next.Prompts()[0], "the second"), 1)
		})
	}
}

func TestTheNextProgramGetsAllOfALongPrompt(t *testing.T) {
	r := newRig(t)
	next := r.asClaude(scripted.Script{})
	prompt := strings.Repeat("Before. ", 1000) + "Mind the gap. " + strings.Repeat("After. ", 1000)
	r.solo(scripted.Script{Default: scripted.Turn{Limit: "You've hit your usage limit. Try again in 3 hours."}}, "steps: [{ask: a, prompt: "+prompt+"}]")
	p := r.start()
	r.waitWhy("usage limit")
	p.Kill()
	r.Run("resume", "r", "--unattended", "--agent", "a=claude").Want(0)
	equal(t, "mentions of the prompt's middle", strings.Count(strings.Join(next.Prompts(), ""), "Mind the gap"), 1)
}

func TestAProgramThatComesBackIsToldTheTask(t *testing.T) {
	r := newRig(t)
	first := r.asClaude(scripted.Script{Remember: true, Turns: []scripted.Turn{{Reply: "First reply."}}})
	const steps = "\nsteps: [{ask: a, prompt: the task}, {human: Go}, {ask: a, prompt: the second}]"
	r.flow("agents: {a: {use: claude}}" + steps)
	r.run().Want(3)
	r.Run("answer", "r", "yes").Want(0)
	r.solo(scripted.Script{Start: scripted.Pause{Until: "/never"}, Report: scripted.Silent}, steps)
	p := r.Start("resume", "r", "--flow", r.Root+"/flow.yaml")
	r.Wait("the other program", func() bool { return strings.Contains(r.Run("status", "r", "--json").Stdout, `"custom"`) })
	p.Kill()
	r.Run("resume", "r", "--unattended", "--agent", "a=claude").Want(0)
	contains(t, first.Prompts()[1], "the task", "First reply.", "the second")
}

func TestTwoModelsOfOneProgramWaitForItsQuota(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.asClaude(scripted.Script{Default: scripted.Turn{Wait: gate.Pause()}})
	r.flow("agents: {a: {use: claude}}\nsteps: [{ask: a, prompt: one}, {ask: a, prompt: two}]")
	p := r.start("--agent", "a=claude:opus,claude:sonnet", "--max-quota", "80")
	a.WaitFor(scripted.Prompted, 1)
	folders, _ := filepath.Glob(r.State + "/runs/r/agents/*")
	for _, folder := range folders {
		r.Write(folder+"/cost.jsonl", fmt.Sprintf(`{"rate_limits": {"five_hour": {"used_percentage": 90, "resets_at": %d}}}`+"\n", time.Now().Add(time.Hour).Unix()))
	}
	gate.Open()
	r.waitWhy("usage limit")
	r.Run("cancel", "r").Want(0)
	p.Wait()
	took(t, a, "one")
}

func TestPatience(t *testing.T) {
	asks := scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{{Ask: []scripted.Request{{Command: "git push"}}}, {Reply: "Went on."}}}
	t.Run("without the flag, unattended exits", func(t *testing.T) {
		r := newRig(t)
		r.solo(asks, "approve: {patience: 10m}"+askOnce)
		r.run().Want(3)
		if left := time.Until(r.pending("approval").Until); left < 8*time.Minute || left > 10*time.Minute {
			t.Errorf("it lapses in %s", left)
		}
		equal(t, "the reply", output(t, r.Run("resume", "r", "--json", "--unattended", "--patience", "0").Want(0), "reply"), "Went on.")
	})
	t.Run("with it, it waits", func(t *testing.T) {
		r := newRig(t)
		a := r.solo(asks, askOnce)
		result := r.run("--patience", "4s").Want(0)
		contains(t, result.Stderr, "as nobody answered: git push")
		contains(t, a.Prompts()[1], "nobody answered within 4s")
		equal(t, "the incidents", r.incidents(), []string{"denied"})
	})
}

func TestMaxCostHoldsInMidTurn(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Say: "Hm.", Wait: scripted.Pause{Until: "/never"}}}, askOnce)
	r.Write(r.Home+"/.config/rkflow/config.yaml", "\ufeffprices:\r\n  '*': {input: 3, output: 15}\r\n")
	p := r.start("--max-cost", "2")
	a.WaitFor(scripted.Prompted, 1)
	var transcripts []string
	r.Wait("the transcript", func() bool {
		transcripts, _ = filepath.Glob(r.Home + "/.claude/projects/*/*.jsonl")
		return transcripts != nil
	})
	r.Write(strings.TrimSuffix(transcripts[0], ".jsonl")+"/subagents/agent-1.jsonl", `{"message": {"id": "m", "usage": {"input_tokens": 1000000}}}`+"\n")
	contains(t, p.Wait().Want(1).Stdout, "the run has cost $3, and its limit is $2")
	r.Write(r.Home+"/.config/rkflow/config.yaml", "prices: {x: {inptu: 3}}")
	contains(t, r.resume().Want(1).Stdout, "config.yaml", "inptu")
}

func TestMaxCostSaysWhatItCannotKnow(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{}, askOnce)
	contains(t, r.run("--max-cost", "2").Want(0).Stderr, "the cost of a (its own program) cannot be known")
}

func TestATellReachesEachAgentOnce(t *testing.T) {
	for _, report := range hooked() {
		for _, crash := range []bool{false, true} {
			t.Run(fmt.Sprint(report, " ", crash), func(t *testing.T) {
				r := newRig(t)
				a := r.Agent("a", scripted.Script{Report: report, Turns: []scripted.Turn{{Say: "Hm.", Wait: scripted.Pause{Until: r.Root + "/go"}}}})
				b := r.Agent("b", scripted.Script{})
				r.flow(fmt.Sprintf("agents: {a: {%s}, b: {%s}}\n", declare(a, report), declare(b, scripted.Custom)) +
					"steps: [{ask: a, prompt: one}, {ask: b, prompt: two}, {ask: a, prompt: three}, {ask: b, prompt: four}]")
				p := r.start()
				a.WaitFor(scripted.Prompted, 1)
				if crash {
					p.Kill()
					r.Setenv("RKFLOW_CRASH_AT", "after a paste")
				}
				r.Run("tell", "r", "--agent", "c", "x").Want(2)
				r.Run("tell", "r", "Mind the gap")
				r.Setenv("RKFLOW_CRASH_AT", "")
				r.Run("tell", "r", "Only you", "--agent", "b").Want(0)
				if r.Write(r.Root+"/go", ""); crash {
					p = r.Start("resume", "r", "--unattended")
				}
				p.Wait().Want(0)
				heard := strings.Join(a.Prompts(), "|")
				if strings.Count(heard, "Mind the gap") != 1 || strings.Index(heard, "Mind the gap") > strings.Index(heard, "|three") || strings.Contains(heard, "Only you") {
					t.Errorf("a has heard %q", heard)
				}
				took(t, b, "The person in charge says: Mind the gap\n\nThe person in charge says: Only you\n\ntwo", "four")
			})
		}
	}
}

func TestATellReachesAnAgentThatIsStarting(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Claude, Wall: true}, askOnce)
	p := r.Start("run", r.Root+"/flow.yaml", "--id", "r")
	r.Wait("the wall", func() bool { return r.Exists(r.State+"/runs/r/run.db") && len(r.status().Pending) > 0 })
	r.Run("tell", "r", "Mind the gap").Want(0)
	choices := r.pending("wall").Choices
	r.Run("answer", "r", choices[slices.IndexFunc(choices, func(c string) bool { return strings.HasPrefix(c, "Yes") })]).Want(0)
	p.Wait().Want(0)
	equal(t, "mentions of the tell", strings.Count(strings.Join(a.Prompts(), ""), "Mind the gap"), 1)
}

func TestATellIsNotTypedIntoAShell(t *testing.T) {
	r := newRig(t)
	r.flow("agents: {a: {command: [bash, --norc]}}\nsteps: [{human: Go}, {ask: a, prompt: touch asked}]")
	r.run().Want(3)
	r.Run("tell", "r", "Do not do this; touch told").Want(0)
	r.answer("yes").Want(0)
	equal(t, "that the prompt and the tell have run", []bool{r.Exists("asked"), r.Exists("told")}, []bool{true, false})
}

func TestAPausedRunnerTakesANewLimit(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Wait: gate.Pause(), Tokens: 1000}}, "steps: [{ask: a, prompt: one}, {ask: a, prompt: two}]")
	p := r.Start("run", r.Root+"/flow.yaml", "--id", "r")
	a.WaitFor(scripted.Prompted, 1)
	r.Run("pause", "r").Want(0)
	contains(t, r.Run("resume", "r", "--patience", "0").Want(1).Stderr, "only while no runner is alive")
	r.Run("resume", "r", "--max-tokens", "10").Want(0)
	gate.Open()
	p.Wait().Want(1)
	took(t, a, "one")
}

func TestResumeAllFailsIfARunnerDies(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [run: 'touch begun; until [ -e go -o ! -e begun ]; do sleep 0.05; done']")
	p := r.start()
	r.Wait("the command", func() bool { return r.Exists("begun") })
	p.Kill()
	r.Setenv("RKFLOW_KEEP_AWAKE", "")
	r.Write(r.Tools+"/caffeinate", "#!/bin/sh\nsleep 1; kill -9 $PPID") // its parent is the runner
	r.Run("resume", "--all").Want(1)
	r.Write("go", "")
}

func TestResumeAll(t *testing.T) {
	r := newRig(t)
	r.Setenv("RKFLOW_KEEP_AWAKE", "")
	r.Write(r.Tools+"/caffeinate", "#!/bin/sh\nshift; echo on >>"+r.Root+"/awake; $1; echo off >>"+r.Root+"/awake")
	flow := r.flow("steps: [run: 'touch ${{ run.id }}; until [ -e go ]; do sleep 0.05; done']")
	for _, id := range []string{"one", "two"} {
		p := r.Start("run", flow, "--id", id)
		r.Wait("its command, and the machine awake", func() bool {
			return r.Exists(id) && r.Exists(r.Root+"/awake") && strings.HasSuffix(r.Read(r.Root+"/awake"), "on\n")
		})
		p.Kill()
		r.Wait("the machine to be let go", func() bool { return strings.HasSuffix(r.Read(r.Root+"/awake"), "off\n") })
	}
	r.Write("go", "")
	equal(t, "runs that are done", strings.Count(r.Run("resume", "--all").Want(0).Stdout, " done "), 2)
	contains(t, r.Run("resume", "--all").Want(0).Stdout, "no run is interrupted")
}
