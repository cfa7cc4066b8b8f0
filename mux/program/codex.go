package program

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// codex is OpenAI's Codex CLI.
type codex struct{}

func (codex) Name() string { return "codex" }

func (codex) pkg() string { return "@openai/codex" }

func (p codex) Traits() Traits {
	return Traits{Install: install(p), Tried: "0.177.3", Interrupt: []string{esc}, Fresh: "/clear", Compact: "/compact", Steers: true}
}

// codexHook is a hook as Codex hashes it when it is trusted.
type codexHook struct {
	event, key, matcher string
	timeout             int // Codex's default for the event
}

func (p codex) Launch(l Launch) (Command, error) {
	cmd := Command{Argv: l.start(p)}
	if l.Resume && codexTranscript(l.Getenv, l.Session) != "" {
		cmd.Argv, cmd.Session = append(cmd.Argv, "resume", l.Session), l.Session
	}
	// Under the daemon, hooks and commands get the environment of whichever pane started it.
	if !l.sets("--no-daemon") {
		cmd.Argv = append(cmd.Argv, "--no-daemon")
	}
	if !l.sets("--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--full-auto") {
		if !l.sets("--ask-for-approval", "-a", "approval_policy") {
			cmd.Argv = append(cmd.Argv, "--ask-for-approval", "on-request", "-c", `approvals_reviewer="user"`)
		}
		// It asks only for what its sandbox stops.
		if !l.sets("--sandbox", "-s", "sandbox_mode") {
			cmd.Argv = append(cmd.Argv, "--sandbox", "read-only")
		}
	}
	// It runs commands in a login shell, whose profile may reset PATH.
	if l.Path != "" && !l.sets("shell_environment_policy", "shell_environment_policy.set", "shell_environment_policy.set.PATH") {
		cmd.Argv = append(cmd.Argv, "-c", "shell_environment_policy.set.PATH="+jsonText(l.Path))
	}
	cmd.Argv = slices.Concat(cmd.Argv, p.hooks(), l.MCP.codex(), l.model(), l.Args)
	return cmd, nil
}

func codexHooks() []codexHook {
	return []codexHook{
		{"SessionStart", "session_start", "", 600},
		{"UserPromptSubmit", "user_prompt_submit", "", 600},
		{"PreToolUse", "pre_tool_use", "request_user_input", 600},
		{"PermissionRequest", "permission_request", "", 600},
		{"PostToolUse", "post_tool_use", "", 600},
		{"PostCompact", "post_compact", "", 600},
		{"Stop", "stop", "", 600},
		{"Interrupt", "interrupt", "", 1},
		{"SessionEnd", "session_end", "", 1},
	}
}

// hash is what Codex keeps of the hook once a person has trusted it, as TOML.
func (h codexHook) hash(command string) string {
	var matcher string
	if h.matcher != "" {
		matcher = fmt.Sprintf(`,"matcher":%q`, h.matcher)
	}
	return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256(fmt.Appendf(nil,
		`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]%s}`, h.key, jsonText(command), h.timeout, matcher)))
}

// hooks gives the flags that add rkflow's hooks and trust them, and no others.
func (p codex) hooks() []string {
	command := hookCommand(p)
	var flags, trusted []string
	for _, h := range codexHooks() {
		var matcher string
		if h.matcher != "" {
			matcher = fmt.Sprintf("matcher=%q,", h.matcher)
		}
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{%shooks=[{type="command",command=%s}]}]`, h.event, matcher, jsonText(command)))
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash=%s}`, h.key, h.hash(command)))
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
}

func (p codex) setup(rkflow string, getenv func(string) string) Setup {
	dir := home(getenv, "CODEX_HOME", ".codex")
	if env(getenv, "CODEX_HOME") != "" { // Codex follows links in this one alone, and trusts a hook by its file's path
		dir, _ = filepath.Abs(dir)
		dir = proc.RealPath(dir)
	}
	s := hookSetup(p, rkflow, filepath.Join(dir, "hooks.json"))
	for _, h := range codexHooks() {
		s.Hooks = append(s.Hooks, SetupHook{h.event, h.matcher})
	}
	s.KeyFile = filepath.Join(dir, "config.toml")
	s.Keys = func(places map[string]int) []SetupKey {
		keys := []SetupKey{{[]string{"features", "daemon_auto_start"}, "false"}}
		for _, h := range codexHooks() {
			name := fmt.Sprintf("%s:%s:%d:0", s.HookFile, h.key, places[h.event])
			keys = append(keys, SetupKey{[]string{"hooks", "state", name, "trusted_hash"}, h.hash(s.Command)})
		}
		return keys
	}
	s.Note = "Codex's shared daemon cannot tell panes apart, so this keeps it from starting. A Codex that joins one that " +
		"is running reports nothing: end it with `codex app-server daemon stop`, or start `codex --no-daemon`."
	return s
}

func (p codex) Hook(_ string, payload []byte) (Event, error) {
	c, err := payloadOf[hookCall](p, payload)
	if err != nil {
		return Event{}, err
	}
	e := c.common()
	switch {
	case c.Event == "Interrupt":
		e = Event{Kind: Interrupted}
	case c.Event == "PostCompact":
		e = Event{Kind: Compacted}
	case c.Event == "SessionStart" && c.Source == "compact":
		e = Event{Kind: Working} // it comes with the next prompt, and PostCompact has told
	case c.Tool == "request_user_input" && (c.Event == "PreToolUse" || c.Event == "PermissionRequest"):
		e = question(c.Input)
	case c.Event == "PermissionRequest":
		e = Event{Kind: Permission, Request: codexRequest(c)}
	}
	return c.stamp(e), nil
}

func codexRequest(c hookCall) *approve.Request {
	switch c.Tool {
	case "Bash":
		return request(approve.Command, c.Tool, c.Input, c.Dir)
	case "apply_patch":
		in, _ := decode[toolInput](c.Input)
		return request(approve.Edit, c.Tool, c.Input, c.Dir, patchPaths(in.Command)...)
	}
	return request(approve.Tool, c.Tool, c.Input, c.Dir)
}

func (codex) Respond(v approve.Verdict) []byte { return decision(v) }

func (codex) Defuse(prompt string) string {
	return closed(spaced(prompt))
}

func (codex) Choose(d screen.Dialog, option int) []string { return choose(d, option) }
