package scripted_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

type hookCall struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Message    string `json:"last_assistant_message"`
	Prompt     string
	Source     string
	Error      string
}

// settings records each hook's payload. The permission hook then runs decide.
func settings(decide string) string {
	var hooks []string
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop", "StopFailure", "SessionEnd"} {
		command := `printf '%s\n' "$(cat)" >>hooks`
		if event == "PermissionRequest" {
			command += "; " + decide
		}
		hooks = append(hooks, fmt.Sprintf(`%q:[{"hooks":[{"type":"command","command":%q}]}]`, event, command))
	}
	return `--settings={"hooks":{` + strings.Join(hooks, ",") + "}}"
}

func hookCalls(t *testing.T, r *testrig.Rig) (calls []hookCall, events []string) {
	for _, line := range lines(r.Read("hooks")) {
		var call hookCall
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			t.Fatal(err)
		}
		calls, events = append(calls, call), append(events, call.Event)
	}
	return calls, events
}

// press repeats a key that a new dialog dropped.
func (s session) press(r *testrig.Rig, key string) {
	for {
		before := s.Log()
		s.pane.Keys(key)
		r.Wait("the key", func() bool { return len(s.Log()) > len(before) })
		if s.Log()[len(before)].Kind != scripted.Stray {
			return
		}
	}
}

func status(r *testrig.Rig, s session) string {
	return r.Read(filepath.Join(r.Home, ".claude", "sessions", s.pane.Format("#{pane_pid}")+".json"))
}

func TestClaudeConversationAndResume(t *testing.T) {
	r := newRig(t)
	script := scripted.Script{
		Report:  scripted.Claude,
		Turns:   []scripted.Turn{{Reply: "one", Nested: true}, {Limit: "You've hit your limit"}},
		Default: scripted.Turn{Reply: "turn {{n}}"},
	}
	s := start(t, r, script, "--model", "x", "--session-id", "abc", settings("true"))
	s.turn("a\n\tb\nc\nd")
	s.turn("next ")
	s.pane.WaitFor("❯ [Pasted text #1 +3 lines]\n\n● one")
	s.send("/exit")
	s.WaitFor(scripted.Exited, 1)

	calls, events := hookCalls(t, r)
	same(t, "events", events, "SessionStart", "UserPromptSubmit", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd",
		"Stop", "UserPromptSubmit", "StopFailure", "SessionEnd")
	if !strings.Contains(calls[1].Prompt, "\">\na\n    b\nc\nd\n</pasted_content id=") || calls[4].Session == "abc" {
		t.Errorf("calls: %+v", calls)
	}
	same(t, "payloads", []string{calls[6].Session, calls[6].Message, calls[7].Prompt, calls[8].Error}, "abc", "one", "next", "rate_limit")
	if transcript := r.Read(calls[6].Transcript); !strings.Contains(transcript, `"text":"one"`) || strings.Contains(transcript, "nested") {
		t.Errorf("transcript:\n%s", transcript)
	}

	for _, flags := range [][]string{{"--session-id", "abc"}, {"--resume", "xyz"}} {
		refused := launch(t, r, s.Agent, flags...)
		r.Wait("a refusal", func() bool { return refused.pane.Format("#{pane_dead}") == "1" })
	}
	s = launch(t, r, s.Agent, "--resume", "abc", settings("true"))
	s.WaitFor(scripted.Ready, 2)
	s.turn("more")
	calls, _ = hookCalls(t, r)
	same(t, "after resume", []string{calls[10].Source, calls[12].Message}, "resume", "turn 3")
}

func TestClaudeObeysItsPermissionHook(t *testing.T) {
	for _, behavior := range []string{"allow", "deny"} {
		t.Run(behavior, func(t *testing.T) {
			r := newRig(t)
			s := start(t, r, scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Ask: []scripted.Request{{Command: "touch x"}}}},
				settings(`echo '{"hookSpecificOutput":{"decision":{"behavior":"`+behavior+`"}}}'`))
			s.turn("go")
			answer := s.WaitFor(scripted.Answered, 1)
			same(t, "answer", []string{answer.Text, answer.Detail, s.WaitFor(scripted.Replied, 1).Text}, behavior, "hook", "Done.")
			if !strings.Contains(r.Read("hooks"), `"tool_name":"Bash","tool_input":{"command":"touch x"`) || r.Exists("x") {
				t.Errorf("hooks:\n%s", r.Read("hooks"))
			}
		})
	}
}

func TestClaudeDialogs(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Ask: []scripted.Request{
		{Command: "touch x"}, {Question: "Which?", Options: []string{"Postgres", "SQLite"}}, {Edit: "a.txt"},
	}}}, settings("exec sleep 60"))
	s.send("go")
	s.pane.WaitFor(" Do you want to proceed?\n ❯ 1. Yes\n")
	if got := status(r, s); !strings.Contains(got, `"status":"waiting","waitingFor":"permission prompt"`) {
		t.Errorf("session file: %s", got)
	}
	s.pane.Paste("z")
	s.pane.WaitFor("Send or clear your message")
	r.Wait("an empty box", func() bool { s.pane.Keys("C-u"); return strings.Contains(s.pane.Screen(), "esc to cancel") })
	s.pane.Paste("z")
	s.pane.Keys("1")
	s.pane.WaitFor("❯\u00a0z1")
	s.pane.Keys("C-u", "1")
	s.WaitFor(scripted.Shown, 2)
	s.pane.WaitFor("  Which?\n  ❯ 1. Postgres\n")
	s.press(r, "2")
	s.WaitFor(scripted.Shown, 3)
	s.pane.WaitFor("Do you want to create a.txt?")
	s.press(r, "3")
	s.WaitFor(scripted.Ended, 1)
	s.pane.WaitFor("Interrupted · What should Claude do instead?")
	same(t, "answers", s.Log().Texts(scripted.Answered), "allow", "SQLite", "deny")
	if strings.Contains(r.Read("hooks"), `"Stop"`) || !strings.Contains(status(r, s), `"status":"idle"`) {
		t.Errorf("hooks:\n%s\nsession file: %s", r.Read("hooks"), status(r, s))
	}
}

func TestClaudeTakesBackAnUnansweredPrompt(t *testing.T) {
	r := newRig(t)
	s := start(t, r, scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Wait: r.Gate("never").Pause()}})
	s.send("go")
	s.pane.WaitFor("esc to interrupt")
	s.pane.Keys("Escape")
	s.pane.WaitFor("❯\u00a0go")
	s.WaitFor(scripted.Ended, 1)
	transcripts, _ := filepath.Glob(filepath.Join(r.Home, ".claude", "projects", "*", "*"))
	if got := r.Read(transcripts[0]); len(lines(got)) != 1 {
		t.Errorf("the transcript holds more than the prompt:\n%s", got)
	}
	s.pane.Keys("C-u")
	s.send("/clear")
	if first, second := s.WaitFor(scripted.Ready, 1), s.WaitFor(scripted.Ready, 2); first.Text == second.Text {
		t.Errorf("/clear kept the session %s", first.Text)
	}
	same(t, "prompts", s.Prompts(), "go")
}

func TestTheWallExitsOnABlindEnter(t *testing.T) {
	r := newRig(t)
	agent := r.Agent("a", scripted.Script{Report: scripted.Claude, Wall: true})
	s := launch(t, r, agent, settings("true"))
	s.pane.WaitFor(" ❯ No, exit\n   Yes, I trust this folder")
	s.send("hello")
	same(t, "exit", []string{s.WaitFor(scripted.Exited, 1).Text, fmt.Sprint(r.Exists("hooks"))}, "untrusted", "false")

	s = launch(t, r, agent)
	s.WaitFor(scripted.Shown, 2)
	s.pane.Keys("2", "Down", "Enter")
	s.pane.WaitFor("? for shortcuts")
	same(t, "strays", s.Log().Texts(scripted.Stray), "hello", "2")
}
