// Package agents runs the real agent programs on a scripted model. It is for
// tests with the build tag agents, which `make test-agents` runs offline.
package agents

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

// DirEnv names the npm prefix that holds the programs.
const DirEnv = "RKFLOW_TEST_AGENTS"

// Rig has the agent programs on its PATH, each with fresh
// settings, a made-up key and Model as its API.
type Rig struct {
	*testrig.Rig
	Model *model.Server
}

// Option changes a rig's settings.
type Option int

// Untrusted leaves the work folder untrusted, so that programs start with their trust wall.
const Untrusted Option = iota

// New makes a rig. It refuses to where a program could reach a network.
func New(t testing.TB, options ...Option) *Rig {
	t.Helper()
	if err := offline(); err != nil {
		t.Fatalf("%v: run these tests with `make test-agents`", err)
	}
	dir := os.Getenv(DirEnv)
	if dir == "" {
		t.Fatalf("%s is not set: run these tests with `make test-agents`", DirEnv)
	}
	r := &Rig{Model: model.New(t), Rig: testrig.New(t)}
	r.Link("node", "node")
	for _, p := range []model.Program{model.Claude, model.Codex, model.Gemini, model.OpenCode, model.Copilot, model.Qwen} {
		r.Link(string(p), filepath.Join(dir, "node_modules", ".bin", string(p)))
	}
	r.Setenv("SHELL", "/bin/bash")
	r.Setenv("XDG_RUNTIME_DIR", r.Tmp)
	r.Setenv("npm_config_offline", "true")
	trusted := !slices.Contains(options, Untrusted)
	r.setUpClaude(trusted)
	r.setUpCodex(trusted)
	r.setUpGemini(trusted)
	r.setUpOpenCode()
	r.setUpQwen(trusted)
	r.setUpCopilot(trusted)
	return r
}

func offline() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the agent programs run with loopback alone, but there is a network interface %s", i.Name)
		}
	}
	return err
}
