// Package claude holds all that is particular to Claude Code.
package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is Claude Code.
type Program struct{}

func (Program) Name() string { return "claude" }

func (Program) Package() string { return "@anthropic-ai/claude-code" }

func (p Program) Traits() programs.Traits {
	return programs.Traits{
		Install: launch.Install(p), Tried: "2.1.358", Interrupt: []string{programs.Esc}, Resumes: true, ReportsWork: true,
		Fresh: "/clear", Compact: "/compact", Goal: "/goal", LongestGoal: 790, Steers: true, ReportsCost: true,
		Effort: true, Instructions: true, Keychain: true,
	}
}

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	own, args := launch.TakeFlag(l.Args, "--settings")
	settings, err := p.settings(own, l)
	if err != nil {
		return programs.Command{}, fmt.Errorf("the --settings in the agent's args: %w", err)
	}
	// The agent view would move the conversation into a daemon that outlives the pane.
	cmd := programs.Command{Argv: slices.Concat(launch.Start(l, p), mcpFlags(l.MCP), []string{"--settings", settings}), Env: []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"}}
	if !launch.Sets(l, "--permission-mode", "--dangerously-skip-permissions") {
		cmd.Argv = append(cmd.Argv, "--permission-mode", "manual")
	}
	// Only in the arguments is -c short for --continue: a wrapper may be a shell.
	if l.Session != "" && !launch.Sets(l, "--resume", "-r", "--continue", "--from-pr", "--session-id") && !slices.Contains(l.Args, "-c") {
		// It refuses to resume a conversation with no prompt yet, and to start one that has any.
		flag := "--session-id"
		if findTranscript(l.Getenv, l.Session) != "" {
			flag = "--resume"
		}
		cmd.Argv, cmd.Session = append(cmd.Argv, flag, l.Session), l.Session
	}
	if l.Instructions != "" {
		if args, err = instructed(args, l); err != nil {
			return programs.Command{}, err
		}
	}
	cmd.Argv = slices.Concat(cmd.Argv, launch.Effort(l, "--effort"), launch.Model(l), args)
	return cmd, nil
}

// instructed adds the instructions to what the arguments append to the system prompt. Claude Code heeds only one such flag.
func instructed(args []string, l programs.Launch) ([]string, error) {
	own, args := launch.TakeFlag(args, "--append-system-prompt")
	file, args := launch.TakeFlag(args, "--append-system-prompt-file")
	if file != "" {
		text, err := readIn(l.Dir, file)
		if err != nil {
			return nil, fmt.Errorf("the --append-system-prompt-file in the agent's args: %w", err)
		}
		own += "\n\n" + string(text)
	}
	return append([]string{"--append-system-prompt=" + strings.TrimSpace(own+"\n\n"+l.Instructions)}, args...), nil
}

func readIn(dir, file string) ([]byte, error) {
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	return os.ReadFile(file)
}

// ownSettings reads the value of --settings, which is JSON or a file's name.
func ownSettings(own, dir string) ([]byte, error) {
	if own == "" || strings.HasPrefix(strings.TrimSpace(own), "{") {
		return []byte(own), nil
	}
	return readIn(dir, own)
}

// settings adds rkflow's own to the flow's own --settings. Claude Code heeds only one such flag.
func (p Program) settings(own string, l programs.Launch) (string, error) {
	text, err := ownSettings(own, l.Dir)
	if err != nil {
		return "", err
	}
	settings, err := launch.Object(text)
	if err != nil {
		return "", err
	}
	groups, err := launch.Object(settings["hooks"])
	if err != nil {
		return "", fmt.Errorf("hooks: %w", err)
	}
	ours := `{"hooks":[{"type":"command","command":` + launch.JSON(hooks.Command(p)) + `}]}`
	for _, event := range hookEvents() {
		if groups[event], err = launch.Appended(groups[event], ours); err != nil {
			return "", fmt.Errorf("hooks.%s: %w", event, err)
		}
	}
	if l.Sandbox {
		if err := p.addSandbox(settings, groups, l.Dir); err != nil {
			return "", err
		}
	}
	settings["hooks"] = json.RawMessage(launch.JSON(groups))
	settings["statusLine"] = statusLine(settings["statusLine"], l)
	// In plan mode its commands do not reach the policy, and only a person can end that mode.
	permissions, err := launch.Object(settings["permissions"])
	if err == nil {
		permissions["deny"], err = launch.Appended(permissions["deny"], `"EnterPlanMode"`)
	}
	if err != nil {
		return "", fmt.Errorf("permissions: %w", err)
	}
	settings["permissions"] = json.RawMessage(launch.JSON(permissions))
	return launch.JSON(settings), nil
}

func hookEvents() []string {
	return []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SessionEnd"}
}

func (p Program) Setup(rkflow string, getenv func(string) string) programs.Setup {
	return hooks.Setup(p, rkflow, filepath.Join(configDir(getenv), "settings.json"), hookEvents()...)
}

func (Program) Respond(v approve.Verdict) []byte { return hooks.Decision(v) }

func (Program) Defuse(prompt string) string {
	prompt = defuse.WithoutStrays(prompt) // it would remove them itself, and then want a second Enter
	if defuse.SlashCommand().MatchString(prompt) {
		prompt = defuse.Filler + prompt // a space does not hide one
	}
	return defuse.Closed(defuse.Staying(defuse.Spaced(prompt)))
}

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }

// mcpFlags gives the flag that adds the server. It takes every word up to the next flag.
func mcpFlags(m *programs.MCP) []string {
	if m == nil {
		return nil
	}
	return []string{"--mcp-config", launch.MCPConfig(m)}
}
