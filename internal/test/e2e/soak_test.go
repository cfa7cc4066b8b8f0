package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

var soakKills = flag.Int("kills", 0, "how many processes each soak kills, if not a few")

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
	kills, others    map[string]int // by their kinds; the others are faults that kill nothing
	total, runs      int
	enough           int // kills
	asked, askedCalm int // in runs where anything was killed, and where only runners were
}

func (t *tally) add(change func()) {
	t.Lock()
	defer t.Unlock()
	change()
}

func (t *tally) killed(kind string) { t.add(func() { t.kills[kind]++; t.total++ }) }

func (t *tally) spent() (spent bool) {
	t.add(func() { spent = t.total >= t.enough })
	return spent
}

// TestSoak runs a flow again and again, and kills its processes at seeded times.
func TestSoak(t *testing.T) {
	inLanes(t, min(2+*soakKills/1000, 6), cmp.Or(*soakKills, 50), (*soak).everyStep)
}

// inLanes makes runs side by side until there have been enough kills.
// In every other lane only the runner is killed, and then no question may come.
func inLanes(t *testing.T, lanes, kills int, run func(*soak)) {
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		t.Skip("it finds its victims in /proc")
	}
	sum := &tally{enough: kills, kills: map[string]int{}, others: map[string]int{}}
	t.Run("lanes", func(t *testing.T) {
		for lane := range lanes {
			t.Run(fmt.Sprint(lane), func(t *testing.T) {
				t.Parallel()
				for n, more := 0, true; more && !t.Failed(); n++ {
					t.Run(fmt.Sprint(n), func(t *testing.T) {
						s := &soak{rig: rig{testrig.New(t), t}, sum: sum, random: rand.New(rand.NewPCG(uint64(lane), uint64(n))), calm: lane%2 == 1}
						defer func() {
							if s.stopped.Wait(); t.Failed() {
								t.Log(s.Run("log", "r").Stdout)
							}
						}()
						run(s)
					})
					sum.add(func() { sum.runs++ })
					more = !sum.spent()
				}
			})
		}
	})
	t.Logf("%d kills in %d runs: %v; other faults: %v; a person was asked %d times, and %d times where only runners were killed",
		sum.total, sum.runs, sum.kills, sum.others, sum.asked, sum.askedCalm)
}

// soak is one run of a soak.
type soak struct {
	rig
	sum    *tally
	random *rand.Rand
	calm   bool // only runners are killed
	rough  bool // terminals close and processes are stopped; unless it is calm, git is killed and the machine reboots
	seen   string

	reboots int
	stopped sync.WaitGroup // the processes that have yet to be continued
}

func (s *soak) everyStep() {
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

	equal(t, "the outputs", output(t, s.survive(s.runArgs([]string{"--unattended"}), s.didItEcho), "all"), "built2 <item 1> <item 2> <item 3>")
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
	s.leftNothing()
}

// didItEcho answers as someone would who looks at what a command has done.
func (s *soak) didItEcho(q runner.Pending) string {
	_, mark, isCommand := strings.Cut(q.Question, "\necho ")
	if !isCommand {
		return ""
	}
	if s.outwaitCommands(); slices.Contains(strings.Fields(s.Read(s.seen)), strings.Fields(mark)[0]) {
		return "skip"
	}
	return "rerun"
}

func (s *soak) outwaitCommands() {
	s.Wait("what is left of the command to end", func() bool {
		return !slices.ContainsFunc(s.processes(nil), func(p victim) bool { return strings.HasSuffix(p.argv[len(p.argv)-1], "/script") })
	})
}

// leftNothing looks for processes, servers, worktrees and git's lock files.
func (s *soak) leftNothing() {
	s.Wait("every process to end", func() bool { return len(s.processes(nil)) == 0 })
	contains(s.t, s.Run("mux", "servers", "--json").Stdout, `"result": []`)
	equal(s.t, "worktrees left", strings.Count(s.Git("worktree", "list"), "\n"), 0)
	for _, folder := range []string{s.State + "/worktrees", s.Path(".git/worktrees")} {
		left, _ := filepath.Glob(folder + "/*")
		equal(s.t, "what is left of worktrees", left, nil)
	}
	equal(s.t, "git's lock files", s.sh(`find .git -path .git/rkflow -prune -o \( -name '*.lock' -o -name packed-refs.new \) -print`), "")
}

// spared reports whether the run is left to end in peace, now that there have been enough kills. A rough one is long.
func (s *soak) spared() bool { return (s.rough || testing.Short()) && s.sum.spent() }

// survive carries the run to its end. person settles a fate that is not known, or gives "" for a question that must not come.
func (s *soak) survive(start []string, person func(runner.Pending) string) testrig.Result {
	strangers := map[int]bool{}
	usual := float64(size(400, 100)) // milliseconds that a runner lives at most, while steps end
	longest := usual
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); {
		p := s.Start(s.carryOn(start)...)
		life := time.Duration(10+s.random.Float64()*longest) * time.Millisecond
		if s.spared() {
			life = s.Timeout
		}
		for end := time.Now().Add(life); time.Now().Before(end) && p.Running(); {
			time.Sleep(time.Duration(1+s.random.IntN(10)) * time.Millisecond)
			if s.spared() {
				continue
			}
			if s.rough {
				s.disturb(p, strangers)
			}
			if !s.calm {
				s.killOne(strangers)
			}
		}
		kind := "runner"
		if s.rough && !s.calm && p.Running() && s.random.IntN(12) == 0 {
			kind = "reboot"
			s.reboot(p)
		}
		// Lives grow while no step ends, since rkflow has to sit some waits out in one life.
		result := p.Kill()
		if longest = min(longest*1.3, 8000); strings.Contains(result.Stderr, "✓") {
			longest = usual
		}
		switch {
		case result.Code == 0:
			// A failure would pass unseen if its runner was killed, since the next resume tries the step again.
			equal(s.t, "failures of the run", strings.Count(s.Run("log", "r").Want(0).Stdout, "run r failed"), 0)
			return result
		case result.Code == killed:
			s.sum.killed(kind)
		case result.Code == 128+int(syscall.SIGHUP) && s.rough: // before it had begun
		case result.Code == 3:
			s.beThePerson(person)
		case s.calm || !strings.Contains(result.Stdout, "tmux does not answer") && !strings.Contains(result.Stdout, "git was killed"): // the error, not a line of progress
			s.t.Fatal(result)
		}
	}
	s.t.Fatalf("the run does not end: %+v", s.status())
	return testrig.Result{}
}

func (s *soak) beThePerson(person func(runner.Pending) string) {
	s.stopped.Wait()
	for _, q := range s.status().Pending {
		s.sum.add(func() {
			if s.calm {
				s.sum.askedCalm++
			}
			s.sum.asked++
		})
		var answer string
		switch lastLine := q.Question[strings.LastIndex(q.Question, "\n")+1:]; {
		case s.rough && !s.calm && strings.Contains(q.Question, "changed outside any agent's turn"): // after the last hook that is known of
			answer = "include"
		case s.calm || q.Kind != "unknown_fate":
		case strings.HasPrefix(lastLine, "git "): // it was killed at each of rkflow's own tries
			answer = "rerun"
		default:
			answer = person(q)
		}
		if answer == "" {
			s.t.Fatalf("asked: %+v", q)
		}
		s.Run("answer", "r", answer, "--to", q.ID).Want(0)
	}
}

type victim struct {
	pid  int
	argv []string
}

// processes lists those that descend from this rig's commands, by their environment.
func (s *soak) processes(strangers map[int]bool) (ours []victim) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || strangers[pid] {
			continue
		}
		if env, _ := os.ReadFile("/proc/" + entry.Name() + "/environ"); !strings.Contains(string(env), "HOME="+s.Home+"\x00") {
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

// kind says what a process is to the run, or is "".
func (s *soak) kind(p victim) string {
	program, words := filepath.Base(p.argv[0]), strings.Join(p.argv[1:], " ")
	switch {
	case strings.HasPrefix(words, "hook claude"):
		return "hook"
	case strings.HasPrefix(words, "wrap ") && proc.InSession(p.pid, p.pid): // until its exec, the command itself has the wrapper's words
		return "wrapper"
	case strings.HasPrefix(words, "worker "):
		return "worker"
	case strings.HasPrefix(words, "-u -S ") && strings.Contains(words, " -N "):
		return "tmux client"
	case program == "tmux" && proc.InSession(p.pid, p.pid):
		return "tmux server"
	case program == "gh":
		return "gh"
	case strings.HasPrefix(program, "git") || strings.Contains(words, "git-receive-pack"):
		if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", p.pid)); strings.Contains(program+words, "receive-pack") || strings.Contains(dir+words, "/remote.git") {
			return "remote" // it stands for another machine
		}
		// Only these take git's locks, and they are few among the rest.
		if slices.ContainsFunc([]string{"update-ref", "commit", "worktree", "branch", "reset", "push", "update-index"}, func(verb string) bool { return slices.Contains(p.argv, verb) }) {
			return "git that writes"
		}
		return "git"
	}
	return ""
}

// killOne may kill one of the run's short-lived processes. The odds leave each kind room to get on.
func (s *soak) killOne(strangers map[int]bool) {
	odds := map[string]int{"hook": 4, "wrapper": 6, "worker": 12, "tmux client": 4}
	if s.rough {
		odds["git"], odds["git that writes"], odds["gh"], odds["wrapper"] = 6, 3, 30, 16
	}
	for _, p := range s.processes(strangers) {
		if kind := s.kind(p); odds[kind] > 0 && s.random.IntN(odds[kind]) == 0 && syscall.Kill(p.pid, syscall.SIGKILL) == nil {
			s.sum.killed(kind)
			return
		}
	}
}

// disturb may close the runner's terminal, or stop a process for a while. That can outlast the runner.
func (s *soak) disturb(current *testrig.Proc, strangers map[int]bool) {
	switch s.random.IntN(60) {
	case 0:
		current.Signal(syscall.SIGHUP)
		s.sum.add(func() { s.sum.others["closed terminal"]++ })
	case 1:
		s.stop(current.PID, "runner")
	case 2, 3, 4, 5, 6, 7:
		wanted := []string{"git", "git", "git", "git", "git", "tmux server"}[s.random.IntN(6)]
		for _, p := range s.processes(strangers) {
			if strings.HasPrefix(s.kind(p), wanted) {
				s.stop(p.pid, wanted)
				return
			}
		}
	}
}

func (s *soak) stop(pid int, kind string) {
	p, _ := os.FindProcess(pid) // a handle, which a later process with that id does not answer to
	pause := time.Duration(5+s.random.IntN(200)) * time.Millisecond
	if s.random.IntN(30) == 0 {
		pause *= 15
	}
	if p.Signal(syscall.SIGSTOP) == nil {
		s.sum.add(func() { s.sum.others["stopped "+kind]++ })
		s.stopped.Go(func() {
			time.Sleep(pause)
			_ = p.Signal(syscall.SIGCONT) // it may have been killed
		})
	}
}

// reboot kills every process of the rig at one instant: all are frozen first, so that none sees another die.
func (s *soak) reboot(current *testrig.Proc) {
	s.stopped.Wait()
	s.reboots++
	current.Signal(syscall.SIGSTOP)
	signalAll := func(signal syscall.Signal, sent map[int]bool) (none bool) {
		none = true
		for _, p := range s.processes(nil) {
			if !sent[p.pid] && s.kind(p) != "remote" {
				_ = syscall.Kill(p.pid, signal) // it may have ended
				if none = false; sent != nil {
					sent[p.pid] = true
				}
			}
		}
		return none
	}
	frozen := map[int]bool{}
	s.Wait("every process to stop", func() bool { return signalAll(syscall.SIGSTOP, frozen) })
	s.Wait("every process to die", func() bool { return signalAll(syscall.SIGKILL, nil) })
}
