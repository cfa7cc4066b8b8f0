package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// TestSoakOfShip runs ship to its pull request, again and again. Besides the kills of TestSoak there
// are those of git and gh, closed terminals, stopped processes and reboots.
func TestSoakOfShip(t *testing.T) {
	t.Parallel()
	inLanes(t, min(1+*soakKills/1000, 5), cmp.Or(*soakKills, 15), func(s *soak) {
		s.rough = true
		tasks := []shipTask{{"Add a", "", []string{"a"}}}
		if *exhaustive {
			tasks = append(tasks, shipTask{"Add b", "Add a", []string{"b"}},
				shipTask{"Add c", "", []string{"c", "c_test.sh"}}, shipTask{"Add d", "Add a, Add c", []string{"d"}})
		}
		(&shipment{soak: s, tasks: tasks, turns: map[string]int{}}).run()
	})
}

type shipTask struct {
	title, needs string
	files        []string
}

// shipment is one run of ship in a soak.
type shipment struct {
	*soak
	tasks  []shipTask
	agents map[string]*testrig.Agent
	turns  map[string]int // by role and worktree: the prompts that a person has had sent again, though they had arrived
}

func (s *shipment) run() {
	t := s.t
	s.seen = s.Write(s.Root+"/seen", "")
	// A line names what has run, its worktree, its job and the files that it saw.
	note := func(what string) string { return "echo " + what + ` "$PWD" "$0" * >>` + s.seen }
	s.Write("check.sh", `for t in *_test.sh; do sh "$t" || exit; done`)
	s.Write("old_test.sh", "true\n")
	s.sh(`git add .; git commit -qm "Add the checks"; echo one >staged; echo one >edited; git add .; git commit -qm "Add two files"; git tag v1; git pack-refs --all`)
	hub := s.GitHub()
	s.sh("echo stashed >edited; git stash -q; echo two >staged; git add staged; echo three >staged; echo two >edited; echo mine >untracked")
	s.hook("pre-commit", note("pre-commit"))
	s.hook("post-commit", note("post-commit"))

	var plan string
	var turns []scripted.Turn
	for _, task := range s.tasks {
		if plan += "- [ ] " + task.title + "\n"; task.needs != "" {
			plan += "  Needs: " + task.needs + "\n"
		}
		turn := scripted.Turn{When: task.title, Write: map[string]string{}, Wait: scripted.Pause{MS: 20}}
		for _, file := range task.files {
			turn.Write[file] = "test -e " + task.files[0] + "\n"
		}
		turns = slices.Insert(turns, 0, turn) // a prompt also names the earlier tasks that it needs
	}
	args, builder, reviewer := s.shipArgs("ship", turns, "plan="+plan, "pr=true", "setup="+note("setup"), "test="+note("test")+"; sh check.sh")
	s.agents = map[string]*testrig.Agent{"builder": builder, "reviewer": reviewer}
	users := func() string {
		return s.checkout() + s.sh("cksum * .git/HEAD .git/logs/HEAD .git/config; git show-ref main v1; git stash list")
	}
	before := users()

	result := s.survive(args, s.look)
	s.leftNothing()
	equal(t, "the user's checkout", users(), before)
	equal(t, "the branches", s.branches(), "main\nrkflow/r")
	s.Git("fsck", "--strict")
	s.Git("-C", hub.Remote, "fsck", "--strict")
	equal(t, "the remote's branches", s.Git("-C", hub.Remote, "show-ref", "--heads"), s.Git("show-ref", "--heads"))
	if pulls := hub.State().Pulls; len(pulls) != 1 {
		t.Errorf("want one pull request, got %+v", pulls)
	} else {
		equal(t, "the outputs", output(t, result, "url")+" "+output(t, result, "checks"), pulls[0].URL+" passed")
	}

	var titles []string
	want := map[string]int{}
	for i, task := range s.tasks {
		titles = append(titles, task.title)
		commit := "rkflow/r^{/^" + task.title + "}"
		s.committed(commit, task.files...)
		for need := range strings.SplitSeq(task.needs, ", ") {
			contains(t, s.Git("log", "--format=%s", commit+"~"), need)
		}
		for role := range s.agents {
			key := fmt.Sprint(role, " ", i)
			want[key] = 1 + s.turns[key]
		}
		s.ranOnce(i, task)
	}
	equal(t, "the commits", s.subjects("rkflow/r"), titles)
	equal(t, "the prompts", s.entries(scripted.Prompted), want)
	equal(t, "stray keys", slices.Concat(builder.Log().Texts(scripted.Stray), reviewer.Log().Texts(scripted.Stray)), nil)
	if s.reboots == 0 { // a reviewer is started early, and the next runner may start it anew
		equal(t, "the builder's launches", len(builder.Log().Of(scripted.Started)), len(s.tasks))
	}
	if *exhaustive && !regexp.MustCompile(`(?m)^test \S+/runs/r/.* c_test.sh`).MatchString(s.Read(s.seen)) {
		t.Error("the new test was not tried on the old code")
	}
}

// taskOf gives the number of the task that a worktree or a step belongs to, or "".
func taskOf(name string) string {
	if match := regexp.MustCompile(`(?:/worktrees/r-|^)tasks\W(\d+)`).FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// entries counts those of a kind in the agents' logs, by role and task.
func (s *shipment) entries(kind scripted.Kind) map[string]int {
	counts := map[string]int{}
	for role, agent := range s.agents {
		tasks := map[int]string{}
		for _, e := range agent.Log() {
			if e.Kind == scripted.Started {
				tasks[e.PID] = taskOf(e.Dir)
			} else if e.Kind == kind {
				counts[role+" "+tasks[e.PID]]++
			}
		}
	}
	return counts
}

// look answers as someone would who looks at what a command or an agent has done.
func (s *shipment) look(q runner.Pending) string {
	if _, rest, isCommand := strings.Cut(q.Question, "What it printed is in "); isCommand {
		job := filepath.Dir(strings.Fields(rest)[0])
		// The tests of a landing and of a trial are asked about only once rkflow has tired of running them again.
		if s.outwaitCommands(); strings.Contains(s.Read(s.seen), job+"/") && !strings.HasSuffix(q.Step, "test_evidence") {
			return "skip"
		}
		return "rerun"
	}
	key := map[bool]string{true: "builder ", false: "reviewer "}[strings.HasSuffix(q.Step, ".build")] + taskOf(q.Step)
	prompts := s.entries(scripted.Prompted)[key]
	if s.reboots == 0 || prompts > 1+s.turns[key] {
		return ""
	}
	s.turns[key] = prompts
	return "rerun"
}

// ranOnce checks the commands and the hooks that have run in a task's worktree.
func (s *shipment) ranOnce(n int, task shipTask) {
	var commands []string
	hooks := map[string]int{}
	for line := range strings.Lines(s.Read(s.seen)) {
		switch words := strings.Fields(line); {
		case taskOf(words[1]) != fmt.Sprint(n):
		case strings.HasSuffix(words[0], "-commit"):
			hooks[words[0]]++
		default:
			commands = append(commands, strings.Join(slices.Delete(words, 1, 3), " "))
		}
	}
	if len(commands) < 3 {
		s.t.Fatalf("the commands of %q: %q", task.title, commands)
	}
	files := func(lists ...[]string) string {
		return strings.Join(slices.Sorted(slices.Values(slices.Concat(lists...))), " ")
	}
	base, landed := strings.Fields(commands[0])[1:], strings.Fields(s.Git("ls-tree", "--name-only", "rkflow/r^{/^"+task.title+"}"))
	want := []string{"setup " + files(base), "test " + files(base), "test " + files(base, task.files)}
	if files(landed) != files(base, task.files) {
		want = append(want, "setup "+files(landed), "test "+files(landed))
	}
	wantHooks := map[string]int{"pre-commit": 1, "post-commit": 1}
	if !s.calm {
		// What is killed in a landing is run again, and a git that is killed once it has committed runs no further hook.
		for len(commands) > len(want) && len(want) > 3 && slices.Contains(want[3:], commands[3]) {
			commands = slices.Delete(commands, 3, 4)
		}
		hooks["pre-commit"] = min(hooks["pre-commit"], 1)
		if hooks["post-commit"] == 0 {
			delete(wantHooks, "post-commit")
			s.sum.add(func() { s.sum.others["commit with no post-commit hook"]++ })
		}
	}
	equal(s.t, "the commands of "+task.title, commands, want)
	equal(s.t, "the hooks of "+task.title, hooks, wantHooks)
}
