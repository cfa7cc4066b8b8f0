package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

var soakKills = flag.Int("kills", 50, "how many processes the soak kills")

// soakFlow uses every step but those of ship and contest. Each prompt and command names itself.
const soakFlow = `
approve: {otherwise: allow}
vars: {last: none}
steps:
  - spawn: plain
  - max: 2
    until: steps.judge.verdict == "yes"
    loop:
      - {id: build, ask: claude, prompt: "build ${{ loop.round }}"}
      - run: echo run${{ loop.round }} >>SEEN; sleep 0.05
      - {id: judge, ask: plain, prompt: "judge ${{ loop.round }}", verdict: [yes, no]}
      - set: {last: "${{ steps.build.reply }}"}
      - {if: steps.judge.verdict == "no", do: [continue: ]}
      - break:
  - parallel:
      - do:
          - {send: claude, text: request}
          - {await: claude, until: waiting}
          - {id: c, classify: claude}
          - branch: [{when: steps.c.dangerous, then: [{answer: claude, choose: allow}]}, {else: [fail: not dangerous]}]
          - await: claude
          - compact: claude
      - do:
          - {run: echo shell >>SEEN, in: shell}
          - capture: shell
          - kill: shell
  - id: all
    each: "[1, 2, 3]"
    concurrency: 2
    steps:
      - {id: sub, call: sub.yaml, with: {n: "${{ item }}"}, agents: {a: plain}, worktree: "${{ item == 1 }}"}
  - {id: from, checkpoint: true}
  - baseline: echo baseline >>SEEN
  - run: echo work >>SEEN; echo work >work.txt
  - {id: work, checkpoint: true}
  - {evidence: "${{ steps.work.commit }}", since: "${{ steps.from.commit }}"}
  - {id: found, ledger: "[]", raise: A finding}
  - {progress: "[]", since: "${{ steps.from.commit }}"}
  - run: echo worse >work.txt
  - restore: ${{ steps.work.commit }}
  - {findings: '${{ [{reviewer: "a", findings: [{severity: "minor", file: "work.txt", line: 1}]}] }}', of: "${{ steps.work.commit }}"}
  - sarif: SEEN.sarif
  - {commit: Work, of: "${{ steps.work.commit }}"}
  - {human: Go on, choices: [yes], default: yes, timeout: 10ms}
  - {fail: on purpose, check: false, retry: 1}
  - sleep: 10ms
  - log: logged
  - notify: notified
finally:
  - run: echo finally >>SEEN
outputs:
  all: ${{ vars.last }} ${{ map(steps.all.results, .sub.outputs.reply) | join(" ") }}
`

const soakCallee = `
inputs: {n: {type: int}}
agents: {a: {command: [lent]}}
steps:
  - {id: one, ask: a, prompt: "item ${{ inputs.n }}"}
  - run: echo item${{ inputs.n }} >>SEEN
outputs: {reply: "${{ steps.one.reply }}"}
`

// tally is what a soak has done so far.
type tally struct {
	sync.Mutex
	kills            map[string]int
	total, runs      int
	asked, askedCalm int // in runs where anything was killed, and where only runners were
}

func (t *tally) add(change func()) {
	t.Lock()
	defer t.Unlock()
	change()
}

// TestSoak runs a flow again and again, and kills its processes at seeded times.
// In every other lane only the runner is killed, and then no question may come.
func TestSoak(t *testing.T) {
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		t.Skip("it finds its victims in /proc")
	}
	sum := &tally{kills: map[string]int{}}
	t.Run("lanes", func(t *testing.T) {
		for lane := range min(2+*soakKills/1000, 6) {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				for n, more := 0, true; more && !t.Failed(); n++ {
					t.Run(fmt.Sprint(n), func(t *testing.T) {
						s := soak{rig: rig{testrig.New(t), t}, sum: sum, random: rand.New(rand.NewPCG(uint64(lane), uint64(n))), calm: lane%2 == 0}
						s.run()
					})
					sum.add(func() { sum.runs++; more = sum.total < *soakKills })
				}
			})
		}
	})
	t.Logf("%d kills in %d runs: %v; a person was asked %d times, and %d times where only runners were killed",
		sum.total, sum.runs, sum.kills, sum.asked, sum.askedCalm)
}

type soak struct {
	rig
	sum    *tally
	random *rand.Rand
	calm   bool // only runners are killed
	seen   string
}

func (s soak) run() {
	t := s.t
	s.seen = s.Write(s.Root+"/seen", "")
	claude := s.Agent("claude", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "built{{n}}", Tokens: 5000, Ask: []scripted.Request{{Command: "make"}}},
		Turns: []scripted.Turn{{When: "request", Tokens: 5000, Ask: []scripted.Request{{Command: "rm -rf build"}}}}})
	// A program with only its hooks to speak by cannot outlive their loss, so its hooks are spared.
	plain := s.Agent("plain", scripted.Script{Default: scripted.Turn{Reply: "<{{prompt}}>"},
		Turns: []scripted.Turn{{When: "judge 1", Reply: "VERDICT: no"}, {When: "judge 2", Reply: "VERDICT: yes"}}})
	s.hook("post-commit", "echo ran >>"+s.Root+"/posts")
	s.Write(s.Root+"/sub.yaml", strings.ReplaceAll(soakCallee, "SEEN", s.seen))
	s.flow(fmt.Sprintf("agents: {claude: {%s}, plain: {%s}, shell: {use: shell}}", declare(claude, scripted.Claude), declare(plain, scripted.Custom)) +
		strings.ReplaceAll(soakFlow, "SEEN", s.seen))

	defer func() {
		if t.Failed() {
			t.Log(s.Run("log", "r").Stdout)
		}
	}()

	var inbox *testrig.Agent
	var messages []string
	if !s.calm {
		inbox = s.Agent("inbox", scripted.Script{Report: scripted.Option, Default: scripted.Turn{Wait: scripted.Pause{MS: 200}}})
		pane := s.NewPane("mail", inbox.Argv()...)
		inbox.WaitFor(scripted.Ready, 1)
		for n := range 6 {
			messages = append(messages, fmt.Sprint("message", n))
			s.Run("msg", "send", "-L", "mail", pane.ID, messages[n], "--no-wait").Want(0)
		}
	}

	equal(t, "the outputs", output(t, s.survive(), "all"), "built2 <item 1> <item 2> <item 3>")
	// A failure would pass unseen if its runner was killed, since the next resume tries the step again.
	equal(t, "failures of the run", strings.Count(s.Run("log", "r").Want(0).Stdout, "run r failed"), 0)
	took(t, claude, "build 1", "build 2", "request")
	equal(t, "claude's answers", claude.Log().Texts(scripted.Answered), []string{"allow", "allow", "allow"})
	equal(t, "claude's commands", len(claude.Log().Of(scripted.Commanded)), 1)
	var heads []string
	for _, prompt := range plain.Prompts() {
		heads = append(heads, strings.Join(strings.Fields(prompt)[:2], ""))
	}
	slices.Sort(heads)
	equal(t, "the other's prompts", heads, []string{"item1", "item2", "item3", "judge1", "judge2"})
	equal(t, "its stray keys", plain.Log().Texts(scripted.Stray), nil)
	equal(t, "launches, with the one in the worktree", len(claude.Log().Of(scripted.Started))+len(plain.Log().Of(scripted.Started)), 3)
	equal(t, "the commands", slices.Sorted(strings.FieldsSeq(s.Read(s.seen))), []string{"baseline", "finally", "item1", "item2", "item3", "run1", "run2", "shell", "work"})
	s.committed("HEAD", "work.txt")
	equal(t, "commits, and the status", s.commits("HEAD")+s.Git("status", "--short"), "2")
	equal(t, "the post-commit hook's runs", s.Read(s.Root+"/posts"), "ran\n")

	if inbox != nil {
		s.Wait("the outbox to empty", func() bool {
			status := s.Run("msg", "status").Stdout // it revives the worker
			return !strings.Contains(status, "queued") && !strings.Contains(status, "delivering")
		})
		inbox.WaitFor(scripted.Ended, len(messages))
		var got []string
		for _, prompt := range inbox.Prompts() {
			got = append(got, strings.Fields(prompt)[len(strings.Fields(prompt))-1])
		}
		equal(t, "the messages", got, messages)
		equal(t, "the inbox's stray keys", inbox.Log().Texts(scripted.Stray), nil)
		s.killServer("mail")
	}
	s.Wait("every process to end", func() bool { return len(s.processes(nil)) == 0 })
	equal(t, "worktrees left", strings.Count(s.Git("worktree", "list"), "\n"), 0)
	contains(t, s.Run("mux", "servers", "--json").Stdout, `"result": []`)
}

// survive carries the run to its end.
func (s soak) survive() testrig.Result {
	strangers := map[int]bool{}
	longest := 100.0
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); {
		p := s.Start(s.carryOn(s.runArgs([]string{"--unattended"}))...)
		life := time.Duration(10+s.random.Float64()*longest) * time.Millisecond
		for end := time.Now().Add(life); time.Now().Before(end) && p.Running(); {
			if time.Sleep(time.Duration(1+s.random.IntN(10)) * time.Millisecond); !s.calm {
				s.killOne(strangers)
			}
		}
		// Lives grow while no step ends, since rkflow has to sit some waits out in one life.
		result := p.Kill()
		if longest = min(longest*1.3, 8000); strings.Contains(result.Stderr, "✓") {
			longest = 100
		}
		switch {
		case result.Code == 0:
			return result
		case result.Code == killed:
			s.sum.add(func() { s.sum.kills["runner"]++; s.sum.total++ })
		case result.Code == 3:
			s.beThePerson()
		case s.calm || !strings.Contains(result.Stdout, "tmux does not answer"): // the error, not a line of progress
			s.t.Fatal(result)
		}
	}
	s.t.Fatalf("the run does not end: %+v", s.status())
	return testrig.Result{}
}

// beThePerson answers as someone would who looks at what the command has done.
func (s soak) beThePerson() {
	for _, q := range s.status().Pending {
		s.sum.add(func() {
			if s.calm {
				s.sum.askedCalm++
			}
			s.sum.asked++
		})
		if !s.calm && q.Kind == "unknown_fate" && strings.HasSuffix(q.Question, "\ngit commit") { // its wrapper was killed at each of rkflow's own tries
			s.Run("answer", "r", "rerun", "--to", q.ID).Want(0)
			continue
		}
		_, mark, isCommand := strings.Cut(q.Question, "\necho ")
		if s.calm || q.Kind != "unknown_fate" || !isCommand {
			s.t.Fatalf("asked: %+v", q)
		}
		s.Wait("what is left of the command to end", func() bool {
			return !slices.ContainsFunc(s.processes(nil), func(p victim) bool { return strings.HasSuffix(p.argv[len(p.argv)-1], "/script") })
		})
		answer := "rerun"
		if slices.Contains(strings.Fields(s.Read(s.seen)), strings.Fields(mark)[0]) {
			answer = "skip"
		}
		s.Run("answer", "r", answer, "--to", q.ID).Want(0)
	}
}

type victim struct {
	pid  int
	argv []string
}

// processes lists those that descend from this rig's commands, by their environment.
func (s soak) processes(strangers map[int]bool) (ours []victim) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || strangers[pid] {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); !strings.Contains(string(env), "RKFLOW_HOME="+s.State+"\x00") {
			if strangers != nil && len(env) > 0 {
				strangers[pid] = true
			}
			continue
		}
		argv, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		ours = append(ours, victim{pid, strings.Split(strings.TrimSuffix(string(argv), "\x00"), "\x00")})
	}
	return ours
}

// killOne may kill a hook, a wrapper, a worker or a tmux client. The odds leave each kind room to get on.
func (s soak) killOne(strangers map[int]bool) {
	for _, p := range s.processes(strangers) {
		kind, odds := "", 0
		switch words := strings.Join(p.argv[min(1, len(p.argv)):], " "); {
		case strings.HasPrefix(words, "hook claude"):
			kind, odds = "hook", 4
		case strings.HasPrefix(words, "wrap "):
			// Until its exec, the command itself has the wrapper's words. Only the wrapper leads a session.
			if proc.InSession(p.pid, p.pid) {
				kind, odds = "wrapper", 6
			}
		case strings.HasPrefix(words, "worker "):
			kind, odds = "worker", 12
		case strings.HasPrefix(words, "-u -S ") && strings.Contains(words, " -N "):
			kind, odds = "tmux client", 4
		}
		if kind != "" && s.random.IntN(odds) == 0 && syscall.Kill(p.pid, syscall.SIGKILL) == nil {
			s.sum.add(func() { s.sum.kills[kind]++; s.sum.total++ })
			return
		}
	}
}
