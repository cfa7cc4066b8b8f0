package program

import (
	"encoding/json"
	"fmt"

	"github.com/rkflow/rkflow/mux/approve"
)

// hookCommand is the shell command that a program's hooks run.
func hookCommand(p Program) string { return `"$RKFLOW_BIN" hook ` + p.Name() }

// hookCall holds the fields that Claude Code, Codex and Gemini CLI share.
type hookCall struct {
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

func payloadOf[C any](p Program, payload []byte) (call C, err error) {
	if err := json.Unmarshal(payload, &call); err != nil {
		return call, fmt.Errorf("rkflow hook %s expects the hook's JSON on standard input: %w", p.Name(), err)
	}
	return call, nil
}

// common reads the events that mean the same in each of them.
func (c hookCall) common() Event {
	switch c.Event {
	case "SessionStart":
		if c.Source == "compact" {
			return Event{Kind: Compacted}
		}
		return Event{Kind: Ready, Cleared: c.Source == "clear"}
	case "SessionEnd":
		if c.Reason != "clear" && c.Reason != "resume" {
			return Event{Kind: Exited}
		}
	case "UserPromptSubmit":
		return Event{Kind: Prompt, Text: c.Prompt}
	case "PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PreCompact":
		return Event{Kind: Working}
	case "Stop":
		return Event{Kind: Reply, Text: c.Reply}
	}
	return Event{}
}

// stamp names an event's conversation. A subagent asks for itself, but neither
// starts nor ends the turn.
func (c hookCall) stamp(e Event) Event {
	if e.Kind == "" {
		return e
	}
	if c.Subagent == "" {
		e.Transcript = c.Transcript
	} else if e.Kind != Permission && e.Kind != Question {
		e = Event{Kind: Working}
	}
	e.Session = c.Session
	return e
}

// question reads the input of a tool that asks the person. A dialog shows one
// question at a time, so the event has the first.
func question(input []byte) Event {
	e := Event{Kind: Question}
	if in, _ := decode[toolInput](input); len(in.Questions) > 0 {
		e.Text = in.Questions[0].Question
		for _, option := range in.Questions[0].Options {
			e.Options = append(e.Options, option.Label)
		}
	}
	return e
}

// decision is what Claude Code's and Codex's PermissionRequest hooks print.
func decision(v approve.Verdict) []byte {
	const form = `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":%s}}}` + "\n"
	switch v.Decision {
	case approve.Allow:
		return fmt.Appendf(nil, form, `"allow"`)
	case approve.Deny:
		return fmt.Appendf(nil, form, `"deny","message":`+refusal(v))
	}
	return nil
}

// refusal is what an agent is told of a denial, as a JSON string.
func refusal(v approve.Verdict) string {
	return jsonText("The flow's approval policy denies this: " + v.Reason)
}
