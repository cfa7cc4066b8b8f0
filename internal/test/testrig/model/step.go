package model

import (
	"encoding/json"
	"strconv"
	"time"
)

type verb int

const (
	say verb = iota
	run
	write
	choose
	mcp
	tool
	think
	fail
)

// Step is the model's answer to one call. A turn that uses a tool takes two or
// more: the tool's call, then a reply to its result.
type Step struct {
	verb    verb
	text    string // the reply, command, path, tool, thought or error message
	content string // of a file, or a tool's arguments
	server  string
	status  int
	tokens  int
	delay   time.Duration
	release <-chan struct{}
	when    string
	body    string   // of an error
	more    []string // further commands in the same message
	headers map[string]string
}

// Say replies with text.
func Say(text string) Step { return Step{text: text} }

// Run calls the program's shell tool.
func Run(command string) Step { return Step{verb: run, text: command} }

// RunAll calls OpenCode's shell tool several times in one message.
func RunAll(first string, more ...string) Step { return Step{verb: run, text: first, more: more} }

// Write calls the program's tool that creates a file.
func Write(path, content string) Step { return Step{verb: write, text: path, content: content} }

// Choose calls the program's question tool with Question, and the options Postgres and
// SQLite. Codex has that tool only in its Plan mode.
func Choose() Step { return Step{verb: choose} }

// Question is what Choose asks.
const Question = "Which database should we use?"

// MCP calls a tool of an MCP server, as the program's settings name it, with a JSON object of arguments.
func MCP(server, tool, arguments string) Step {
	return Step{verb: mcp, server: server, text: tool, content: arguments}
}

// Tool calls one of the program's own tools, with a JSON object of arguments.
func Tool(name, arguments string) Step { return Step{verb: tool, text: name, content: arguments} }

// Think ends Claude Code's message with a thought, and no text.
func Think(thought string) Step { return Step{verb: think, text: thought} }

// Error answers with an HTTP error. A program that retries takes the next step.
func Error(status int) Step { return ErrorText(status, "scripted "+strconv.Itoa(status)) }

// ErrorText is Error with a message of its own.
func ErrorText(status int, message string) Step {
	return Step{verb: fail, status: status, text: message}
}

// ErrorBody is Error with a whole body of JSON.
func ErrorBody(status int, body string) Step { return Step{verb: fail, status: status, body: body} }

// Headers adds headers to the response.
func (s Step) Headers(headers map[string]string) Step { s.headers = headers; return s }

// Tokens sets the size of the context that the step reports.
func (s Step) Tokens(n int) Step { s.tokens = n; return s }

// After keeps the model silent for a time first.
func (s Step) After(delay time.Duration) Step { s.delay = delay; return s }

// Until keeps the model silent until the channel is closed.
func (s Step) Until(release <-chan struct{}) Step { s.release = release; return s }

// When keeps the step for a call whose latest prompt holds this text. It tells
// apart two agents that run the same program.
func (s Step) When(text string) Step { s.when = text; return s }

// object is a JSON object on its way out. Each is a literal in a wire format's file.
type object = map[string]any

// question gives the input of a question tool, with the fields that one program adds.
func question(extra object) object {
	extra["question"], extra["header"] = Question, "Database"
	extra["options"] = []object{{"label": "Postgres", "description": "A server"}, {"label": "SQLite", "description": "A file"}}
	return object{"questions": []object{extra}}
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // only the arguments of an MCP or Tool step can be at fault
	}
	return string(data)
}
