// Package model is a scripted model API on loopback. It speaks the wire
// formats of the four agent programs, so that tests can run them offline.
package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Program is an agent program, by the name of its binary.
type Program string

// The programs.
const (
	Claude   Program = "claude"
	Codex    Program = "codex"
	Gemini   Program = "gemini"
	OpenCode Program = "opencode"
	Copilot  Program = "copilot"
	Qwen     Program = "qwen"
)

// Call is a request that belongs to the conversation. Those that a program
// makes for itself, such as for a title, get a stock answer and take no step.
type Call struct {
	Time      time.Time
	Prompts   []string // every text of the user's so far, among them the program's own preambles
	AfterTool bool     // the call carries a tool's result, not a new prompt
	Result    string   // that result, as JSON
	Body      string   // the whole request
}

// Prompt gives the latest of Prompts.
func (c Call) Prompt() string {
	if len(c.Prompts) == 0 {
		return ""
	}
	return c.Prompts[len(c.Prompts)-1]
}

// Server is the API.
type Server struct {
	URL string

	t     testing.TB
	mu    sync.Mutex
	steps map[Program][]Step
	calls map[Program][]Call
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{t: t, steps: map[Program][]Step{}, calls: map[Program][]Call{}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	server.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	server.Start()
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Script adds steps for a program, at any time. With none left, the reply is "Done.".
func (s *Server) Script(p Program, steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps[p] = append(s.steps[p], steps...)
}

// Drop removes the steps that a program has not taken.
func (s *Server) Drop(p Program) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.steps, p)
}

// Calls gives a program's calls so far, also one that is being held.
func (s *Server) Calls(p Program) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls[p])
}

// Prompts gives the latest prompt of each call that did not follow a tool. A retried call repeats its prompt.
func (s *Server) Prompts(p Program) []string {
	var prompts []string
	for _, c := range s.Calls(p) {
		if !c.AfterTool {
			prompts = append(prompts, c.Prompt())
		}
	}
	return prompts
}

// request is the body of a call in one wire format.
type request interface {
	// read gives the call, or else the stock answer to a call that the program makes for itself.
	read() (call Call, stock string)
	answer(w http.ResponseWriter, step Step)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var program Program
	var req request
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "count_tokens"), strings.HasSuffix(path, "countTokens"):
		whole(w, http.StatusOK, object{"input_tokens": 100, "totalTokens": 100})
		return
	case r.Method != http.MethodPost:
	case strings.HasSuffix(path, "/messages"):
		program, req = Claude, &messagesRequest{}
	case strings.HasSuffix(path, "/responses"):
		program, req = Codex, &responsesRequest{}
	case strings.HasSuffix(path, "/chat/completions"):
		name, _, _ := strings.Cut(path[1:], "/") // several programs speak this, each under its own name
		program, req = Program(name), &chatRequest{program: Program(name)}
	case strings.HasSuffix(path, "enerateContent"):
		program, req = Gemini, &generateRequest{stream: strings.Contains(path, ":stream")}
	}
	if req == nil {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body) // to its end, or a hang-up goes unnoticed
	if err != nil {
		return
	}
	if err := json.Unmarshal(body, req); err != nil {
		s.t.Errorf("model: reading a call of %s: %v", program, err)
		return
	}
	call, stock := req.read()
	call.Body = string(body)
	step := Say(stock)
	if stock == "" {
		step = s.take(program, call)
	}
	if !step.hold(r.Context()) {
		return
	}
	step.tokens = cmp.Or(step.tokens, 1200)
	for name, value := range step.headers {
		w.Header().Set(name, value)
	}
	if step.body != "" {
		whole(w, step.status, json.RawMessage(step.body))
	} else if step.verb == fail {
		refuse(w, step)
	} else {
		req.answer(w, step)
	}
}

func (s *Server) take(p Program, call Call) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.Time = time.Now()
	s.calls[p] = append(s.calls[p], call)
	i := slices.IndexFunc(s.steps[p], func(step Step) bool { return strings.Contains(call.Prompt(), step.when) })
	if i < 0 {
		return Say("Done.")
	}
	step := s.steps[p][i]
	s.steps[p] = slices.Delete(s.steps[p], i, i+1)
	return step
}

// hold reports whether the caller is still there when the step's silence ends.
func (s Step) hold(ctx context.Context) bool {
	select {
	case <-time.After(s.delay):
	case <-ctx.Done():
	}
	if s.release != nil {
		select {
		case <-s.release:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func refuse(w http.ResponseWriter, step Step) {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
	whole(w, step.status, object{"type": "error", "error": object{"type": cmp.Or(kinds[step.status], "api_error"), "message": step.text}})
}

func whole(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// stream sends server-sent events, each named after its type if it has one.
func stream(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func newID(prefix string) string { return prefix + rand.Text()[:16] }

// content is a message's parts. On the wire a lone text may be a bare string.
type content []part

type part struct {
	Type     string
	Text     string
	Content  json.RawMessage // a tool's result, from Claude
	Response json.RawMessage `json:"functionResponse"` // and from Gemini
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]part)(c))
}

func (c content) texts() []string {
	var texts []string
	for _, p := range c {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return texts
}
