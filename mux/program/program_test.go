package program

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/claude"
	"github.com/rkflow/rkflow/mux/internal/programs/codex"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/gemini"
	"github.com/rkflow/rkflow/mux/internal/programs/opencode"
	"github.com/rkflow/rkflow/mux/screen"
)

func TestDetect(t *testing.T) {
	for tree, want := range map[string]string{
		"bash; claude --resume x; codex exec":                           "claude",
		"/home/a/.local/share/claude/versions/2.1.358":                  "claude",
		"node --no-warnings /usr/bin/gemini":                            "gemini",
		"node /x/node_modules/@openai/codex/bin/codex.js":               "codex",
		"/x/node_modules/opencode-ai/bin/.opencode":                     "opencode",
		"/bin/rkflow acp-host acp.json /bin/opencode acp; opencode acp": "acp",
		"acp; cursor .; goose up":                                       "",
		"vim claude; man codex; node server.js gemini; ; claudius":      "",
	} {
		var argvs [][]string
		for line := range strings.SplitSeq(tree, ";") {
			argvs = append(argvs, strings.Fields(line))
		}
		got := ""
		if p, ok := Detect(argvs); ok {
			got = p.Name()
		}
		equal(t, tree, got, want)
	}
}

func TestLaunch(t *testing.T) {
	const id = "11111111-2222-4333-8444-555555555555"
	used := t.TempDir()
	write(t, filepath.Join(used, ".claude/projects/p", id+".jsonl"), "")
	write(t, filepath.Join(used, ".codex/sessions/2026/1/1/rollout-t-"+id+".jsonl"), "")
	write(t, filepath.Join(used, ".gemini/tmp/p/chats/session-t-11111111.jsonl"), "")
	write(t, filepath.Join(used, "own.json"), "\ufeff"+`{"model":"x","hooks":{"Stop":[{"hooks":[]}]}}`)
	fresh := Launch{Session: id, Resume: true, Model: "m", Scratch: "/run/a b", Getenv: only("HOME", t.TempDir())}
	again := Launch{Session: id, Resume: true, Dir: used, Getenv: only("HOME", used)}
	with := func(args ...string) Launch { l := again; l.Args = args; return l }
	for _, c := range []struct {
		p          Program
		l          Launch
		has, lacks string
	}{
		{claude.Program{}, fresh, "--permission-mode manual --session-id " + id + " --model m CLAUDE_CODE_DISABLE_AGENT_VIEW=1", "--resume"},
		{claude.Program{}, with("--permission-mode=plan"), "--resume " + id, "manual"},
		{claude.Program{}, with("--settings", "own.json"), `"Stop":[{"hooks":[]},{"hooks":[{"type":"command","command":"\"$RKFLOW_BIN\" hook claude"}]}]`, "own.json"},
		{claude.Program{}, with("-c"), "manual -c", id},
		{claude.Program{}, with("--from-pr", "7"), "manual --from-pr 7", id},
		{codex.Program{}, fresh, "codex --no-daemon --ask-for-approval on-request", "resume"},
		{codex.Program{}, again, "--sandbox read-only", "bypass"},
		{codex.Program{}, with("-c", `sandbox_mode="workspace-write"`), "codex resume " + id, "read-only"},
		{gemini.Program{}, fresh, "gemini --approval-mode default --session-id " + id, "trust"},
		{gemini.Program{}, again, "--resume " + id, "--session-id"},
		{opencode.Program{}, fresh, `OPENCODE_CONFIG_CONTENT={"plugin":["file:///run/a%20b/rkflow-opencode.js"]}`, "--session"},
		{opencode.Program{}, Launch{Session: "ses_1", Resume: true, Getenv: only("OPENCODE_CONFIG_CONTENT", `{"plugin":["own"]}`)},
			`--session ses_1 OPENCODE_CONFIG_CONTENT={"plugin":["own","file:`, "--auto"},
		{other, Launch{Command: []string{"aider"}, Args: []string{"-v"}, Model: "m"}, "aider -v", "model"},
	} {
		cmd, err := c.p.Launch(c.l)
		if got := strings.Join(append(cmd.Argv, cmd.Env...), " "); err != nil || !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("want %q and no %q; got %s, %v", c.has, c.lacks, got, err)
		}
	}
	if _, err := (opencode.Program{}).Launch(Launch{Getenv: only("OPENCODE_CONFIG_CONTENT", "{")}); err == nil || !strings.Contains(err.Error(), "OPENCODE_CONFIG_CONTENT") {
		t.Errorf("a broken configuration gives %v", err)
	}
}

func TestHook(t *testing.T) {
	stop := func(command string) string {
		return `{"hook_event_name":"Stop","last_assistant_message":"x","background_tasks":[{"type":"shell","status":"running","command":"` + command + `"}]}`
	}
	for _, c := range []struct {
		p                  Program
		arg, payload, want string
	}{
		{claude.Program{}, "", stop("cd web && npm run dev"), `working "x" shells`},
		{claude.Program{}, "", stop("python3 -m http.server 8000"), `working "x" shells`},
		{claude.Program{}, "", stop("go test ./..."), `working "x" shells`},
		{claude.Program{}, "", `{"hook_event_name":"StopFailure","agent_id":"a","error":"unknown"}`, `working ""`},
		{claude.Program{}, "", `{"hook_event_name":"StopFailure","last_assistant_message":"You've hit your limit"}`, `limited "You've hit your limit"`},
		{claude.Program{}, "", `{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":["ls"]}}`,
			`permission "" unreadable Bash "{\"command\":[\"ls\"]}" []`},
		{codex.Program{}, "", `{"hook_event_name":"PermissionRequest","tool_name":"apply_patch","tool_input":{"command":` +
			`"*** Update File: a\r\n*** Move to: ../b\n+*** Add File: no\n*** Delete File: c d\n"}}`, `permission "" edit apply_patch "" ["a" "../b" "c d"]`},
		{opencode.Program{}, "", `{"type":"permission.asked","properties":{"permission":"edit","metadata":` +
			`{"filepath":"a, c","files":[{"filePath":"/a","movePath":"/b"},{"filePath":"/c"}]}}}`, `permission "" edit edit "" ["/a" "/b" "/c"]`},
		{other, "idle", " a\n\nb\n", `reply " a\n\nb"`},
		{other, "waiting", "Which?", `question "Which?"`},
		{other, "error", "429", `failed "429"`},
	} {
		e, err := c.p.Hook(c.arg, []byte(c.payload))
		if err != nil {
			t.Error(err)
		}
		equal(t, c.payload, brief(e), c.want)
	}
	for _, name := range append(Names(), "custom") {
		if p, _ := Named(name); p.Respond(approve.Verdict{Decision: approve.Ask}) != nil {
			t.Errorf("%s answers for a person", name)
		} else if _, err := p.Hook("done", []byte("not JSON")); err == nil {
			t.Errorf("%s takes a malformed call", name)
		}
	}
}

func TestDefuse(t *testing.T) {
	const needed = "👨\u200d👩 ❤\ufe0f می\u200cخواهم ก\u200bข"
	for prompt, want := range map[string][5]string{
		"plain":         {"plain", "plain", "plain", "plain", "plain"},
		"!ls":           {" !ls", " !ls", defuse.Filler + "!ls", " !ls", defuse.Filler + "!ls"},
		"/help me":      {defuse.Filler + "/help me", " /help me", defuse.Filler + "/help me", " /help me", defuse.Filler + "/help me"},
		`a\`:            {`a\ `, `a\ `, `a\ `, `a\ `, `a\ `},
		"see @a":        {"see @a ", "see @a ", `see \@a`, "see @a ", "see @a "},
		"exit":          {"exit.", "exit", "exit.", "exit.", "exit."},
		"\u200b!\u00ad": {" !", " \u200b!\u00ad", defuse.Filler + "\u200b!\u00ad", " \u200b!\u00ad", defuse.Filler + "\u200b!\u00ad"},
		needed:          {needed, needed, needed, needed, needed},
	} {
		for i, p := range inGo() {
			got := p.Defuse(prompt)
			equal(t, p.Name()+" "+prompt, got, want[i])
			equal(t, p.Name()+" twice "+prompt, p.Defuse(got), got)
			if !Same(prompt, got) {
				t.Errorf("%s: %q is not the same as %q", p.Name(), got, prompt)
			}
		}
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		sent, reported string
		want           bool
	}{
		{"a\tb\r\ne\u0301 ", "\n\n<pasted_content id=\"2e\">\na    b\né\n</pasted_content id=\"2e\">\n", true},
		{"see @a", "see @a\n--- Content from referenced files ---\nx", true},
		{"is it ok to go", "ok", false},
		{"ok", "ok, go on", false},
		{"ok", "", false},
		{"round 1", "round 12", false},
	} {
		equal(t, c.sent+" as "+c.reported, Same(c.sent, c.reported), c.want)
	}
}

func TestLimits(t *testing.T) {
	at := time.Date(2026, 12, 25, 17, 0, 0, 0, time.UTC) // a Friday
	for message, want := range map[string]string{
		"You’ve hit your usage limit. Try again at 6:15 PM.":                 "12-25 18:15",
		"You’ve hit your usage limit. Try again at 4:59 PM.":                 "12-25 16:59",
		"You've hit your usage limit. Try again at Jan 2nd, 2027 12:05 AM.":  "01-02 00:05",
		"You've hit your usage limit. Try again in 2 days 3 hours 5 minutes": "12-27 20:05",
		"You've hit your limit · resets 3pm (America/New_York)":              "12-25 20:00",
		"You've hit your session limit · resets 1am (Asia/Kolkata)":          "12-25 19:30",
		"5-hour limit reached ∙ resets 2pm":                                  "12-26 14:00",
		"You've hit your weekly limit · resets Mon 12:30pm (UTC)":            "12-28 12:30",
		"You've hit your limit · resets Dec 27, 9am (Europe/Paris)":          "12-27 08:00",
		"Claude AI usage limit reached|1798222953":                           "12-25 18:22",
		"Your quota will reset after 3h2m1s.":                                "12-25 20:02",
		"Usage limit reached. Access resets at 1:00 PM PST.":                 "12-25 21:00",
		"Usage limit reached. Access resets at 23:00 GMT+5:30.":              "12-25 17:30",
		"You've hit your limit · resets 3pm (Nowhere/Land)":                  "unknown",
		"You have exhausted your daily quota on this model.":                 "unknown",
		"API Error: Request rejected (429) · rate limit reached":             "failed",
		"exceeded retry limit, last status: 429 Too Many Requests":           "failed",
	} {
		e := failure.Read(message, at)
		got := e.Until.UTC().Format("01-02 15:04")
		if e.Kind == Failed {
			got = "failed"
		} else if e.Until.IsZero() {
			got = "unknown"
		}
		equal(t, message, got, want)
	}
}

func TestRequested(t *testing.T) {
	run := func(command string) approve.Request { return approve.Request{Kind: approve.Command, Command: command} }
	pending := []approve.Request{run("ls"), run("rm -rf a\necho done"), {Kind: approve.Edit, Paths: []string{"f"}}}
	shows := func(detail string, partial bool) screen.Dialog {
		return screen.Dialog{Subject: screen.Command, Detail: detail, Partial: partial}
	}
	equal(t, "a tail", Requested(shows("echo done", true), pending), pending[1])
	equal(t, "one of several", Requested(shows("ls", false), pending), pending[0])
	equal(t, "none, but whole", Requested(shows("pwd", false), pending), run("pwd"))
	equal(t, "none, and cut", Requested(shows("pwd", true), pending).Kind, approve.Unreadable)
}

func TestChooseFromAnySelection(t *testing.T) {
	const up, left, enter = "\x1b[A", "\x1b[D", "\r"
	d := screen.Dialog{Options: []string{"Yes", "Always", "No"}, Selected: 2, Input: screen.Digit}
	equal(t, "from a text field", programs.Keys(d, 0), []string{up, up, enter})
	d.Selected = 1
	equal(t, "by number", programs.Keys(d, 2), []string{"3"})
	d.Input = screen.Buttons
	equal(t, "buttons", programs.Keys(d, 0), []string{left, enter})
	d.Selected = -1
	equal(t, "with the highlight unknown", programs.Keys(d, 0), nil)
}

func TestMenusOfOtherPrograms(t *testing.T) {
	for capture, want := range map[string][]string{
		"? Pick one (Use arrow keys)\n  red\n❯ green\n  blue\n":          {"red", "green", "blue"},
		"Pick\n> 1) red\n  2) green\n\nEnter to select\n":                {"red", "green"},
		"Pick\n> 1) red\n  2) green\n\nEnter to select\nred it is\n> \n": nil,
		"Do you want to proceed?\n1. Yes\n2. No\n":                       nil,
		"$ ls\nfile\n❯ \n": nil,
	} {
		var got []string
		if d := other.Read(screen.New(capture)).Dialog; d != nil {
			got = d.Options
		}
		equal(t, capture, got, want)
	}
}
