package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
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
			for _, text := range m.Content.texts() {
				if _, prompt, dated := strings.Cut(text, "</current_datetime>\n\n"); dated { // by Copilot
					text = prompt
				}
				call.Prompts = append(call.Prompts, text)
			}
		case "tool":
			call.AfterTool, call.Result = true, encode(m.Content.texts())
		}
	}
	if r.program == Copilot && strings.HasPrefix(call.Prompt(), "Please create a detailed summary") {
		return call, "What was said before."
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
		switch r.program {
		case Qwen:
			call("ask_user_question", question(object{"multiSelect": false}))
		case Copilot:
			field := object{"type": "string", "title": "Database", "enum": []string{"Postgres", "SQLite"}}
			call("ask_user", object{"message": Question, "requestedSchema": object{"properties": object{"database": field}}})
		default:
			call("question", question(object{}))
		}
	case mcp:
		if r.program == Copilot {
			call(s.server+"-"+s.text, json.RawMessage(s.content))
		} else {
			call(s.server+"_"+s.text, json.RawMessage(s.content))
		}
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
