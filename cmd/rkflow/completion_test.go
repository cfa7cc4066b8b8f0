package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

// TestCompletionInShells presses Tab in each real shell, and reads the line that results.
func TestCompletionInShells(t *testing.T) {
	for _, shell := range []struct{ argv, load string }{
		{"bash --norc", `eval "$(rkflow completion bash)"`},
		{"zsh -f", `bindkey -e; autoload -U compinit; compinit -u -D; eval "$(rkflow completion zsh)"`},
		{"fish --no-config", `set -g fish_autosuggestion_enabled 0; rkflow completion fish | source`},
	} {
		argv := strings.Fields(shell.argv)
		t.Run(argv[0], func(t *testing.T) {
			if _, err := exec.LookPath(argv[0]); err != nil {
				t.Skip(err)
			}
			t.Parallel()
			rig := testrig.New(t)
			rig.Link("rkflow", testrig.Bin(t))
			rig.Write("plan.md", "")
			rig.Write("ask.yaml", "steps:\n  - human: Ship it?\n    choices: [shipit, not yet]\n")
			rig.Run("run", "ask.yaml", "--id", "nightly", "--unattended")
			pane := rig.NewPane("shells", argv...)
			rig.Run("mux", "name", "-L", "shells", pane.ID, "scout")
			pane.Keys(shell.load+"; echo loaded2 | tr 2 X", "Enter")
			pane.WaitFor("loadedX")
			for typed, want := range map[string]string{
				"doct":                          "doctor @",
				"mux snapshot rest":             "mux snapshot restore @",
				"run revi":                      "run review @",
				"run ask.y":                     "run ask.yaml @",
				"run review --unatt":            "run review --unattended @",
				`run review test="a b" tas`:     `run review test="a b" task=@`,
				"run review --file task=pla":    "run review --file task=plan.md @",
				"run review --agent builder=cl": "run review --agent builder=claude @",
				"status nig":                    "status nightly @",
				"answer nightly sh":             "answer nightly shipit @",
				"answer nightly no":             `answer nightly not\ yet @`,
				"mux capture -L shells sco":     "mux capture -L shells scout @",
				"mux capture --server=she":      "mux capture --server=shells @",
			} {
				pane.Keys("C-u", "rkflow "+typed, "Tab", "@")
				pane.WaitFor("rkflow " + want)
			}
		})
	}
}
