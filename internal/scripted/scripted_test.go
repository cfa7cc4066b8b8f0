package scripted_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// The test binary doubles as the agent, so that these tests need no rkflow.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "scripted" {
		os.Exit(scripted.Main(os.Args[2:]))
	}
	testrig.Main(m)
}

type session struct {
	*testrig.Agent
	pane testrig.Pane
}

// newRig stands a recorder in for `rkflow hook custom`.
func newRig(t *testing.T) *testrig.Rig {
	t.Parallel()
	r := testrig.New(t)
	r.Setenv("RKFLOW_BIN", r.Write(filepath.Join(r.Root, "hook"), "#!/bin/sh\n{ printf '%s:' \"$3\"; cat; echo; } >>hooks\n"))
	r.NewPane("t", "sleep", "600")
	r.Tmux("t", "set", "-g", "remain-on-exit", "on")
	return r
}

func launch(t *testing.T, r *testrig.Rig, a *testrig.Agent, flags ...string) session {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return session{a, r.NewPane("t", append([]string{self, "scripted", a.Script}, flags...)...)}
}

func start(t *testing.T, r *testrig.Rig, script scripted.Script, flags ...string) session {
	s := launch(t, r, r.Agent("a", script), flags...)
	s.WaitFor(scripted.Ready, 1)
	return s
}

func (s session) send(text string) {
	s.pane.Paste(text)
	s.pane.Keys("Enter")
}

func (s session) turn(text string) {
	n := len(s.Log().Of(scripted.Ended))
	s.send(text)
	s.WaitFor(scripted.Ended, n+1)
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %.300q\nwant %.300q", what, got, want)
	}
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func TestTurnsAndCustomHooks(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{
		Turns: []scripted.Turn{
			{Reply: "first", Write: map[string]string{"d/{{n}}.txt": "{{prompt}}"}},
			{When: "again", Reply: "picked"},
			{Error: "500"},
			{LosePromptHook: true, ReplyFile: r.Write("reply", "{{n}} stays")},
			{LoseStopHook: true},
		},
		Default: scripted.Turn{Reply: "{{n}} {{prompt}}"},
	}, "--flag")
	for _, prompt := range []string{"a", "again", "b", "c", "d", "again", "{{n}}"} {
		s.turn(prompt)
	}
	same(t, "hooks", lines(r.Read("hooks")), "ready:", "active:a", "idle:first", "active:again", "idle:picked",
		"active:b", "error:API Error: 500", "idle:{{n}} stays", "active:d", "active:again", "idle:picked", "active:{{n}}", "idle:7 {{n}}")
	same(t, "strays", s.Log().Texts(scripted.Stray))
	began := s.WaitFor(scripted.Started, 1)
	same(t, "start", []string{r.Read("d/1.txt"), began.Dir, began.Argv[0], fmt.Sprint(began.PID)}, "a", r.Work, "--flag", s.pane.Format("#{pane_pid}"))
}

func TestAMegabyteArrivesWhole(t *testing.T) {
	for _, chips := range []bool{false, true} {
		t.Run(fmt.Sprint("chips=", chips), func(t *testing.T) {
			s := start(t, newRig(t), scripted.Script{Chips: chips, Report: scripted.Silent})
			text := strings.Repeat("-日本語 🙂\t~ e\u0301 $(x);\n", 40000) + "the end"
			s.pane.Paste(text)
			s.pane.WaitFor(map[bool]string{false: "the end", true: "[Pasted text #1 +40000 lines]"}[chips])
			s.pane.Keys("Enter")
			s.WaitFor(scripted.Ended, 1)
			same(t, "pastes", s.Log().Texts(scripted.Pasted), text)
			same(t, "prompts", s.Prompts(), text)
			s.pane.WaitFor("Done.\nscripted>")
			if screen := s.pane.Screen(); strings.Contains(screen, "you: [Pasted text #1") != chips || strings.Contains(screen, "日") {
				t.Errorf("screen:\n%s", screen)
			}
		})
	}
}

func TestEarlyEnter(t *testing.T) {
	for _, swallow := range []bool{false, true} {
		t.Run(fmt.Sprint("swallow=", swallow), func(t *testing.T) {
			s := start(t, newRig(t), scripted.Script{EarlyEnter: scripted.EarlyEnter{MinMS: 60000, Swallow: swallow, Once: true}})
			s.send("hello")
			s.WaitFor(scripted.Mistook, 1)
			same(t, "prompts", s.Prompts())
			s.turn(" ")
			same(t, "prompts", s.Prompts(), map[bool]string{false: "hello\n ", true: "hello "}[swallow])
		})
	}
}

func TestASlowReaderQueuesItsKeys(t *testing.T) {
	r := newRig(t)
	reading, working := r.Gate("reading"), r.Gate("working")
	s := start(t, r, scripted.Script{Read: reading.Pause(), Suggestion: "try this", Default: scripted.Turn{Wait: working.Pause()}})
	s.pane.WaitFor("scripted> try this")
	s.pane.Keys("Enter")
	s.send("hello")
	same(t, "pastes", s.Log().Texts(scripted.Pasted))
	if x := s.pane.Format("#{cursor_x}"); x != "10" {
		t.Errorf("the cursor is in column %s, not before the suggestion", x)
	}
	reading.Open()
	s.pane.WaitFor("working...")
	s.pane.Keys("x")
	same(t, "strays", []string{s.WaitFor(scripted.Stray, 1).Detail, s.WaitFor(scripted.Stray, 2).Detail}, "empty", "turn")
}

func TestOptionAndInterrupt(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{Report: scripted.Option, Default: scripted.Turn{Wait: r.Gate("never").Pause()}})
	state := func(want string) {
		pattern := regexp.MustCompile("^" + want + `:\d{10}:` + s.pane.Format("#{pane_pid}") + "$")
		r.Wait("state "+want, func() bool { return pattern.MatchString(s.pane.Format("#{@rk_pane_agent_state}")) })
	}
	state("idle")
	s.send("go")
	state("active")
	r.Wait("the busy line", func() bool { return regexp.MustCompile(scripted.BusyPattern).MatchString(s.pane.Screen()) })
	s.pane.Keys("Escape")
	state("idle")
	s.pane.WaitFor("interrupted\nscripted>")
	if screen := s.pane.Screen(); r.Exists("hooks") || !regexp.MustCompile(scripted.ReadyPattern).MatchString(screen) {
		t.Errorf("ran a hook, or is not ready:\n%s", screen)
	}
}

func TestADialogDropsAPasteAndTakesItsEnter(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{Default: scripted.Turn{Ask: []scripted.Request{{Command: "touch x"}, {Question: "Which?"}, {Edit: "y"}}}})
	s.send("go")
	s.WaitFor(scripted.Shown, 1)
	s.send("blind")
	s.WaitFor(scripted.Shown, 2)
	s.send("this one")
	s.WaitFor(scripted.Shown, 3)
	s.pane.Keys("Down", "Enter")
	s.WaitFor(scripted.Ended, 1)
	same(t, "answers", s.Log().Texts(scripted.Answered), "allow", "this one", "deny")
	same(t, "strays", s.Log().Texts(scripted.Stray), "blind")
	same(t, "hooks", lines(r.Read("hooks"))[2:], "waiting:May I run touch x?", "waiting:Which?", "waiting:May I write y?", "error:interrupted")
}

func TestLongReplyAndScrollback(t *testing.T) {
	for _, alt := range []bool{false, true} {
		t.Run(fmt.Sprint("alt=", alt), func(t *testing.T) {
			r := newRig(t)
			s := start(t, r, scripted.Script{AltScreen: alt, Echo: true, Default: scripted.Turn{Lines: 1500}})
			s.turn("go")
			s.pane.WaitFor("line 1500\nscripted>")
			all := r.Tmux("t", "capture-pane", "-p", "-S", "-", "-t", s.pane.ID)
			if strings.Contains(all, "you: go\nline 1\nline 2\n") == alt || strings.Count(all, "scripted>") != 1 {
				t.Errorf("history starts:\n%.300s", all)
			}
		})
	}
}

func TestDiesAndRemembers(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{Remember: true, Turns: []scripted.Turn{{Die: true}, {Reply: "turn {{n}}", Exit: true}}})
	s.send("one")
	r.Wait("a death", func() bool { return s.pane.Format("#{pane_dead}") == "1" })
	s = launch(t, r, s.Agent)
	s.WaitFor(scripted.Ready, 2)
	s.turn("two")
	s.WaitFor(scripted.Exited, 2)
	same(t, "replies", s.Log().Texts(scripted.Replied), "turn 2")
	same(t, "exits", s.Log().Texts(scripted.Exited), "killed", "prompt_input_exit")
}

func TestABadScriptNamesItsFault(t *testing.T) {
	r := newRig(t)
	self, _ := os.Executable()
	for script, want := range map[string]string{`{"turnz":[]}`: "turnz", `{"report":"codex"}`: "use custom"} {
		if res := r.Exec(r.Command(self, "scripted", r.Write("s.json", script))).Want(2); !strings.Contains(res.Stderr, want) {
			t.Errorf("want %q from %s", want, res)
		}
	}
}
