package runner

import (
	"os"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/config"
)

func TestDefaultsYieldToInputsAndAStrayOneIsNamed(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	if err := os.Mkdir(config.Dir(), 0o700); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(config.Path(), []byte("agents: {judge: codex, critic: claude, builder: gemini}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"review": "", "contest": "codex"} {
		flow, _, err := Load(builtinPrefix + name)
		if err != nil {
			t.Fatal(err)
		}
		var p Plan
		if err := p.takeDefaults(flow); err != nil || p.Agents["judge"].Use != want {
			t.Errorf("the judge of %s is %q, %v; want %q", name, p.Agents["judge"].Use, err, want)
		}
	}
	if lines := StrayDefaults(); len(lines) != 1 || !strings.HasSuffix(lines[0], "for critic") {
		t.Error(lines)
	}
}
