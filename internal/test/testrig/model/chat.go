package model

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// chatRequest is a call of OpenAI's Chat Completions API.
type chatRequest struct {
	program  Program
	Tools    []struct{}
	Messages []struct {
		Role    string
		Content content
	}
}

func (r *chatRequest) read() (Call, string) {
	if len(r.Tools) == 0 {
		return Call{}, "Scripted"
	}
	var call Call
	for _, m := range r.Messages {
		switch m.Role {
		case "user":
			call.AfterTool, call.Result = false, ""
			call.Prompts = append(call.Prompts, m.Content.texts()...)
		case "tool":
			call.AfterTool, call.Result = true, encode(m.Content.texts())
		}
	}
	return call, ""
}

func (r *chatRequest) answer(w http.ResponseWriter, s Step) {
	delta, finish := object{"role": "assistant"}, "tool_calls"
	var calls []object
	call := func(name string, args any) {
		function := object{"name": name, "arguments": encode(args)}
		calls = append(calls, object{"index": len(calls), "id": newID("call_"), "type": "function", "function": function})
		delta["tool_calls"] = calls
	}
	tools := map[Program]struct{ shell, write, path, content string }{
		OpenCode: {"bash", "write", "filePath", "content"},
		Copilot:  {"bash", "create", "path", "file_text"},
		Qwen:     {"run_shell_command", "write_file", "file_path", "content"},
	}[r.program]
	switch s.verb {
	case run:
		for _, command := range append([]string{s.text}, s.more...) {
			call(tools.shell, object{"command": command, "description": "Run a command"})
		}
	case tool:
		call(s.text, json.RawMessage(s.content))
	case write:
		call(tools.write, object{tools.path: s.text, tools.content: s.content})
	case choose:
		if r.program == Qwen {
			call("ask_user_question", question(object{"multiSelect": false}))
			break
		}
		call("question", question(object{}))
	case mcp:
		call(s.server+"_"+s.text, json.RawMessage(s.content))
	default:
		delta["content"], finish = s.text, "stop"
	}
	id := newID("chat_")
	chunk := func(choice object) object {
		return object{"id": id, "object": "chat.completion.chunk", "model": "scripted", "choices": []object{choice}}
	}
	last := chunk(object{"index": 0, "delta": object{}, "finish_reason": finish})
	last["usage"] = object{"prompt_tokens": s.tokens, "completion_tokens": 20, "total_tokens": s.tokens + 20}
	stream(w, chunk(object{"index": 0, "delta": delta}), last)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
