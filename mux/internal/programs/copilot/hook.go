package copilot

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// hookFile gives the hooks that run a command.
// sessionEnd is left out, as it does not tell /clear from an exit.
func hookFile(command string) string {
	var entries []string
	for _, event := range []string{"sessionStart", "userPromptSubmitted", "preToolUse", "permissionRequest", "postToolUse", "postToolUseFailure", "agentStop"} {
		entries = append(entries, fmt.Sprintf(`  %q: [{"type": "command", "bash": %s}]`, event, launch.JSON(command)))
	}
	return "{\"version\": 1, \"hooks\": {\n" + strings.Join(entries, ",\n") + "\n}}\n"
}

// call is a hook's payload. Only a request names its event; the others are known by their fields.
type call struct {
	Hook       string          `json:"hookName"`
	Source     string          `json:"source"` // of a start
	StopReason string          `json:"stopReason"`
	Result     json.RawMessage `json:"toolResult"`
	Error      json.RawMessage `json:"error"`
	Session    string          `json:"sessionId"`
	Transcript string          `json:"transcriptPath"`
	Dir        string          `json:"cwd"`
	Parent     string          `json:"parentAgentId"` // set in a subagent
	Prompt     *string         `json:"prompt"`
	Tool       string          `json:"toolName"`
	Input      json.RawMessage `json:"toolInput"` // of a request
	Args       json.RawMessage `json:"toolArgs"`
}

func (p Program) Hook(_ string, payload []byte) (programs.Event, error) {
	c, err := hooks.Payload[call](p, payload)
	if err != nil {
		return programs.Event{}, err
	}
	e := programs.Event{Kind: programs.Working}
	switch {
	case c.Hook == "permissionRequest":
		e = programs.Event{Kind: programs.Permission, Request: c.request()}
	case c.Tool == "ask_user" && c.Result == nil && c.Error == nil:
		form, _ := transcript.Decode[struct{ Message string }](c.Args)
		e = programs.Event{Kind: programs.Question, Text: form.Message}
	case c.Parent != "", c.Tool != "":
	case c.Source != "" && c.Prompt == nil:
		e.Kind = programs.Ready
	case c.Prompt != nil && strings.HasPrefix(*c.Prompt, "<system_notification>"):
		e.Woken = true
	case c.Prompt != nil:
		e = programs.Event{Kind: programs.Prompt, Text: *c.Prompt}
	case c.StopReason != "":
		e = awaitReply(c.Transcript)
	default:
		return programs.Event{}, nil
	}
	if c.Parent == "" { // a subagent has an id of its own, which would pass for another conversation
		e.Session, e.Transcript = c.Session, c.Transcript
	}
	return e, nil
}

func (c call) request() *approve.Request {
	kind := approve.Tool
	switch c.Tool {
	case "bash", "powershell":
		kind = approve.Command
	case "edit":
		kind = approve.Edit
	}
	return hooks.Request(kind, c.Tool, c.Input, c.Dir)
}

// awaitReply reads the reply, which the hook does not carry, from a transcript that may lag behind.
// If it is not there in time, the turn ends when the transcript is next read.
func awaitReply(path string) programs.Event {
	for range 50 {
		if e, ok := lastReply(path); ok {
			return e
		}
		time.Sleep(20 * time.Millisecond)
	}
	return programs.Event{Kind: programs.Working}
}

func (Program) Respond(v approve.Verdict) []byte {
	switch v.Decision {
	case approve.Allow:
		return []byte(`{"behavior":"allow"}` + "\n")
	case approve.Deny:
		return []byte(`{"behavior":"deny","message":` + hooks.Refusal(v) + "}\n")
	}
	return nil
}
