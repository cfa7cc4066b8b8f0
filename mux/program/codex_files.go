package program

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
)

var rolloutName = lazy(`/rollout-.*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$`)

func codexTranscript(getenv func(string) string, session string) string {
	if !sessionID().MatchString(session) {
		return ""
	}
	return newest(filepath.Join(home(getenv, "CODEX_HOME", ".codex"), "sessions"), "*/*/*/rollout-*-"+session+".jsonl")
}

// codexOpen gives the latest conversation that the first Codex among the
// processes has open, where /proc says. Its subagents' are open too.
func codexOpen(pids []int) string {
	for _, pid := range pids {
		var latest string
		links, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
		for _, link := range links {
			if path, _ := os.Readlink(link); rolloutName().MatchString(path) && path > latest && !codexSubagent(path) {
				latest = path
			}
		}
		if latest != "" {
			return latest
		}
	}
	return ""
}

func codexSubagent(path string) (sub bool) {
	_, err := recall(Memory{Transcript: path}, func(t *transcript, _ *Memory) {
		for _, r := range forward[codexRecord](t, 0) {
			sub = r.Payload.Source == "" // a subagent's is an object that names its parent
			break
		}
	})
	return sub || err != nil
}

type codexRecord struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Payload   struct {
		Type    string  `json:"type"`
		Source  string  `json:"source"`
		Message string  `json:"message"`
		Reply   *string `json:"last_agent_message"`
		Error   *struct {
			Message string `json:"message"`
		} `json:"error"`
		Item struct {
			Type    string `json:"type"`
			Content parts  `json:"content"`
		} `json:"item"`
		Info struct {
			Last struct {
				Total *int `json:"total_tokens"`
			} `json:"last_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

func (codex) Recall(c Conversation) (Memory, error) {
	m := Memory{Transcript: c.Transcript}
	if m.Transcript == "" {
		m.Transcript = codexTranscript(c.Getenv, c.Session)
	}
	if m.Transcript == "" {
		m.Transcript = codexOpen(c.PIDs)
	}
	if name := rolloutName().FindStringSubmatch(m.Transcript); name != nil {
		m.Session = name[1]
	}
	m.Session = cmp.Or(m.Session, c.Session)
	return recall(m, func(t *transcript, m *Memory) {
		for at, r := range forward[codexRecord](t, c.Offset) {
			e := r.event()
			// A turn with nothing said is also how a compaction ends.
			if e.Kind != "" && (e.Kind != Reply || r.Payload.Reply != nil || codexPrompted(t, at)) {
				m.Events = append(m.Events, e)
			}
		}
		for r := range backward[codexRecord](t, t.size) {
			if m.Tokens = r.Payload.Info.Last.Total; m.Tokens != nil {
				break
			}
		}
	})
}

func (r codexRecord) event() Event {
	switch p := r.Payload; {
	case r.Type != "event_msg":
	case p.Type == "item_completed" && p.Item.Type == "UserMessage":
		return Event{Kind: Prompt, Text: p.Item.Content.text()}
	case p.Type == "user_message":
		return Event{Kind: Prompt, Text: p.Message}
	case p.Type == "item_completed" && p.Item.Type == "ContextCompaction", p.Type == "context_compacted":
		return Event{Kind: Compacted}
	case p.Type == "turn_aborted":
		return Event{Kind: Interrupted}
	case p.Type == "task_complete" && p.Error != nil:
		return failure(p.Error.Message, written(r.Timestamp))
	case p.Type == "task_complete":
		return Event{Kind: Reply, Text: *cmp.Or(p.Reply, new(string))}
	}
	return Event{}
}

// codexPrompted reports whether the turn that ends at an offset had a prompt.
func codexPrompted(t *transcript, end int64) bool {
	for r := range backward[codexRecord](t, end) {
		if r.Payload.Type == "task_started" {
			break
		}
		if r.event().Kind == Prompt {
			return true
		}
	}
	return false
}
