package model

import (
	"encoding/json"
	"net/http"
	"strings"
)

// messagesRequest is a call of Anthropic's Messages API.
type messagesRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{}
	Messages []struct {
		Role    string
		Content content
	}
}

func (r *messagesRequest) read() (Call, string) {
	var call Call
	var recent string // all since the model last spoke
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			recent, call.AfterTool, call.Result = "", false, ""
			continue
		}
		for _, p := range m.Content {
			recent += p.Text
			if p.Type == "tool_result" {
				call.AfterTool, call.Result = true, string(p.Content)
			} else if m.Role == "user" && p.Text != "" && !strings.HasPrefix(strings.TrimSpace(p.Text), "<system-reminder>") {
				call.AfterTool = false // a prompt after a declined tool
				call.Prompts = append(call.Prompts, p.Text)
			}
		}
	}
	switch {
	case strings.Contains(recent, "detailed summary of the conversation"):
		return call, "<summary>What was said before.</summary>"
	case strings.Contains(strings.ToLower(recent), "stopping condition"):
		return call, `{"ok": true, "reason": "The goal is reached."}`
	case len(r.Tools) == 0:
		return call, `{"title": "Scripted"}`
	}
	return call, ""
}

func (r *messagesRequest) answer(w http.ResponseWriter, s Step) {
	var name string
	var input any
	switch s.verb {
	case run:
		name, input = "Bash", object{"command": s.text, "description": "Run a command"}
	case write:
		name, input = "Write", object{"file_path": s.text, "content": s.content}
	case choose:
		name, input = "AskUserQuestion", question(object{"multiSelect": false})
	case mcp:
		name, input = "mcp__"+s.server+"__"+s.text, json.RawMessage(s.content)
	case tool:
		name, input = s.text, json.RawMessage(s.content)
	}
	stop, block, delta := "end_turn", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": s.text}
	if name != "" {
		stop, block = "tool_use", object{"type": "tool_use", "id": newID("toolu_"), "name": name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(input)}
	} else if s.verb == think {
		block, delta = object{"type": "thinking", "thinking": "", "signature": "c2ln"}, object{"type": "thinking_delta", "thinking": s.text}
	}
	usage := object{"input_tokens": s.tokens, "output_tokens": 20}
	message := object{"id": newID("msg_"), "type": "message", "role": "assistant", "model": r.Model, "content": []object{}, "usage": usage}
	if !r.Stream {
		if name == "" {
			block["text"] = s.text
		} else {
			block["input"] = input
		}
		message["content"], message["stop_reason"] = []object{block}, stop
		whole(w, http.StatusOK, message)
		return
	}
	stream(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		object{"type": "message_stop"})
}
