package model_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func post(t *testing.T, url, body string) (int, string) {
	res, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		t.Error(err)
	}
	return res.StatusCode, string(data)
}

func TestEachFormatFollowsItsScript(t *testing.T) {
	for _, c := range []struct {
		program           model.Program
		path, body, shell string
	}{
		{model.Claude, "/v1/messages", `{"stream":true,"tools":[{"name":"Bash"}],"messages":[{"role":"user","content":"hi"}]}`, "Bash"},
		{model.Codex, "/v1/responses", `{"input":[{"role":"user","content":[{"text":"hi"}]}]}`, "exec_command"},
		{model.Gemini, "/v1beta/models/m:streamGenerateContent", `{"contents":[{"role":"user","parts":[{"text":"hi"}]}]}`, "run_shell_command"},
		{model.OpenCode, "/opencode/v1/chat/completions", `{"tools":[{}],"messages":[{"role":"user","content":"hi"}]}`, "bash"},
	} {
		t.Run(string(c.program), func(t *testing.T) {
			m := model.New(t)
			m.Script(c.program, model.Say("never").When("other"), model.Say("hello").Tokens(4321), model.Run("ls"), model.Error(429))
			for _, want := range []struct {
				status int
				texts  []string
			}{{200, []string{"hello", "4321"}}, {200, []string{c.shell, "ls"}}, {429, []string{"rate_limit_error"}}, {200, []string{"Done."}}} {
				status, body := post(t, m.URL+c.path, c.body)
				if status != want.status || slices.ContainsFunc(want.texts, func(s string) bool { return !strings.Contains(body, s) }) {
					t.Errorf("got %d %s, want %v", status, body, want)
				}
			}
			if got := m.Prompts(c.program); !slices.Equal(got, []string{"hi", "hi", "hi", "hi"}) {
				t.Errorf("prompts = %q", got)
			}
		})
	}
}

func TestAHeldStepBlocksOnlyItself(t *testing.T) {
	m := model.New(t)
	release, answered := make(chan struct{}), make(chan string, 1)
	m.Script(model.Codex, model.Say("late").Until(release))
	go func() { _, body := post(t, m.URL+"/v1/responses", "{}"); answered <- body }()
	for len(m.Calls(model.Codex)) == 0 {
		time.Sleep(time.Millisecond)
	}
	if _, body := post(t, m.URL+"/v1/responses", `{"text":{"format":{}}}`); !strings.Contains(body, "title") || len(answered) > 0 {
		t.Errorf("the title request got %s; answered early: %d", body, len(answered))
	}
	close(release)
	if body := <-answered; !strings.Contains(body, "late") || len(m.Calls(model.Codex)) != 1 {
		t.Errorf("got %s after %d calls", body, len(m.Calls(model.Codex)))
	}
}
