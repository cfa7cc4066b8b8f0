package program

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// claude is Claude Code.
type claude struct{}

func (claude) Name() string { return "claude" }

func (claude) pkg() string { return "@anthropic-ai/claude-code" }

func (p claude) Traits() Traits {
	return Traits{Install: install(p), Tried: "2.1.358", Interrupt: []string{esc}, Fresh: "/clear", Compact: "/compact", Goal: "/goal", Steers: true}
}

func (p claude) Launch(l Launch) (Command, error) {
	own, args := takeFlag(l.Args, "--settings")
	settings, err := p.settings(own, l.Dir)
	if err != nil {
		return Command{}, fmt.Errorf("the --settings in the agent's args: %w", err)
	}
	// The agent view would move the conversation into a daemon that outlives the pane.
	cmd := Command{Argv: slices.Concat(l.start(p), l.MCP.claude(), []string{"--settings", settings}), Env: []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"}}
	if !l.sets("--permission-mode", "--dangerously-skip-permissions") {
		cmd.Argv = append(cmd.Argv, "--permission-mode", "manual")
	}
	// Only in the arguments is -c short for --continue: a wrapper may be a shell.
	if l.Session != "" && !l.sets("--resume", "-r", "--continue", "--from-pr", "--session-id") && !slices.Contains(l.Args, "-c") {
		// It refuses to resume a conversation with no prompt yet, and to start one that has any.
		flag := "--session-id"
		if claudeTranscript(l.Getenv, l.Session) != "" {
			flag = "--resume"
		}
		cmd.Argv, cmd.Session = append(cmd.Argv, flag, l.Session), l.Session
	}
	cmd.Argv = slices.Concat(cmd.Argv, l.model(), args)
	return cmd, nil
}

// settings adds rkflow's hooks to the flow's own --settings, which are JSON or a
// file's name. Claude Code heeds only one such flag.
func (p claude) settings(own, dir string) (string, error) {
	text := []byte(own)
	if own != "" && !strings.HasPrefix(strings.TrimSpace(own), "{") {
		if !filepath.IsAbs(own) {
			own = filepath.Join(dir, own)
		}
		var err error
		if text, err = os.ReadFile(own); err != nil {
			return "", err
		}
	}
	settings, err := object(text)
	if err != nil {
		return "", err
	}
	hooks, err := object(settings["hooks"])
	if err != nil {
		return "", fmt.Errorf("hooks: %w", err)
	}
	ours := `{"hooks":[{"type":"command","command":` + jsonText(hookCommand(p)) + `}]}`
	for _, event := range claudeEvents() {
		if hooks[event], err = appended(hooks[event], ours); err != nil {
			return "", fmt.Errorf("hooks.%s: %w", event, err)
		}
	}
	settings["hooks"] = json.RawMessage(jsonText(hooks))
	return jsonText(settings), nil
}

func claudeEvents() []string {
	return []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SessionEnd"}
}

func (p claude) setup(rkflow string, getenv func(string) string) Setup {
	return hookSetup(p, rkflow, filepath.Join(claudeHome(getenv), "settings.json"), claudeEvents()...)
}

func (claude) Respond(v approve.Verdict) []byte { return decision(v) }

func (claude) Defuse(prompt string) string {
	prompt = withoutStrays(prompt) // it would remove them itself, and then want a second Enter
	if slashCommand().MatchString(prompt) {
		prompt = filler + prompt // a space does not hide one
	}
	return closed(staying(spaced(prompt)))
}

func (claude) Choose(d screen.Dialog, option int) []string { return choose(d, option) }
