//go:build agents

package agenttest

import (
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// TestSmoke uses bare tmux, so it fails only if the rig or a program is at fault.
func TestSmoke(t *testing.T) {
	for _, c := range []struct {
		argv  []string
		ready string
	}{
		{[]string{"claude"}, "mode on"},
		{[]string{"codex", "--no-daemon"}, "/work"},
		{[]string{"gemini"}, "Type your message"},
		{[]string{"opencode"}, "Ask anything"},
		{[]string{"copilot"}, "Manual Approval"},
	} {
		t.Run(c.argv[0], func(t *testing.T) {
			t.Parallel()
			const prompt, reply = "Tell me the password.", "It is swordfish."
			r, program := agents.New(t), model.Program(c.argv[0])
			r.Model.Script(program, model.Say(reply))
			pane := r.NewPane("smoke", c.argv...)
			pane.WaitFor(c.ready)
			pane.Paste(prompt)
			pane.WaitFor(prompt)
			// An Enter that comes too early is lost or taken for a newline.
			var pressed time.Time
			r.Wait("the prompt to reach the model", func() bool {
				if len(r.Model.Calls(program)) > 0 {
					return true
				}
				if time.Since(pressed) > time.Second {
					pane.Keys("Enter")
					pressed = time.Now()
				}
				return false
			})
			pane.WaitFor(reply)
			if got := r.Model.Prompts(program); len(got) != 1 || strings.TrimSpace(got[0]) != prompt {
				t.Errorf("the model got %q", got)
			}
		})
	}
}
