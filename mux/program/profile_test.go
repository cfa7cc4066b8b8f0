package program

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// fromFiles gives the program of the first of some files, which are each a name and a text.
func fromFiles(pairs ...string) (Program, error) {
	var files []File
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, File{Name: pairs[i], Path: pairs[i] + ".yaml", Text: pairs[i+1]})
	}
	description, err := Describe(pairs[0], files)
	return Described(description), err
}

func mustDescribe(t *testing.T, pairs ...string) Program {
	t.Helper()
	p, err := fromFiles(pairs...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestBuiltInProfilesAreValidAndFitTheSchema(t *testing.T) {
	data, err := Schema()
	var schema jsonschema.Schema
	if err != nil || json.Unmarshal(data, &schema) != nil {
		t.Fatal(err, string(data))
	}
	golden(t, "../../schema/program.schema.json", string(data))
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range builtInFiles() {
		var value any
		if _, err := Describe(file.Name, nil); err != nil {
			t.Error(err)
		} else if err := yaml.Unmarshal([]byte(file.Text), &value); err != nil || resolved.Validate(value) != nil {
			t.Errorf("%s misses the schema: %v %v", file.Name, err, resolved.Validate(value))
		}
	}
}

func TestABadProfileNamesItsFaultAndDoesNotLaunch(t *testing.T) {
	for text, want := range map[string]string{
		"":                                        "needs command",
		"comand: x":                               "line 1: unknown key comand",
		"command: x | y":                          "more than plain words",
		"command: x $KEY":                         "more than plain words",
		"extends: nothing":                        `extends "nothing"`,
		"extends: a":                              "or extends this one",
		"{command: x, busy: '('}":                 "busy: error parsing regexp",
		"{command: x, input: '>'}":                "input: it needs a group",
		"{extends: claude, ready: '>'}":           "give a pattern of that as input",
		"{command: x, model: --model}":            "holds {model}",
		"{extends: claude, sandbox: true}":        "sandbox: it is the arguments",
		"{command: x, sandbox: workspace}":        "sandbox: it is the arguments",
		"{command: x, mcp: true}":                 "mcp: it is the arguments",
		"{command: x, resume: No}":                "resume: it is the arguments",
		"{command: x, env: {A: $HOME/a}}":         "A would hold $HOME",
		"{command: x, env: {A: 'Bearer ${KEY}'}}": "A would hold ${KEY",
		"{command: x, env: {PATH: /bin}}":         "PATH is the run's",
		"command: x\n---\nargs: y":                "more than one document",
		"{command: x, interrupt: [q]}":            "esc or ctrl-c",
		"{command: x, files: {../a: b}}":          "not inside",
		"{command: x, hooks: {allow: y}}":         "both allow and deny",
		"{command: x, dialogs: [{match: y}]}":     "a kind of",
		"{command: x, hooks: {events: [{if: 'a ==', is: reply}]}}": `events: "a =="`,
		"{command: x, hooks: {events: [{if: a, is: done}]}}":       `not "done"`,
	} {
		p, err := fromFiles("a", text)
		_, refusal := p.Launch(Launch{Command: []string{"x"}})
		if err == nil || !strings.HasPrefix(err.Error(), "a.yaml: ") || !strings.Contains(err.Error(), want) || refusal == nil {
			t.Errorf("%q gives %v, and its launch %v; want %q", text, err, refusal, want)
		}
	}
	if _, err := fromFiles("claude", "command: x"); err == nil || !strings.Contains(err.Error(), "extends: claude") {
		t.Errorf("a profile that hides a built-in gives %v", err)
	}
}

func TestAProfileLaunches(t *testing.T) {
	p := mustDescribe(t, "b", "{extends: a, args: [--more], env: {B: '~/b'}}", "a", `
command: ~/bin/a 'two words'
args: [--mode, ask]
env: {A: "{scratch}/s.json"}
files: {s.json: {on: [1]}}
model: -m {model}
instructions: ["--role={instructions}"]
start: [--id, "{session}"]
resume: [--resume, "{session}"]`)
	l := Launch{Model: "m", Instructions: "Say {model}.", Session: "s", Scratch: "/s", Getenv: func(string) string { return "/home" }}
	cmd, err := p.Launch(l)
	equal(t, "the first launch", fmt.Sprintf("%q %v %v %s %v", cmd.Argv, cmd.Env, cmd.Files, cmd.Session, err),
		`["/home/bin/a" "two words" "--mode" "ask" "--more" "-m" "m" "--role=Say {model}." "--id" "s"] [A=/s/s.json B=/home/b] map[s.json:{"on":[1]}] s <nil>`)

	l.Model, l.Instructions, l.Resume, l.Args = "", "", true, []string{"--mode=yolo"}
	cmd, _ = p.Launch(l)
	equal(t, "a resume, with a flag of the flow's", cmd.Argv[2:], []string{"--more", "--resume", "s", "--mode=yolo"})
	l.Transcript = t.TempDir() + "/unsaved"
	cmd, _ = p.Launch(l)
	equal(t, "a resume of nothing", cmd.Argv[3], "--id")
	if sandboxed, ok := programs.As[programs.Sandboxed](p); !ok || sandboxed.CheckSandbox(l) == nil {
		t.Error("a sandbox that the profile does not name is not refused")
	}
}

func TestWhatAnAgentAsksForReachesItsProgram(t *testing.T) {
	for _, c := range []struct {
		text string
		l    Launch
		want string
	}{
		{`command: x "~/a b" 'c~d' ~/e`, Launch{}, "x /home/a b c~d /home/e"},
		{`{command: x, env: {A: pa$$word}, effort: [-c, "effort={effort}"]}`, Launch{Effort: "low", Args: []string{"-c", "a=b"}}, "x -c effort=low -c a=b"},
		{`{command: x, effort: [-e, "{effort}"]}`, Launch{Effort: "low", Args: []string{"-e", "high"}}, "x -e high"},
		{`{command: x, args: [-m, big], model: [-m, "{model}"]}`, Launch{Model: "small"}, "x -m small"},
		{`{extends: claude, args: [--model, big, --effort, max]}`, Launch{Model: "small", Effort: "low"}, "--effort low --model small"},
		{`{extends: claude, args: [--model, big]}`, Launch{}, "--model big"},
	} {
		c.l.Getenv = func(string) string { return "/home" }
		if cmd, err := mustDescribe(t, "a", c.text).Launch(c.l); err != nil || !strings.HasSuffix(strings.Join(cmd.Argv, " "), c.want) {
			t.Errorf("%s ends in %q, %v; want %s", c.text, cmd.Argv[max(0, len(cmd.Argv)-5):], err, c.want)
		}
	}
}

func TestAProfilesEventsLeaveTheSandboxItsHook(t *testing.T) {
	p := mustDescribe(t, "a", "{extends: claude, hooks: {events: [{if: tool_name != nil, is: working}]}}")
	if _, err := p.Hook("confine="+t.TempDir(), []byte(`{"tool_name": "Write", "tool_input": {"file_path": "/outside"}}`)); err == nil {
		t.Error("an edit outside is let through")
	}
}

func TestAProfileMendsABuiltInsScreenAndKeepsTheRest(t *testing.T) {
	p := mustDescribe(t, "claude", `
extends: claude
input: '^>> ?(.*)\z'
busy: Thinking
dialogs: [{kind: wall, match: New terms}]`)
	base, _ := Named("claude")
	equal(t, "a known screen", p.Read(recorded(t, base, "finished-120x40")), base.Read(recorded(t, base, "finished-120x40")))
	equal(t, "a new box", p.Read(screen.New("Hello\n\n>> half")), Reading{State: Idle, Box: true, Draft: "half"})
	equal(t, "at work", p.Read(screen.New("Thinking\n>>")).State, Active)
	equal(t, "a new dialog", p.Read(screen.New("New terms\n\n› 1. Agree\n  2. Leave")).Dialog.Kind, screen.Wall)
	if _, metered := programs.As[programs.Metered](p); !metered || p.Name() != "claude" {
		t.Errorf("it is called %s, and metered is %v", p.Name(), metered)
	}
}

func TestQwensScreens(t *testing.T) {
	p, _ := Named("qwen")
	rule := strings.Repeat("─", 60)
	box := func(text string) string { return "\n" + rule + "\n> " + text + "\n" + rule + "\n  ? for shortcuts" }
	empty := box("  Type your message or @path/to/file")
	dialog := "  ╭──╮\n  │ ?  Shell touch a │\n  │ │\n  │   touch a │\n  │ │\n  │ Allow execution of: 'touch'? │\n  │ │\n  │ › 1. Yes, allow once │\n" +
		"  │   2. Always allow run 'touch *' commands in this project │\n  │   3. No, suggest changes (esc) │\n  ╰──╯\n\n  ⠏ Waiting for user confirmation..."
	for text, want := range map[string]string{
		"  ✦ Made it.\n" + empty:                           `idle ""`,
		box("one\n  two \u200b"):                           `idle "one\n  two"`,
		"  ..  Thinking... (0s · esc to cancel)" + empty:   `active ""`,
		"  ● Request cancelled.\n" + empty:                 `idle "" interrupted ""`,
		"  ● Request cancelled.\n\n  ✦ Went on.\n" + empty: `idle ""`,
		"  ✕ [API Error: 400 no]\n" + empty:                `idle "" failed "[API Error: 400 no]"`,
		"  ✦ It shows:\n" + dialog + "\n" + empty:          `idle ""`,
		dialog:                                   `waiting "" permission "touch a" ["1"]`,
		dialog + strings.Repeat("\n  later", 12): ` ""`,
		"  │ Failed to login. Message: Missing API key │\n  x": `waiting "" wall "" []`,
	} {
		r := p.Read(screen.New(text))
		got := fmt.Sprintf("%s %q", r.State, r.Draft)
		if r.Ending != nil {
			got += " " + brief(*r.Ending)
		}
		if d := r.Dialog; d != nil {
			allow, _ := Option(*d, "allow")
			got += fmt.Sprintf(" %s %q %q", d.Kind, d.Detail, p.Choose(*d, allow))
		}
		equal(t, text, got, want)
	}
}

func TestQwensHooks(t *testing.T) {
	p, _ := Named("qwen")
	const request = `"PermissionRequest", "cwd": "/w", "tool_name": `
	for fields, want := range map[string]string{
		`"UserPromptSubmit", "prompt": ""`:                                                    `working ""`,
		`"UserPromptSubmit", "prompt": "hi"`:                                                  `prompt "hi"`,
		`"Stop", "last_assistant_message": "ok"`:                                              `reply "ok"`,
		`"Notification"`:                                                                      ` ""`,
		`"StopFailure", "error": "billing_error", "error_details": "no"`:                      `failed "no"credit`,
		request + `"run_shell_command", "tool_input": {"command": "ls"}`:                      `permission "" command  "ls" []/w`,
		request + `"run_shell_command", "tool_input": {"command": "ls", "directory": "/etc"}`: `permission "" command  "ls" []/etc`,
		request + `"write_file", "tool_input": {"file_path": "/w/a"}`:                         `permission "" edit  "" ["/w/a"]/w`,
		request + `"web_fetch", "tool_input": {"url": "u"}`:                                   `permission "" tool web_fetch "{\"url\":\"u\"}" []`,
	} {
		e, err := p.Hook("", []byte(`{"session_id": "s", "hook_event_name": `+fields+`}`))
		got := brief(e) + string(e.Cause)
		if e.Request != nil {
			got += e.Request.Dir
		}
		equal(t, fmt.Sprint(fields, err), got, want)
	}
	for _, input := range []string{`{}`, `{"command": 7}`, `{"command": ["ls"]}`, `{"command": "ls", "directory": ".."}`} {
		e, _ := p.Hook("", []byte(`{"hook_event_name": `+request+`"run_shell_command", "tool_input": `+input+`}`))
		equal(t, input, e.Request.Kind, approve.Unreadable)
	}
	if denial := p.Respond(approve.Verdict{Decision: approve.Deny, Reason: `a "rule"`}); !json.Valid(denial) || !strings.Contains(string(denial), "rule") {
		t.Errorf("a denial is %s", denial)
	}
}
