package program

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
)

// geminiSettle is how long a message of the model's must stand before it counts
// as a reply: its tool calls are added by a second record.
const geminiSettle = 500 * time.Millisecond

func geminiHome(getenv func(string) string) string {
	return filepath.Join(home(getenv, "GEMINI_CLI_HOME", ""), ".gemini")
}

func geminiTranscript(getenv func(string) string, session string) string {
	if !sessionID().MatchString(session) {
		return ""
	}
	return newest(filepath.Join(geminiHome(getenv), "tmp"), "*/chats/session-*-"+session[:8]+".jsonl")
}

// geminiPrompted gives the conversation in c.Dir that took c.Prompt after
// c.Sent, unless several did.
func geminiPrompted(c Conversation) (session string) {
	dir := geminiHome(c.Getenv)
	data, _ := os.ReadFile(filepath.Join(dir, "projects.json"))
	index, _ := decode[struct {
		Projects map[string]string `json:"projects"`
	}](data)
	resolved, _ := filepath.EvalSymlinks(c.Dir)
	chats := filepath.Join(dir, "tmp", cmp.Or(index.Projects[c.Dir], index.Projects[resolved]), "chats")
	files, _ := os.ReadDir(chats)
	var found []string
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.IsDir() || info.ModTime().Before(c.Sent.Add(-time.Second)) {
			continue
		}
		// A file that cannot be read is not the one.
		_, _ = recall(Memory{Transcript: filepath.Join(chats, file.Name())}, func(t *transcript, _ *Memory) {
			if !geminiTook(t, c) {
				return
			}
			for _, header := range forward[geminiRecord](t, 0) {
				found = append(found, header.Session)
				break
			}
		})
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

func geminiTook(t *transcript, c Conversation) bool {
	for r := range backward[geminiRecord](t, t.size) {
		switch {
		case r.Type != "user":
		case r.before(c.Sent):
			return false
		case Same(c.Prompt, cmp.Or(r.Display.text(), r.Content.text())):
			return true
		}
	}
	return false
}

func (r geminiRecord) before(t time.Time) bool {
	return written(r.Timestamp).Before(t.Truncate(time.Millisecond))
}

type geminiRecord struct {
	Session   string `json:"sessionId"`
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Model     string `json:"model"`
	Content   parts  `json:"content"`
	Display   parts  `json:"displayContent"`
	Tokens    struct {
		Total *int `json:"total"`
	} `json:"tokens"`
	Set struct {
		Updated string `json:"lastUpdated"`
	} `json:"$set"`
	Calls []struct {
		Name   string          `json:"name"`
		Args   json.RawMessage `json:"args"`
		Status string          `json:"status"`
	} `json:"toolCalls"`
}

func (gemini) Recall(c Conversation) (Memory, error) {
	m := Memory{Session: c.Session, Transcript: c.Transcript}
	if c.Prompt != "" && !c.Sent.IsZero() && c.Session == "" {
		m.Session = geminiPrompted(c)
	}
	if m.Transcript == "" {
		m.Transcript = geminiTranscript(c.Getenv, m.Session)
	}
	return recall(m, func(t *transcript, m *Memory) {
		geminiEvents(t, m, c)
		latest := true
		for r := range backward[geminiRecord](t, t.size) {
			if latest && r.Type != "" {
				m.Pending, latest = r.pending(c.Dir), false
			}
			if m.Tokens = r.Tokens.Total; m.Tokens != nil || r.compressed() {
				break
			}
		}
	})
}

// geminiEvents reads the records from c.Offset on. It leaves a last one whose
// meaning depends on the next for the next call, by holding m.Size back.
func geminiEvents(t *transcript, m *Memory, c Conversation) {
	var offsets []int64
	var records []geminiRecord
	for at, r := range forward[geminiRecord](t, c.Offset) {
		offsets, records = append(offsets, at), append(records, r)
	}
	for i, r := range records {
		var e Event
		later := records[i+1:]
		next := slices.IndexFunc(later, func(r geminiRecord) bool { return r.Type != "" })
		fresh := time.Since(written(r.Timestamp)).Abs() < geminiSettle
		text := r.Content.text()
		switch {
		case r.before(c.Sent):
		case r.Type == "user" && len(later) == 0 && fresh, r.Type == "gemini" && next < 0 && len(r.Calls) == 0 && fresh:
			m.Size = offsets[i]
			return
		case r.Type == "user":
			// History that is written out again has no update after each message.
			if len(later) > 0 && later[0].Set.Updated != "" && text != "" && !starts("<session_context>", "System: ")(text) {
				e = Event{Kind: Prompt, Text: cmp.Or(r.Display.text(), text)}
			}
		case r.Type == "gemini" && len(r.Calls) > 0:
			if e.Kind = Working; next < 0 {
				e = r.asks(c.Dir)
			}
		case r.Type == "gemini":
			if r.Model != "" && text != "" && (next < 0 || !later[next].continues()) {
				e = Event{Kind: Reply, Text: text}
			}
		case r.Type == "error" && strings.Contains(text, "API Error"):
			e = failure(text, written(r.Timestamp))
		case r.cancelled():
			e = Event{Kind: Interrupted}
		case r.compressed():
			e = Event{Kind: Compacted}
		}
		if e.Kind != "" {
			m.Events = append(m.Events, e)
		}
	}
}

// continues reports whether a record shows that the model's message before it was not the reply.
func (r geminiRecord) continues() bool {
	return r.Type == "gemini" || r.Type == "error" || r.cancelled()
}

func (r geminiRecord) cancelled() bool {
	return r.Type == "info" && strings.HasPrefix(r.Content.text(), "Request cancelled")
}

// compressed reports whether a record is the notice of a compression, which has no text.
func (r geminiRecord) compressed() bool { return r.Type == "info" && r.Content.text() == "" }

// asks gives the event of a message's unfinished calls. The transcript does not
// say whether they wait for a person, or run.
func (r geminiRecord) asks(dir string) Event {
	for _, call := range r.Calls {
		if call.Name == "ask_user" && call.Status == "scheduled" {
			return question(call.Args)
		}
	}
	if pending := r.pending(dir); len(pending) > 0 {
		return Event{Kind: Permission, Request: new(merge(pending))}
	}
	return Event{Kind: Working}
}

func (r geminiRecord) pending(dir string) []approve.Request {
	var requests []approve.Request
	for _, call := range r.Calls {
		if slices.Contains([]string{"success", "error", "cancelled"}, call.Status) {
			continue
		}
		switch call.Name {
		case "ask_user", "read_file", "read_many_files", "list_directory", "glob", "grep_search", "write_todos", "update_topic":
		case "run_shell_command":
			in, _ := decode[toolInput](call.Args)
			if in.Dir != "" && !filepath.IsAbs(in.Dir) {
				in.Dir = filepath.Join(dir, in.Dir)
			}
			requests = append(requests, *request(approve.Command, call.Name, call.Args, in.Dir))
		case "write_file", "replace":
			requests = append(requests, *request(approve.Edit, call.Name, call.Args, ""))
		default:
			requests = append(requests, *request(approve.Tool, call.Name, call.Args, ""))
		}
	}
	return requests
}
