package scripted

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// line is one record of a transcript.
type line struct {
	Parent     string      `json:"parentUuid,omitempty"`
	Sidechain  bool        `json:"isSidechain"`
	PromptID   string      `json:"promptId,omitempty"`
	Type       string      `json:"type"`
	Subtype    string      `json:"subtype,omitempty"`
	Message    *message    `json:"message,omitempty"`
	Origin     *origin     `json:"origin,omitempty"`
	Error      string      `json:"error,omitempty"`
	IsAPIError bool        `json:"isApiErrorMessage,omitempty"`
	Compaction *compaction `json:"compactMetadata,omitempty"`
	Goal       *goal       `json:"attachment,omitempty"`
	Agents     int         `json:"pendingBackgroundAgentCount,omitempty"`
	UUID       string      `json:"uuid"`
	Timestamp  time.Time   `json:"timestamp"`
	Dir        string      `json:"cwd"`
	Session    string      `json:"sessionId"`
}

type origin struct {
	Kind string `json:"kind"`
}

type message struct {
	ID         string `json:"id,omitempty"`
	Role       string `json:"role"`
	Model      string `json:"model,omitempty"`
	Content    any    `json:"content"` // a prompt's text, or []block
	StopReason string `json:"stop_reason,omitempty"`
	Usage      *usage `json:"usage,omitempty"`
}

type block struct {
	Type      string     `json:"type"`
	Text      string     `json:"text,omitempty"`
	ID        string     `json:"id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Input     *toolInput `json:"input,omitempty"`
	ToolUseID string     `json:"tool_use_id,omitempty"`
	Content   string     `json:"content,omitempty"`
	IsError   bool       `json:"is_error,omitempty"`
}

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

type compaction struct {
	Trigger    string `json:"trigger"`
	PreTokens  int    `json:"preTokens"`
	PostTokens int    `json:"postTokens"`
}

func (c *claude) transcript(session string) string {
	project := regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(c.dir, "-")
	return filepath.Join(c.home, "projects", project, session+".jsonl")
}

func (c *claude) context() int { return cmp.Or(c.tokens, 1220) }

// say records what the model said, and hear what it was told.
func (c *claude) say(stopReason string, b block) {
	c.record(line{Type: "assistant", Message: &message{
		ID: "msg_" + newID()[:8], Role: "assistant", Model: "scripted", Content: []block{b},
		StopReason: stopReason, Usage: &usage{Input: c.context()},
	}})
}

func (c *claude) hear(b block) {
	c.record(line{Type: "user", Message: &message{Role: "user", Content: []block{b}}})
}

func (c *claude) record(l line) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.Parent, l.UUID, l.Timestamp, l.Dir, l.Session = c.parent, newID(), time.Now().UTC(), c.dir, c.session
	if l.Type == "user" {
		l.PromptID = c.promptID
	}
	c.parent = l.UUID
	path := c.transcript(c.session)
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(appendJSON(path, l))
}

func readPrompts(transcript string) ([]string, error) {
	data, err := os.ReadFile(transcript)
	var prompts []string
	for text := range bytes.Lines(data) {
		var l line
		if json.Unmarshal(text, &l) != nil || l.Message == nil {
			continue
		}
		if prompt, ok := l.Message.Content.(string); ok {
			prompts = append(prompts, prompt)
		}
	}
	return prompts, err
}

func (c *claude) sessionFile() string {
	return filepath.Join(c.home, "sessions", fmt.Sprintf("%d.json", os.Getpid()))
}

// status rewrites the session file.
func (c *claude) status(status, waitingFor string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data, err := json.Marshal(struct {
		PID        int    `json:"pid"`
		Session    string `json:"sessionId"`
		Dir        string `json:"cwd"`
		Started    int64  `json:"startedAt"`
		Kind       string `json:"kind"`
		Status     string `json:"status"`
		WaitingFor string `json:"waitingFor,omitempty"`
		Updated    int64  `json:"updatedAt"`
		Changed    int64  `json:"statusUpdatedAt"`
		Prompted   int64  `json:"promptedAt,omitempty"`
	}{os.Getpid(), c.session, c.dir, c.started, "interactive", status, waitingFor, nowMS(), nowMS(), c.prompted})
	must(err)
	path := c.sessionFile()
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(os.WriteFile(path+".tmp", data, 0o600))
	must(os.Rename(path+".tmp", path))
}

func nowMS() int64 { return time.Now().UnixMilli() }

// newID gives a random id in the form of a UUID.
func newID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
