package program

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
)

// opencodeEvent is one of OpenCode's events, with what the plugin adds to it.
type opencodeEvent struct {
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
	Input      struct {
		Session string `json:"sessionID"`
	} `json:"input"`
	Parts parts `json:"parts"`

	Timestamp  string `json:"timestamp"`
	Transcript string `json:"transcript"`
	Cleared    bool   `json:"cleared"`
	Reply      string `json:"reply"`
	Tokens     *int   `json:"tokens"`
	Dir        string `json:"workdir"`
}

type opencodeProperties struct {
	Session    string          `json:"sessionID"`
	Permission string          `json:"permission"`
	Patterns   []string        `json:"patterns"`
	Metadata   json.RawMessage `json:"metadata"`
	Status     struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"status"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
		} `json:"data"`
	} `json:"error"`
}

func (p opencode) Hook(_ string, payload []byte) (Event, error) {
	call, err := payloadOf[opencodeEvent](p, payload)
	return call.event(), err
}

func (c opencodeEvent) event() Event {
	props, _ := decode[opencodeProperties](c.Properties)
	var e Event
	switch c.Type {
	case "session.created":
		e = Event{Kind: Ready, Cleared: c.Cleared}
	case "chat.message":
		e = Event{Kind: Prompt, Text: c.Parts.text()}
	case "tool.execute.after", "permission.replied", "question.replied":
		e = Event{Kind: Working}
	case "session.status":
		if props.Status.Type != "retry" {
			return Event{}
		}
		e = Event{Kind: Working}
	case "permission.asked":
		e = Event{Kind: Permission, Request: props.request(c.Dir)}
	case "question.asked":
		e = question(c.Properties)
	case "session.compacted":
		e = Event{Kind: Compacted}
	case "session.idle":
		e = Event{Kind: Reply, Text: c.Reply}
	case "session.error":
		at := time.Now()
		if c.Timestamp != "" {
			at = written(c.Timestamp)
		}
		if e = failure(cmp.Or(props.Error.Data.Message, props.Error.Name), at); props.Error.Name == "MessageAbortedError" {
			e = Event{Kind: Interrupted}
		}
	default:
		return Event{}
	}
	e.Session, e.Transcript = cmp.Or(props.Session, c.Input.Session), c.Transcript
	return e
}

func (p opencodeProperties) request(dir string) *approve.Request {
	meta, _ := decode[struct {
		Command string `json:"command"`
		File    string `json:"filepath"`
		Files   []struct {
			Path string `json:"filePath"`
			To   string `json:"movePath"`
		} `json:"files"`
	}](p.Metadata)
	switch {
	// A command that reaches outside the project is asked about twice.
	case p.Permission == "bash", p.Permission == "external_directory" && meta.Command != "":
		return request(approve.Command, p.Permission, p.Metadata, dir)
	case p.Permission == "edit":
		paths := []string{meta.File}
		if len(meta.Files) > 0 {
			paths = nil // a patch: filepath is a list for people to read
		}
		for _, file := range meta.Files {
			paths = append(paths, file.Path, file.To)
		}
		return request(approve.Edit, p.Permission, p.Metadata, "", paths...)
	}
	r := request(approve.Tool, p.Permission, p.Metadata, "")
	if r.Command == "" || r.Command == "{}" {
		r.Command = strings.Join(p.Patterns, " ")
	}
	return r
}

// Recall reads the plugin's own record of the events that it reported.
func (opencode) Recall(c Conversation) (Memory, error) {
	return recall(Memory{Session: c.Session, Transcript: c.Transcript}, func(t *transcript, m *Memory) {
		for _, r := range forward[opencodeEvent](t, c.Offset) {
			if e := r.event(); e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		for r := range backward[opencodeEvent](t, t.size) {
			if m.Tokens = r.Tokens; m.Tokens != nil || r.Type == "session.compacted" {
				break
			}
		}
	})
}
