package gemini

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// replySettle is how long a message of the model's must stand before it counts
// as a reply: its tool calls are added by a second record.
const replySettle = 500 * time.Millisecond

func configDir(getenv func(string) string) string {
	return filepath.Join(launch.Home(getenv, "GEMINI_CLI_HOME", ""), ".gemini")
}

func findTranscript(getenv func(string) string, session string) string {
	if !transcript.SessionID().MatchString(session) {
		return ""
	}
	return transcript.Newest(filepath.Join(configDir(getenv), "tmp"), "*/chats/session-*-"+session[:8]+".jsonl")
}

// findByPrompt gives the conversation in c.Dir that took c.Prompt after
// c.Sent, unless several did.
func findByPrompt(c programs.Conversation) (session string) {
	dir := configDir(c.Getenv)
	data, _ := os.ReadFile(filepath.Join(dir, "projects.json"))
	index, _ := transcript.Decode[struct {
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
		_, _ = transcript.Read(programs.Memory{Transcript: filepath.Join(chats, file.Name())}, func(t *transcript.File, _ *programs.Memory) {
			if !tookPrompt(t, c) {
				return
			}
			for _, header := range transcript.Forward[record](t, 0) {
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

func tookPrompt(t *transcript.File, c programs.Conversation) bool {
	for r := range transcript.Backward[record](t, t.Size) {
		switch {
		case r.Type != "user":
		case r.before(c.Sent):
			return false
		case programs.Same(c.Prompt, cmp.Or(r.Display.Text(), r.Content.Text())):
			return true
		}
	}
	return false
}

func (r record) before(t time.Time) bool {
	return transcript.Written(r.Timestamp).Before(t.Truncate(time.Millisecond))
}

type record struct {
	Session   string           `json:"sessionId"`
	Type      string           `json:"type"`
	Timestamp string           `json:"timestamp"`
	Model     string           `json:"model"`
	Content   transcript.Parts `json:"content"`
	Display   transcript.Parts `json:"displayContent"`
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

func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	m := programs.Memory{Session: c.Session, Transcript: c.Transcript}
	if c.Prompt != "" && !c.Sent.IsZero() && c.Session == "" {
		m.Session = findByPrompt(c)
	}
	if m.Transcript == "" {
		m.Transcript = findTranscript(c.Getenv, m.Session)
	}
	return transcript.Read(m, func(t *transcript.File, m *programs.Memory) {
		readEvents(t, m, c)
		latest := true
		for r := range transcript.Backward[record](t, t.Size) {
			if latest && r.Type != "" {
				m.Pending, latest = r.pending(c.Dir), false
			}
			if m.Tokens = r.Tokens.Total; m.Tokens != nil || r.compressed() {
				break
			}
		}
	})
}

// readEvents reads the records from c.Offset on. It leaves a last one whose
// meaning depends on the next for the next call, by holding m.Size back.
func readEvents(t *transcript.File, m *programs.Memory, c programs.Conversation) {
	var offsets []int64
	var records []record
	for at, r := range transcript.Forward[record](t, c.Offset) {
		offsets, records = append(offsets, at), append(records, r)
	}
	for i, r := range records {
		var e programs.Event
		later := records[i+1:]
		next := slices.IndexFunc(later, func(r record) bool { return r.Type != "" })
		fresh := time.Since(transcript.Written(r.Timestamp)).Abs() < replySettle
		text := r.Content.Text()
		switch {
		case r.before(c.Sent):
		case r.Type == "user" && len(later) == 0 && fresh, r.Type == "gemini" && next < 0 && len(r.Calls) == 0 && fresh:
			m.Size = offsets[i]
			return
		case r.Type == "user":
			// History that is written out again has no update after each message.
			if len(later) > 0 && later[0].Set.Updated != "" && text != "" && !scrape.Starts("<session_context>", "System: ")(text) {
				e = programs.Event{Kind: programs.Prompt, Text: cmp.Or(r.Display.Text(), text)}
			}
		case r.Type == "gemini" && len(r.Calls) > 0:
			if e.Kind = programs.Working; next < 0 {
				e = r.asks(c.Dir)
			}
		case r.Type == "gemini":
			if r.Model != "" && text != "" && (next < 0 || !later[next].continues()) {
				e = programs.Event{Kind: programs.Reply, Text: text}
			}
		case r.Type == "error" && strings.Contains(text, "API Error"):
			e = failure.Read(text, transcript.Written(r.Timestamp))
		case r.Type == "info" && strings.HasPrefix(text, looped):
			e = programs.Event{Kind: programs.Failed, Text: text, Cause: programs.Passing}
		case r.cancelled():
			e = programs.Event{Kind: programs.Interrupted}
		case r.compressed():
			e = programs.Event{Kind: programs.Compacted}
		}
		if e.Kind != "" {
			m.Events = append(m.Events, e)
		}
	}
}

// continues reports whether a record shows that the model's message before it was not the reply.
func (r record) continues() bool {
	return r.Type == "gemini" || r.Type == "error" || r.cancelled() || r.Type == "info" && strings.HasPrefix(r.Content.Text(), looped)
}

// looped starts the notice with which it ends a turn whose model repeats itself. A new prompt usually gets it out of that.
const looped = "A potential loop was detected"

func (r record) cancelled() bool {
	return r.Type == "info" && strings.HasPrefix(r.Content.Text(), "Request cancelled")
}

// compressed reports whether a record is the notice of a compression, which has no text.
func (r record) compressed() bool { return r.Type == "info" && r.Content.Text() == "" }

// asks gives the event of a message's unfinished calls. The transcript does not
// say whether they wait for a person, or run.
func (r record) asks(dir string) programs.Event {
	for _, call := range r.Calls {
		if call.Name == "ask_user" && call.Status == "scheduled" {
			return hooks.Question(call.Args)
		}
	}
	if pending := r.pending(dir); len(pending) > 0 {
		return programs.Event{Kind: programs.Permission, Request: new(programs.Merge(pending))}
	}
	return programs.Event{Kind: programs.Working}
}

func (r record) pending(dir string) []approve.Request {
	var requests []approve.Request
	for _, call := range r.Calls {
		if slices.Contains([]string{"success", "error", "cancelled"}, call.Status) {
			continue
		}
		switch call.Name {
		case "ask_user", "read_file", "read_many_files", "list_directory", "glob", "grep_search", "write_todos", "update_topic":
		case "run_shell_command":
			in, _ := transcript.Decode[hooks.ToolInput](call.Args)
			if in.Dir != "" && !filepath.IsAbs(in.Dir) {
				in.Dir = filepath.Join(dir, in.Dir)
			}
			requests = append(requests, *hooks.Request(approve.Command, call.Name, call.Args, in.Dir))
		case "write_file", "replace":
			requests = append(requests, *hooks.Request(approve.Edit, call.Name, call.Args, ""))
		default:
			requests = append(requests, *hooks.Request(approve.Tool, call.Name, call.Args, ""))
		}
	}
	return requests
}
