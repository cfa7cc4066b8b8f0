package program

import (
	"strings"
	"testing"
)

func TestOpenCodeAsksOverTheProtocol(t *testing.T) {
	for _, c := range []struct {
		use, command string
		asks         bool
	}{{"opencode-acp", "wrapper", true}, {"acp", "/bin/opencode", true}, {"acp", "other", false}} {
		p, _ := Named(c.use)
		cmd, err := p.Launch(Launch{Command: []string{c.command, "acp"}, Scratch: "/scratch", Getenv: func(string) string { return "" }})
		env := strings.Join(cmd.Env, " ")
		asks := strings.Contains(env, "rkflow-opencode.js") && strings.Contains(cmd.Files["rkflow-opencode.js"], "overProtocol = true")
		if err != nil || asks != c.asks || strings.Contains(env, "OPENCODE_PERMISSION") {
			t.Errorf("%+v: %q, %v", c, cmd.Env, err)
		}
	}
}
