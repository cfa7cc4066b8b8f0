// Package codex holds all that is particular to OpenAI's Codex CLI.
package codex

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is OpenAI's Codex CLI.
type Program struct{}

func (Program) Name() string { return "codex" }

func (Program) Package() string { return "@openai/codex" }

func (p Program) Traits() programs.Traits {
	return programs.Traits{
		Install: launch.Install(p), Tried: "0.177.3", Interrupt: []string{programs.Esc}, Fresh: "/clear", Compact: "/compact", Steers: true,
		Effort: true, Instructions: true, Resumes: true,
	}
}

// hook is a hook as Codex hashes it when it is trusted.
type hook struct {
	event, key, matcher string
	timeout             int // Codex's default for the event
}

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	cmd := programs.Command{Argv: launch.Start(l, p)}
	if l.Resume && findTranscript(l.Getenv, l.Session) != "" {
		cmd.Argv, cmd.Session = append(cmd.Argv, "resume", l.Session), l.Session
	}
	// Under the daemon, hooks and commands get the environment of whichever pane started it.
	if !launch.Sets(l, "--no-daemon") {
		cmd.Argv = append(cmd.Argv, "--no-daemon")
	}
	if l.Sandbox {
		cmd.Argv, cmd.Files = append(cmd.Argv, sandboxFlags(l.Scratch)...), map[string]string{tempFolder + "/.keep": ""}
	} else if !launch.Sets(l, "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--full-auto") {
		if !launch.Sets(l, "--ask-for-approval", "-a", "approval_policy") {
			cmd.Argv = append(cmd.Argv, "--ask-for-approval", "on-request", "-c", `approvals_reviewer="user"`)
		}
		// It asks only for what its sandbox stops.
		if !launch.Sets(l, "--sandbox", "-s", "sandbox_mode") {
			cmd.Argv = append(cmd.Argv, "--sandbox", "read-only")
		}
	}
	// It runs commands in a login shell, whose profile may reset PATH.
	if l.Path != "" && !launch.Sets(l, "shell_environment_policy", "shell_environment_policy.set", "shell_environment_policy.set.PATH") {
		cmd.Argv = append(cmd.Argv, "-c", "shell_environment_policy.set.PATH="+launch.JSON(l.Path))
	}
	cmd.Argv = append(cmd.Argv, "-c", "notice.hide_rate_limit_model_nudge=true") // a menu that offers a cheaper model
	if l.Effort != "" {                                                          // one in the arguments comes later, and wins
		cmd.Argv = append(cmd.Argv, "-c", "model_reasoning_effort="+launch.JSON(l.Effort))
	}
	cmd.Argv = slices.Concat(cmd.Argv, p.hookFlags(l.Sandbox), mcpFlags(l.MCP), launch.Model(l), l.Args, instructionFlags(l))
	return cmd, nil
}

func allHooks() []hook {
	return []hook{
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
func (h hook) hash(command string) string {
	var matcher string
	if h.matcher != "" {
		matcher = fmt.Sprintf(`,"matcher":%q`, h.matcher)
	}
	return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256(fmt.Appendf(nil,
		`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]%s}`, h.key, launch.JSON(command), h.timeout, matcher)))
}

// hookFlags gives the flags that add rkflow's hooks and trust them, and no others.
func (p Program) hookFlags(gated bool) []string {
	var flags, trusted []string
	for _, h := range allHooks() {
		var groups []string
		add := func(command string) {
			var matcher string
			if h.matcher != "" {
				matcher = fmt.Sprintf("matcher=%q,", h.matcher)
			}
			trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:%d:0"={trusted_hash=%s}`, h.key, len(groups), h.hash(command)))
			groups = append(groups, fmt.Sprintf(`{%shooks=[{type="command",command=%s}]}`, matcher, launch.JSON(command)))
		}
		add(hooks.Command(p))
		if gated && h.event == "PreToolUse" {
			h.matcher = "Bash|apply_patch"
			add(p.gateCommand())
		}
		flags = append(flags, "-c", "hooks."+h.event+"=["+strings.Join(groups, ",")+"]")
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
}

func (p Program) Setup(rkflow string, getenv func(string) string) programs.Setup {
	dir := launch.Home(getenv, "CODEX_HOME", ".codex")
	if launch.Env(getenv, "CODEX_HOME") != "" { // Codex follows links in this one alone, and trusts a hook by its file's path
		dir, _ = filepath.Abs(dir)
		dir = proc.RealPath(dir)
	}
	s := hooks.Setup(p, rkflow, filepath.Join(dir, "hooks.json"))
	for _, h := range allHooks() {
		s.Hooks = append(s.Hooks, programs.SetupHook{Event: h.event, Matcher: h.matcher})
	}
	s.KeyFile = filepath.Join(dir, "config.toml")
	s.Keys = func(places map[string]int) []programs.SetupKey {
		keys := []programs.SetupKey{{Path: []string{"features", "daemon_auto_start"}, Value: "false"}}
		for _, h := range allHooks() {
			name := fmt.Sprintf("%s:%s:%d:0", s.HookFile, h.key, places[h.event])
			keys = append(keys, programs.SetupKey{Path: []string{"hooks", "state", name, "trusted_hash"}, Value: h.hash(s.Command)})
		}
		return keys
	}
	s.Note = "Codex's shared daemon cannot tell panes apart, so this keeps it from starting. A Codex that joins one that " +
		"is running reports nothing: end it with `codex app-server daemon stop`, or start `codex --no-daemon`."
	return s
}

func (p Program) Hook(arg string, payload []byte) (programs.Event, error) {
	c, err := hooks.Payload[hooks.Call](p, payload)
	if err != nil {
		return programs.Event{}, err
	}
	e := c.Common()
	switch {
	case c.Event == "Interrupt":
		e = programs.Event{Kind: programs.Interrupted}
	case c.Event == "PostCompact":
		e = programs.Event{Kind: programs.Compacted}
	case c.Event == "SessionStart" && c.Source == "compact":
		e = programs.Event{Kind: programs.Working} // it comes with the next prompt, and PostCompact has told
	case c.Tool == "request_user_input" && (c.Event == "PreToolUse" || c.Event == "PermissionRequest"):
		e = hooks.Question(c.Input)
	case c.Event == "PermissionRequest", arg == gate:
		e = programs.Event{Kind: programs.Permission, Request: permissionRequest(c)}
	}
	return c.Stamp(e), nil
}

func permissionRequest(c hooks.Call) *approve.Request {
	switch c.Tool {
	case "Bash":
		return hooks.Request(approve.Command, c.Tool, c.Input, c.Dir)
	case "apply_patch":
		in, _ := transcript.Decode[hooks.ToolInput](c.Input)
		return hooks.Request(approve.Edit, c.Tool, c.Input, c.Dir, patchPaths(in.Command)...)
	}
	return hooks.Request(approve.Tool, c.Tool, c.Input, c.Dir)
}

func (Program) Respond(v approve.Verdict) []byte { return hooks.Decision(v) }

func (Program) Defuse(prompt string) string {
	return defuse.Closed(defuse.Spaced(prompt))
}

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }

// mcpFlags gives the flags that add the server. Codex passes on only the variables that
// are listed, and would call a tool that says it only reads without asking the policy.
func mcpFlags(m *programs.MCP) []string {
	if m == nil {
		return nil
	}
	return []string{"-c", fmt.Sprintf(`mcp_servers.rkflow={command=%s,args=["mcp"],env_vars=%s,default_tools_approval_mode="prompt"}`,
		launch.JSON(m.Rkflow), launch.JSON(append([]string{}, m.Variables...)))}
}

var patchFile = lazy.Regexp(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)

// patchPaths gives every file that a patch in the apply_patch format touches.
func patchPaths(patch string) []string {
	var paths []string
	for _, m := range patchFile().FindAllStringSubmatch(patch, -1) {
		paths = append(paths, strings.TrimSpace(m[1]))
	}
	return paths
}
