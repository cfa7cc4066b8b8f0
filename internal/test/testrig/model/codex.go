package model

import (
	"encoding/json"
	"net/http"
	"strings"
)

// responsesRequest is a call of OpenAI's Responses API.
type responsesRequest struct {
	Text  struct{ Format json.RawMessage }
	Input []struct {
		Role    string
		Content content
		Output  json.RawMessage
	}
}

func (r *responsesRequest) read() (Call, string) {
	if len(r.Text.Format) > 0 && string(r.Text.Format) != "null" {
		return Call{}, `{"title": "Scripted"}`
	}
	var call Call
	for _, item := range r.Input {
		if item.Role == "user" || item.Output != nil {
			call.AfterTool, call.Result = item.Output != nil, string(item.Output)
			call.Prompts = append(call.Prompts, item.Content.texts()...)
		}
	}
	return call, ""
}

func (r *responsesRequest) answer(w http.ResponseWriter, s Step) {
	item := object{"type": "function_call", "call_id": newID("call_")}
	switch s.verb {
	case run: // asking to leave the sandbox is what brings up a permission request
		item["name"] = "exec_command"
		item["arguments"] = encode(object{"cmd": s.text, "sandbox_permissions": "require_escalated", "justification": "The script says so."})
	case write:
		added := "+" + strings.ReplaceAll(strings.TrimSuffix(s.content, "\n"), "\n", "\n+")
		item["type"], item["name"] = "custom_tool_call", "apply_patch"
		item["input"] = "*** Begin Patch\n*** Add File: " + s.text + "\n" + added + "\n*** End Patch\n"
	case choose:
		item["name"], item["arguments"] = "request_user_input", encode(question(object{"id": "database"}))
	case tool: // a command inside the sandbox, or a tool for subagents
		item["namespace"], item["name"], item["arguments"] = "multi_agent_v1", s.text, s.content
		if s.text == "exec_command" {
			delete(item, "namespace")
		}
	case mcp:
		item["namespace"], item["name"], item["arguments"] = "mcp__"+s.server, s.text, s.content
	default:
		item = object{"type": "message", "role": "assistant", "id": newID("msg_"), "content": []object{{"type": "output_text", "text": s.text}}}
	}
	id, usage := newID("resp_"), object{"input_tokens": s.tokens, "output_tokens": 20, "total_tokens": s.tokens + 20}
	stream(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}
