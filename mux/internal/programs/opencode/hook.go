package opencode

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// pluginEvent is one of OpenCode's events, with what the plugin adds to it.
type pluginEvent struct {
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
	Input      struct {
		Session string `json:"sessionID"`
	} `json:"input"`
	Parts transcript.Parts `json:"parts"`

	Timestamp  string `json:"timestamp"`
	Transcript string `json:"transcript"`
	Cleared    bool   `json:"cleared"`
	Reply      string `json:"reply"`
	Denial     string `json:"denial"`
	Tokens     *int   `json:"tokens"`
	Dir        string `json:"workdir"`
}

type properties struct {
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
			Message   string `json:"message"`
			Status    int    `json:"statusCode"`
			Retryable bool   `json:"isRetryable"`
			Until     int64  `json:"until"` // from the plugin, in Unix milliseconds: OpenCode meant to wait so long
		} `json:"data"`
	} `json:"error"`
}

func (p Program) Hook(_ string, payload []byte) (programs.Event, error) {
	call, err := hooks.Payload[pluginEvent](p, payload)
	return call.event(), err
}

func (c pluginEvent) event() programs.Event {
	props, _ := transcript.Decode[properties](c.Properties)
	var e programs.Event
	switch c.Type {
	case "session.created":
		e = programs.Event{Kind: programs.Ready, Cleared: c.Cleared}
	case "chat.message":
		e = programs.Event{Kind: programs.Prompt, Text: c.Parts.Text()}
	case "tool.execute.after", "permission.replied", "question.replied":
		e = programs.Event{Kind: programs.Working}
	case "session.status":
		if props.Status.Type != "retry" {
			return programs.Event{}
		}
		e = programs.Event{Kind: programs.Working}
	case "permission.asked":
		e = programs.Event{Kind: programs.Permission, Request: props.request(c.Dir)}
	case "question.asked":
		e = hooks.Question(c.Properties)
	case "session.compacted":
		e = programs.Event{Kind: programs.Compacted}
	case "session.idle":
		e = programs.Event{Kind: programs.Reply, Text: c.Reply}
	case "session.error":
		at := time.Now()
		if c.Timestamp != "" {
			at = transcript.Written(c.Timestamp)
		}
		if e = props.errorFields().Read(cmp.Or(props.Error.Data.Message, props.Error.Name), at); props.Error.Name == "MessageAbortedError" {
			e = programs.Event{Kind: programs.Interrupted, Denial: c.Denial}
		}
	default:
		return programs.Event{}
	}
	e.Session, e.Transcript = cmp.Or(props.Session, c.Input.Session), c.Transcript
	return e
}

func (p properties) errorFields() failure.Fields {
	f := failure.Fields{Status: p.Error.Data.Status}
	switch data := p.Error.Data; {
	case data.Until > 0:
		f.Limit, f.Until = true, time.UnixMilli(data.Until)
	case p.Error.Name == "ProviderAuthError":
		f.Cause = programs.Login
	case data.Retryable:
		f.Cause = programs.Passing
	}
	return f
}

func (p properties) request(dir string) *approve.Request {
	meta, _ := transcript.Decode[struct {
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
		return hooks.Request(approve.Command, p.Permission, p.Metadata, dir)
	case p.Permission == "edit":
		paths := []string{meta.File}
		if len(meta.Files) > 0 {
			paths = nil // a patch: filepath is a list for people to read
		}
		for _, file := range meta.Files {
			paths = append(paths, file.Path, file.To)
		}
		return hooks.Request(approve.Edit, p.Permission, p.Metadata, "", paths...)
	}
	r := hooks.Request(approve.Tool, p.Permission, p.Metadata, "")
	if r.Command == "" || r.Command == "{}" {
		r.Command = strings.Join(p.Patterns, " ")
	}
	return r
}

// Recall reads the plugin's own record of the events that it reported.
func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	return transcript.Read(programs.Memory{Session: c.Session, Transcript: c.Transcript}, func(t *transcript.File, m *programs.Memory) {
		for _, r := range transcript.Forward[pluginEvent](t, c.Offset) {
			if e := r.event(); e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		for r := range transcript.Backward[pluginEvent](t, t.Size) {
			if m.Tokens = r.Tokens; m.Tokens != nil || r.Type == "session.compacted" {
				break
			}
		}
	})
}
