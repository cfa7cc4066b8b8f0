package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestAwaitAfterSendWaitsForThatTurn(t *testing.T) {
	eachReport(t, func(r rig, t *testing.T, report scripted.Report) {
		a := r.solo(scripted.Script{Report: report, Default: scripted.Turn{Reply: "reply {{n}}"}}, `
steps:
  - max: 3
    loop:
      - {send: a, text: "prompt ${{ loop.round }}"}
      - {id: w, await: a}
  - {id: c, capture: a}
  - {id: k, kill: a}
  - {id: after, classify: a}
outputs:
  all: ${{ steps.w.report }} ${{ steps.w.agent }} ${{ steps.w.reply }} ${{ steps.c.text contains "reply 3" }} ${{ steps.after.state }}
`)
		equal(t, "the results", output(t, r.run().Want(0), "all"), "idle a reply 3 true gone")
		took(t, a, "prompt 1", "prompt 2", "prompt 3")
	}, allReports()...)
}

// chain is send, await, classify, branch, answer or kill.
const chain = `
steps:
  - {send: a, text: go}
  - max: 5
    loop:
      - {id: w, await: a, until: [idle, waiting]}
      - {id: c, classify: a}
      - branch:
          - {when: steps.w.report == "idle", then: [break: ]}
          - {when: steps.c.dangerous, then: [{answer: a, choose: deny}]}
          - {when: steps.c.dialog == "question", then: [{answer: a, choose: SQLite}]}
          - else: [{answer: a, choose: allow}]
  - kill: a
`

func chainScript() scripted.Script {
	return scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Ask: []scripted.Request{
		{Command: "make"}, {Question: "Which?", Options: []string{"Postgres", "SQLite"}}, {Command: "rm -rf src"},
	}}}
}

func TestTheChainAnswersEachDialogOnceUnderKills(t *testing.T) {
	r := newRig(t)
	a := r.solo(chainScript(), chain)
	result, _ := r.killedAtRandom(r.runArgs([]string{"--unattended"}), 20*time.Millisecond, 900*time.Millisecond)
	result.Want(0)
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow", "SQLite", "deny"})
	took(t, a, "go")
}

func TestTheChainWorksOnAnyProgram(t *testing.T) {
	r := newRig(t)
	r.plain("", `read -p 'name> ' name; read -p "Install for $name? [y/N] " a; read -n1 -p 'Press any key' k; echo; echo "result: $a$k"; sleep 600`, `
steps:
  - {await: a, match: 'name>'}
  - {send: a, text: A, enter: false}
  - {send: a, text: da}
  - {await: a, match: 'y/N'}
  - {id: c, classify: a, labels: {asks: 'Install for (\w+)', other: name}}
  - {answer: a, text: "y"}
  - {await: a, until: waiting}
  - {answer: a, keys: [k]}
  - {id: m, await: a, match: '^result: yk$'}
  - {id: q, await: a, quiet: 200ms}
  - {id: t, await: a, file: never, timeout: 200ms}
  - {send: a, keys: [C-c]}
  - {id: g, await: a, file: never}
outputs:
  all: ${{ [steps.c.indicator, steps.c.label, steps.c.snippet, steps.m.report, steps.q.report, steps.t.report, steps.g.report] | join("|") }}
`)
	equal(t, "the results", output(t, r.run().Want(0), "all"), "yes_no|asks|Install for Ada? [y/N]|match|quiet|running|gone")
}

func TestAnAnswerToADialogThatHasChangedFails(t *testing.T) {
	r := newRig(t)
	a := r.solo(asking("make one", "make two"), "steps:\n  - {send: a, text: go}\n  - {await: a, until: waiting}\n  - human: Now?\n  - {answer: a, choose: allow}\n")
	r.run().Want(3)
	r.pane("a").Keys("1")
	r.pane("a").WaitFor("make two")
	contains(t, r.answer("yes").Want(1).Stderr, "has changed")
	equal(t, "the answers", a.Log().Texts(scripted.Answered), []string{"allow"})
}

func TestAwaitKeepsItsDeadline(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: r.Gate("never").Pause()}}, `
steps:
  - {send: a, text: go}
  - {id: w, await: a, timeout: 2s}
  - {id: k, kill: a, check: false}
outputs:
  all: ${{ steps.w.report }} ${{ steps.k.error }}
`)
	result, kills := r.killedAtRandom(r.runArgs(nil), 300*time.Millisecond, 600*time.Millisecond)
	contains(t, output(t, result.Want(0), "all"), "running", "active")
	if took(t, a, "go"); kills < 2 {
		t.Errorf("only %d kills", kills)
	}
}

func TestAwaitFailsOnAnError(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{Default: scripted.Turn{Error: "no such model"}}, "steps:\n  - {send: a, text: go}\n  - await: a\n")
	contains(t, r.run().Want(1).Stderr, "no such model")
}

func TestSendAndAwaitInAShell(t *testing.T) {
	r := newRig(t)
	r.flow("agents: {sh: {use: shell}}\nsteps:\n  - {send: sh, text: 'echo one; sleep 1; echo two'}\n  - {id: w, await: sh}\noutputs: {reply: '${{ steps.w.reply }}'}\n")
	equal(t, "the reply", output(t, r.run().Want(0), "reply"), "one\ntwo")
}

func TestStructureSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 80, func(r rig) ([]string, func(testrig.Result)) {
		a := r.Agent("a", scripted.Script{Remember: true, Turns: []scripted.Turn{{When: "flaky", Once: true, Error: "try again"}}, Default: scripted.Turn{Reply: `{"n": 1}`}})
		r.Write(r.Root+"/sub.yaml", "agents: {b: {command: [x]}}\nsteps:\n  - {ask: b, prompt: called, fresh: true, schema: {type: object}}\n")
		r.flow(`agents: {a: {command: ` + a.YAML() + `}}
steps:
  - parallel:
      - do: [{send: a, text: sent}, {await: a}, {send: a, keys: [C-u]}]
      - run: echo beside >>` + r.Root + `/seen
  - {ask: a, prompt: flaky, retry: 1}
  - {call: sub.yaml, agents: {b: a}, worktree: {setup: "echo setup >>` + r.Root + `/seen"}}
finally:
  - run: echo finally >>` + r.Root + `/seen
`)
		return r.runArgs([]string{"--unattended"}), func(testrig.Result) {
			var starts []string
			for _, prompt := range a.Prompts() {
				starts = append(starts, strings.Fields(prompt)[0])
			}
			equal(r.t, "the prompts", starts, []string{"sent", "flaky", "Your", "called"})
			equal(r.t, "launches", len(a.Log().Of(scripted.Started)), 2)
			equal(r.t, "the commands", r.Read(r.Root+"/seen"), "beside\nsetup\nfinally\n")
			equal(r.t, "worktrees and branches", []int{strings.Count(r.Git("worktree", "list"), "\n"), strings.Count(r.Git("branch"), "\n")}, []int{0, 1})
		}
	})
}

func TestAnEachOfCallsSurvivesRandomKills(t *testing.T) {
	r := newRig(t)
	a := r.Agent("a", scripted.Script{Default: scripted.Turn{Wait: scripted.Pause{MS: 700}, Reply: "did {{prompt}}"}})
	r.Write(r.Root+"/sub.yaml", `inputs: {n: {type: int}}
agents: {a: {command: `+a.YAML()+`}}
steps:
  - {id: one, ask: a, prompt: "${{ inputs.n }}"}
outputs: {reply: "${{ steps.one.reply }}"}
`)
	last := size(15, 21)
	r.flow(`
steps:
  - id: all
    each: 10..` + fmt.Sprint(last) + `
    concurrency: 3
    steps:
      - {id: sub, call: sub.yaml, with: {n: "${{ item }}"}, worktree: true}
finally:
  - run: echo once >>finally
outputs:
  replies: ${{ map(steps.all.results, .sub.outputs.reply) | join(",") }}
`)
	result, kills := r.killedAtRandom(r.runArgs([]string{"--unattended"}), 300*time.Millisecond, 1200*time.Millisecond)
	var want []string
	for n := 10; n <= last; n++ {
		want = append(want, fmt.Sprint("did ", n))
	}
	equal(t, "the results", output(t, result.Want(0), "replies"), strings.Join(want, ","))
	equal(t, "prompts", len(a.Prompts()), len(want))
	if equal(t, "finally", r.Read("finally"), "once\n"); kills < 2 {
		t.Errorf("only %d kills", kills)
	}
}

func TestStepsSideBySideStartAnAgentOnce(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{}, "steps:\n  - parallel: [capture: a, classify: a, {await: a, ready: true}, {ask: a, prompt: x}]\n")
	r.run().Want(0)
	equal(t, "launches", len(a.Log().Of(scripted.Started)), 1)
}

func TestAnAwaitPastItsTimeoutTakesAReplyThatHasCome(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause(), Reply: "in time"}}, `
steps:
  - {send: a, text: go}
  - {id: w, await: a, timeout: 1h}
outputs:
  all: ${{ steps.w.report }} ${{ steps.w.reply }}
`)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	r.Wait("the await", func() bool { return strings.Contains(r.Run("log", "r").Stdout, "w: await") })
	runner.Kill()
	gate.Open()
	r.Wait("the reply", func() bool { return r.status().Agents[0].State == "idle" })
	r.jump(2 * time.Hour)
	equal(t, "the result", output(t, r.resume().Want(0), "all"), "idle in time")
}
