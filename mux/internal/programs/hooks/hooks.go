// Package hooks reads the hook payloads, and writes the answers, that several programs have in common.
package hooks

import (
	"encoding/json"
	"fmt"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// Command is the shell command that a program's hooks run.
func Command(p programs.Program) string { return `"$RKFLOW_BIN" hook ` + p.Name() }

// Call holds the fields that Claude Code, Codex and Gemini CLI share.
type Call struct {
	Event      string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Dir        string          `json:"cwd"`
	Subagent   string          `json:"agent_id"`
	Source     string          `json:"source"`
	Reason     string          `json:"reason"`
	Prompt     string          `json:"prompt"`
	Reply      string          `json:"last_assistant_message"`
	Tool       string          `json:"tool_name"`
	Input      json.RawMessage `json:"tool_input"`
}

// Payload decodes a hook's standard input.
func Payload[C any](p programs.Program, payload []byte) (call C, err error) {
	if err := json.Unmarshal(payload, &call); err != nil {
		return call, fmt.Errorf("rkflow hook %s expects the hook's JSON on standard input: %w", p.Name(), err)
	}
	return call, nil
}

// Common reads the events that mean the same in each of them.
func (c Call) Common() programs.Event {
	switch c.Event {
	case "SessionStart":
		if c.Source == "compact" {
			return programs.Event{Kind: programs.Compacted}
		}
		return programs.Event{Kind: programs.Ready, Cleared: c.Source == "clear"}
	case "SessionEnd":
		if c.Reason != "clear" && c.Reason != "resume" {
			return programs.Event{Kind: programs.Exited}
		}
	case "UserPromptSubmit":
		return programs.Event{Kind: programs.Prompt, Text: c.Prompt}
	case "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PreCompact":
		return programs.Event{Kind: programs.Working}
	case "Stop":
		return programs.Event{Kind: programs.Reply, Text: c.Reply}
	}
	return programs.Event{}
}

// Stamp names an event's conversation. A subagent asks for itself, but neither
// starts nor ends the turn.
func (c Call) Stamp(e programs.Event) programs.Event {
	if e.Kind == "" {
		return e
	}
	if c.Subagent == "" {
		e.Transcript = c.Transcript
	} else if e.Kind != programs.Permission && e.Kind != programs.Question {
		e = programs.Event{Kind: programs.Working}
	}
	e.Session = c.Session
	return e
}

// Question reads the input of a tool that asks the person. A dialog shows one
// question at a time, so the event has the first.
func Question(input []byte) programs.Event {
	e := programs.Event{Kind: programs.Question}
	if in, _ := transcript.Decode[ToolInput](input); len(in.Questions) > 0 {
		e.Text = in.Questions[0].Question
		for _, option := range in.Questions[0].Options {
			e.Options = append(e.Options, option.Label)
		}
	}
	return e
}

// Decision is what Claude Code's and Codex's PermissionRequest hooks print.
func Decision(v approve.Verdict) []byte {
	const form = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":%s}}}` + "\n"
	switch v.Decision {
	case approve.Allow:
		return fmt.Appendf(nil, form, `"allow"`)
	case approve.Deny:
		return fmt.Appendf(nil, form, `"deny","message":`+Refusal(v))
	}
	return nil
}

// Refusal is what an agent is told of a denial, as a JSON string.
func Refusal(v approve.Verdict) string {
	return launch.JSON("The flow's approval policy denies this: " + v.Reason)
}

// Setup gives the Setup of a program that keeps its hooks in a JSON file.
func Setup(p programs.Program, rkflow, file string, events ...string) programs.Setup {
	s := programs.Setup{HookFile: file, Mark: " hook " + p.Name() + " --" + programs.FromSettings}
	s.Command = sh.Quote(rkflow) + s.Mark
	for _, event := range events {
		s.Hooks = append(s.Hooks, programs.SetupHook{Event: event})
	}
	return s
}
