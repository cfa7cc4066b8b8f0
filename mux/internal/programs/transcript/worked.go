package transcript

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// ToolUse is a part of a record that may be a tool call.
type ToolUse struct {
	Type      string          `json:"type"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Arguments json.RawMessage `json:"arguments"`
}

func (u ToolUse) isWork() bool {
	call := u.Name + string(u.Input) + string(u.Arguments)
	return slices.Contains([]string{"tool_use", "function_call", "custom_tool_call"}, u.Type) &&
		!strings.Contains(call, "rkflow_send") && !strings.Contains(call, "rkflow msg ")
}

// Worked reports whether a transcript has, from an offset on, a tool call that is
// not for messaging another agent. uses gives the parts of a record to look at.
func Worked[R any](path string, offset int64, uses func(R) []ToolUse) (worked bool) {
	_, _ = Read(programs.Memory{Transcript: path}, func(t *File, _ *programs.Memory) { // what cannot be read shows no work
		for _, r := range Forward[R](t, offset) {
			if worked = slices.ContainsFunc(uses(r), ToolUse.isWork); worked {
				return
			}
		}
	})
	return worked
}
