package program

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// codex is OpenAI's Codex CLI.
type codex struct{}

func (codex) Name() string { return "codex" }

func (codex) pkg() string { return "@openai/codex" }

func (p codex) Traits() Traits {
	return Traits{Install: install(p), Interrupt: []string{esc}, Fresh: "/clear", Compact: "/compact"}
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
	cmd.Argv = slices.Concat(cmd.Argv, p.hooks(), l.model(), l.Args)
	return cmd, nil
}

// hooks gives the flags that add rkflow's hooks and trust them, and no others.
func (p codex) hooks() []string {
	command := jsonText(hookCommand(p))
	var flags, trusted []string
	for _, h := range []codexHook{
		{"SessionStart", "session_start", "", 600},
		{"UserPromptSubmit", "user_prompt_submit", "", 600},
		{"PreToolUse", "pre_tool_use", "request_user_input", 600},
		{"PermissionRequest", "permission_request", "", 600},
		{"PostToolUse", "post_tool_use", "", 600},
		{"PostCompact", "post_compact", "", 600},
		{"Stop", "stop", "", 600},
		{"Interrupt", "interrupt", "", 1},
		{"SessionEnd", "session_end", "", 1},
	} {
		var inTOML, inJSON string
		if h.matcher != "" {
			inTOML, inJSON = fmt.Sprintf("matcher=%q,", h.matcher), fmt.Sprintf(`,"matcher":%q`, h.matcher)
		}
		flags = append(flags, "-c", fmt.Sprintf(`hooks.%s=[{%shooks=[{type="command",command=%s}]}]`, h.event, inTOML, command))
		hash := sha256.Sum256(fmt.Appendf(nil,
			`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]%s}`, h.key, command, h.timeout, inJSON))
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, h.key, hash))
	}
	return append(flags, "-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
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
