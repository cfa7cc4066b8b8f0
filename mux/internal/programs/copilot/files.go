package copilot

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

func configDir(getenv func(string) string) string {
	return launch.Home(getenv, "COPILOT_HOME", ".copilot")
}

// findTranscript goes by the conversation's id, or else by the lock that one of the processes has on its folder.
func findTranscript(c programs.Conversation) string {
	root := filepath.Join(configDir(c.Getenv), "session-state")
	var dirs []string
	if transcript.SessionID().MatchString(c.Session) {
		dirs = append(dirs, filepath.Join(root, c.Session))
	} else {
		for _, pid := range c.PIDs {
			if lock := transcript.Newest(root, "*/inuse."+strconv.Itoa(pid)+".lock"); lock != "" {
				dirs = append(dirs, filepath.Dir(lock))
			}
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, "events.jsonl")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

type tokens struct {
	Model      string `json:"model"`
	Input      int    `json:"inputTokens"` // with those of the cache
	Output     int    `json:"outputTokens"`
	CacheRead  int    `json:"cacheReadTokens"`
	CacheWrite int    `json:"cacheWriteTokens"`
}

type record struct {
	Type      string `json:"type"`
	ID        string `json:"id"`
	Subagent  string `json:"agentId"`
	Timestamp string `json:"timestamp"`
	Data      struct {
		Content   string     `json:"content"`
		Tools     []struct{} `json:"toolRequests"`
		Hook      string     `json:"hookType"`
		Message   string     `json:"message"`
		ErrorType string     `json:"errorType"`
		Status    int        `json:"statusCode"`
		Success   bool       `json:"success"`
		Left      *int       `json:"postCompactionTokens"`
		Usage     tokens     `json:"usage"`
		Summary   tokens     `json:"compactionTokensUsed"`
		RequestID string     `json:"requestId"`
		Request   request    `json:"permissionRequest"`
	} `json:"data"`
}

type request struct {
	Kind    string `json:"kind"`
	Command string `json:"fullCommandText"`
	File    string `json:"fileName"`
	Path    string `json:"path"`
}

func (r request) read() approve.Request {
	switch {
	case r.Kind == "shell" && r.Command != "":
		return approve.Request{Kind: approve.Command, Tool: "bash", Command: r.Command}
	case r.Kind == "write" && r.File != "":
		return approve.Request{Kind: approve.Edit, Tool: "edit", Paths: []string{r.File}}
	case r.Kind == "read":
		return approve.Request{Kind: approve.Tool, Tool: "view", Command: `{"path":` + launch.JSON(r.Path) + "}"}
	}
	return approve.Request{Kind: approve.Unreadable}
}

func (r record) event() programs.Event {
	switch d := r.Data; {
	case r.Subagent != "":
	case r.Type == "user.message":
		return programs.Event{Kind: programs.Prompt, Text: d.Content}
	case r.Type == "system.notification":
		return programs.Event{Kind: programs.Working, Woken: true}
	case r.Type == "assistant.message" && len(d.Tools) == 0:
		return programs.Event{Kind: programs.Reply, Text: d.Content}
	case r.Type == "assistant.message":
		return programs.Event{Kind: programs.Working}
	case r.Type == "abort":
		return programs.Event{Kind: programs.Interrupted}
	case r.Type == "session.error":
		fields := failure.Fields{Status: d.Status}
		switch d.ErrorType {
		case "authentication":
			fields.Cause = programs.Login
		case "quota":
			fields.Cause = programs.Credit
		}
		return fields.Read(d.Message, transcript.Written(r.Timestamp))
	case r.Type == "session.compaction_complete" && d.Success:
		return programs.Event{Kind: programs.Compacted}
	}
	return programs.Event{}
}

func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	m := programs.Memory{Session: c.Session, Transcript: c.Transcript}
	if m.Transcript == "" {
		if m.Transcript = findTranscript(c); m.Transcript != "" {
			m.Session = filepath.Base(filepath.Dir(m.Transcript))
		}
	}
	return transcript.Read(m, func(t *transcript.File, m *programs.Memory) {
		for _, r := range transcript.Forward[record](t, c.Offset) {
			if e := r.event(); e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		m.Tokens, m.Pending = contextSize(t), pending(t)
	})
}

func contextSize(t *transcript.File) *int {
	for r := range transcript.Backward[record](t, t.Size) {
		switch {
		case r.Subagent != "":
		case r.Data.Left != nil:
			return r.Data.Left
		case r.Type == "session.usage_record":
			return new(r.Data.Usage.Input + r.Data.Usage.Output)
		}
	}
	return nil
}

// pending gives the open requests since the model last spoke. Reading outside the directory asks no hook.
func pending(t *transcript.File) (open []approve.Request) {
	var answered []string
	for r := range transcript.Backward[record](t, t.Size) {
		switch {
		case r.event().Kind != "":
			return open
		case r.Type == "permission.completed":
			answered = append(answered, r.Data.RequestID)
		case r.Type == "permission.requested" && !slices.Contains(answered, r.Data.RequestID):
			open = append(open, r.Data.Request.read())
		}
	}
	return open
}

// lastReply gives the reply that a transcript ends in, unless an earlier stop hook has had it.
func lastReply(path string) (e programs.Event, ok bool) {
	_, err := transcript.Read(programs.Memory{Transcript: path}, func(t *transcript.File, _ *programs.Memory) {
		for r := range transcript.Backward[record](t, t.Size) {
			if e = r.event(); e.Kind != "" && e.Kind != programs.Compacted || r.Subagent == "" && r.Type == "hook.end" && r.Data.Hook == "agentStop" {
				return
			}
		}
	})
	return e, err == nil && e.Kind == programs.Reply
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(r record, calls *programs.Calls) {
		if u := cmp.Or(r.Data.Usage, r.Data.Summary); u.Input+u.Output > 0 && (r.Type == "session.usage_record" || r.Type == "session.compaction_complete") {
			calls.List = append(calls.List, programs.Call{ID: r.ID, Model: u.Model, Time: transcript.Written(r.Timestamp), Tokens: usage.Tokens{
				Input: u.Input - u.CacheRead - u.CacheWrite, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output,
			}})
		}
	})
}
