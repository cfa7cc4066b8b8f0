// Package copilot holds all that is particular to GitHub Copilot CLI.
package copilot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is GitHub Copilot CLI. It is no programs.Sandboxed, since only the
// user's own settings can keep an allowed command inside its sandbox.
type Program struct{}

func (Program) Name() string { return "copilot" }

func (Program) Package() string { return "@github/copilot" }

func (p Program) Traits() programs.Traits {
	return programs.Traits{
		Install: launch.Install(p), Tried: "1.0.102", Interrupt: []string{ctrlC}, Resumes: true,
		Fresh: "/clear", Compact: "/compact", Steers: true, Effort: true, Instructions: true,
	}
}

// ctrlC ends a turn at one press. Esc takes two, and the time between them matters.
const ctrlC = "\x03"

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	scratch, err := filepath.Abs(l.Scratch)
	if err != nil {
		return programs.Command{}, err
	}
	cmd := programs.Command{
		Argv: append(launch.Start(l, p), "--plugin-dir", filepath.Join(scratch, "plugin")),
		Files: map[string]string{
			"plugin/plugin.json": `{"name":"rkflow","hooks":"hooks.json"}`,
			"plugin/hooks.json":  hookFile(hooks.Command(p)),
		},
	}
	if l.Session != "" && !launch.Sets(l, "--resume", "-r", "--continue", "--session-id", "--connect") {
		cmd.Argv, cmd.Session = append(cmd.Argv, "--session-id", l.Session), l.Session // it resumes one that exists
	}
	if l.MCP != nil {
		cmd.Argv = append(cmd.Argv, "--additional-mcp-config",
			`{"mcpServers":{"rkflow":{"type":"local","command":`+launch.JSON(l.MCP.Rkflow)+`,"args":["mcp"],"tools":["*"]}}}`)
	}
	if l.Instructions != "" {
		const variable = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
		if launch.Sets(l, "--no-custom-instructions") || strings.Contains(scratch, ",") {
			return cmd, fmt.Errorf("it would not read its instructions, with --no-custom-instructions or a comma in %s", scratch)
		}
		cmd.Files["role/.github/instructions/rkflow.instructions.md"] = "---\napplyTo: \"**\"\n---\n" + l.Instructions + "\n"
		cmd.Env = []string{variable + "=" + strings.TrimPrefix(launch.Env(l.Getenv, variable)+","+filepath.Join(scratch, "role"), ",")}
	}
	cmd.Argv = slices.Concat(cmd.Argv, launch.Effort(l, "--reasoning-effort"), launch.Model(l), l.Args)
	return cmd, nil
}

func (p Program) Setup(rkflow string, getenv func(string) string) programs.Setup {
	s := hooks.Setup(p, rkflow, "")
	return programs.Setup{OwnFile: filepath.Join(configDir(getenv), "hooks", "rkflow.json"), OwnText: hookFile(s.Command), Mark: s.Mark}
}

func (Program) Defuse(prompt string) string {
	// It trims a prompt before it looks for a command. A lone $ opens a shell.
	if defuse.CommandLike(prompt) || strings.TrimSpace(prompt) == "$" {
		prompt = defuse.Filler + prompt
	}
	return defuse.Closed(defuse.Staying(prompt))
}

func (Program) Choose(d screen.Dialog, option int) []string {
	// The option that refuses may open a text field in place of refusing.
	if deny, ok := programs.Option(d, "deny"); ok && option == deny && d.Kind == screen.Permission {
		return []string{programs.Esc}
	}
	return programs.Keys(d, option)
}
