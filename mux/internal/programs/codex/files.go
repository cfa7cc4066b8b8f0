package codex

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

var rolloutName = lazy.Regexp(`/rollout-.*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$`)

func findTranscript(getenv func(string) string, session string) string {
	if !transcript.SessionID().MatchString(session) {
		return ""
	}
	return transcript.Newest(filepath.Join(launch.Home(getenv, "CODEX_HOME", ".codex"), "sessions"), "*/*/*/rollout-*-"+session+".jsonl")
}

// openTranscript gives the latest conversation that the first Codex among the
// processes has open. Its subagents' are open too.
func openTranscript(pids []int) string {
	open := proc.OpenFiles(pids)
	for _, pid := range pids {
		var latest string
		for _, path := range open[pid] {
			if rolloutName().MatchString(path) && path > latest && !isSubagent(path) {
				latest = path
			}
		}
		if latest != "" {
			return latest
		}
	}
	return ""
}

func isSubagent(path string) (sub bool) {
	_, err := transcript.Read(programs.Memory{Transcript: path}, func(t *transcript.File, _ *programs.Memory) {
		for _, r := range transcript.Forward[record](t, 0) {
			sub = r.Payload.Source == "" // a subagent's is an object that names its parent
			break
		}
	})
	return sub || err != nil
}

type record struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Payload   struct {
		Type    string  `json:"type"`
		Source  string  `json:"source"`
		Message string  `json:"message"`
		Reply   *string `json:"last_agent_message"`
		Error   *struct {
			Message string          `json:"message"`
			Info    json.RawMessage `json:"codex_error_info"`
		} `json:"error"`
		Item struct {
			Type    string           `json:"type"`
			Content transcript.Parts `json:"content"`
		} `json:"item"`
		Info struct {
			Last struct {
				Total *int `json:"total_tokens"`
			} `json:"last_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	m := programs.Memory{Transcript: c.Transcript}
	if m.Transcript == "" {
		m.Transcript = findTranscript(c.Getenv, c.Session)
	}
	if m.Transcript == "" {
		m.Transcript = openTranscript(c.PIDs)
	}
	if name := rolloutName().FindStringSubmatch(m.Transcript); name != nil {
		m.Session = name[1]
	}
	m.Session = cmp.Or(m.Session, c.Session)
	return transcript.Read(m, func(t *transcript.File, m *programs.Memory) {
		for at, r := range transcript.Forward[record](t, c.Offset) {
			e := r.event()
			// A turn with nothing said is also how a compaction ends.
			if e.Kind != "" && (e.Kind != programs.Reply || r.Payload.Reply != nil || prompted(t, at)) {
				m.Events = append(m.Events, e)
			}
		}
		for r := range transcript.Backward[record](t, t.Size) {
			if m.Tokens = r.Payload.Info.Last.Total; m.Tokens != nil {
				break
			}
		}
	})
}

func (r record) event() programs.Event {
	switch p := r.Payload; {
	case r.Type != "event_msg":
	case p.Type == "item_completed" && p.Item.Type == "UserMessage":
		return programs.Event{Kind: programs.Prompt, Text: p.Item.Content.Text()}
	case p.Type == "user_message":
		return programs.Event{Kind: programs.Prompt, Text: p.Message}
	case p.Type == "item_completed" && p.Item.Type == "ContextCompaction", p.Type == "context_compacted":
		return programs.Event{Kind: programs.Compacted}
	case p.Type == "turn_aborted":
		return programs.Event{Kind: programs.Interrupted}
	case p.Type == "task_complete" && p.Error != nil:
		return errorFields(p.Error.Info).Read(p.Error.Message, transcript.Written(r.Timestamp))
	case p.Type == "task_complete":
		return programs.Event{Kind: programs.Reply, Text: *cmp.Or(p.Reply, new(string))}
	}
	return programs.Event{}
}

// errorFields reads Codex's code for an error: a word, or an object with one key and an HTTP status under it.
func errorFields(info json.RawMessage) (f failure.Fields) {
	detailed, _ := transcript.Decode[map[string]struct {
		Status int `json:"http_status_code"`
	}](info)
	for code, detail := range detailed {
		if f.Status = detail.Status; f.Status == 0 && (strings.HasPrefix(code, "response_") || code == "http_connection_failed") {
			f.Cause = programs.Passing
		}
	}
	switch code, _ := transcript.Decode[string](info); {
	case code == "server_overloaded", code == "internal_server_error", code == "rate_limit_exceeded":
		f.Cause = programs.Passing
	case code == "unauthorized":
		f.Cause = programs.Login
	case strings.HasSuffix(code, "spend_limit_exceeded"):
		f.Cause = programs.Credit
	case code == "usage_limit_exceeded":
		f.Limit = true
	}
	return f
}

// prompted reports whether the turn that ends at an offset had a prompt.
func prompted(t *transcript.File, end int64) bool {
	for r := range transcript.Backward[record](t, end) {
		if r.Payload.Type == "task_started" {
			break
		}
		if r.event().Kind == programs.Prompt {
			return true
		}
	}
	return false
}

func (Program) Worked(path string, offset int64) bool {
	type toolRecord struct {
		Payload transcript.ToolUse `json:"payload"`
	}
	return transcript.Worked(path, offset, func(r toolRecord) []transcript.ToolUse { return []transcript.ToolUse{r.Payload} })
}
