package program

import (
	"encoding/json"
	"slices"
	"strings"
)

// toolRecord is a record of Claude Code's or Codex's, as far as it holds tool calls.
type toolRecord struct {
	Message struct {
		Content []toolUse `json:"content"`
	} `json:"message"`
	Payload toolUse `json:"payload"`
}

type toolUse struct {
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Arguments json.RawMessage `json:"arguments"`
}

func (u toolUse) isWork() bool {
	call := u.Name + string(u.Input) + string(u.Arguments)
	return slices.Contains([]string{"tool_use", "function_call", "custom_tool_call"}, u.Type) &&
		!strings.Contains(call, "rkflow_send") && !strings.Contains(call, "rkflow msg ")
}

// Worked reports whether a transcript of Claude Code's or Codex's has, from an
// offset on, a tool call that is not for messaging another agent.
func Worked(path string, offset int64) (worked bool) {
	_, _ = recall(Memory{Transcript: path}, func(t *transcript, _ *Memory) { // what cannot be read shows no work
		for _, r := range forward[toolRecord](t, offset) {
			if worked = r.Payload.isWork() || slices.ContainsFunc(r.Message.Content, toolUse.isWork); worked {
				return
			}
		}
	})
	return worked
}
