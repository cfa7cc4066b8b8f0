package model

import (
	"encoding/json"
	"net/http"
)

// generateRequest is a call of Google's generateContent API.
type generateRequest struct {
	Contents []struct {
		Role  string
		Parts content
	}

	stream bool
}

func (r *generateRequest) read() (Call, string) {
	if !r.stream { // which model to use, or who speaks next
		return Call{}, `{"next_speaker": "user", "reasoning": "Scripted", "complexity_score": 1}`
	}
	var call Call
	for _, c := range r.Contents {
		if c.Role == "user" && len(c.Parts) > 0 {
			result := c.Parts[len(c.Parts)-1].Response
			call.AfterTool, call.Result = result != nil, string(result)
			call.Prompts = append(call.Prompts, c.Parts.texts()...)
		}
	}
	return call, ""
}

func (r *generateRequest) answer(w http.ResponseWriter, s Step) {
	call := func(name string, args any) object { return object{"functionCall": object{"name": name, "args": args}} }
	part := object{"text": s.text}
	switch s.verb {
	case run:
		part = call("run_shell_command", object{"command": s.text, "description": "Run a command"})
	case write:
		part = call("write_file", object{"file_path": s.text, "content": s.content})
	case choose:
		part = call("ask_user", question(object{"type": "choice"}))
	case tool:
		part = call(s.text, json.RawMessage(s.content))
	case mcp:
		part = call("mcp_"+s.server+"_"+s.text, json.RawMessage(s.content))
	}
	body := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": s.tokens, "candidatesTokenCount": 20, "totalTokenCount": s.tokens + 20},
	}
	if r.stream {
		stream(w, body)
	} else {
		whole(w, http.StatusOK, body)
	}
}
