package program

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func claudeHome(getenv func(string) string) string {
	return home(getenv, "CLAUDE_CONFIG_DIR", ".claude")
}

func claudeTranscript(getenv func(string) string, session string) string {
	if !sessionID().MatchString(session) {
		return ""
	}
	return newest(filepath.Join(claudeHome(getenv), "projects"), "*/"+session+".jsonl")
}

// claudeStatus is the file that each Claude Code process keeps of itself.
type claudeStatus struct {
	Session string `json:"sessionId"`
	Started string `json:"procStart"`
	Name    string `json:"name"`
	Status  string `json:"status"`
}

// claudeStatusOf reads the status of the first of the processes that has one.
func claudeStatusOf(c Conversation) claudeStatus {
	for _, pid := range c.PIDs {
		data, err := os.ReadFile(filepath.Join(claudeHome(c.Getenv), "sessions", strconv.Itoa(pid)+".json"))
		if err != nil {
			continue
		}
		// A killed process leaves its file, and another may get its pid.
		status, _ := decode[claudeStatus](data)
		if started := startTicks(pid); started == "" || status.Started == "" || started == status.Started {
			return status
		}
	}
	return claudeStatus{}
}

// startTicks gives when a process started, where /proc says.
func startTicks(pid int) string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 19 {
		return fields[19]
	}
	return ""
}

type claudeRecord struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	Timestamp string `json:"timestamp"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Summary   bool   `json:"isCompactSummary"`
	Error     bool   `json:"isApiErrorMessage"`
	Agents    int    `json:"pendingBackgroundAgentCount"`
	Origin    struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	Result struct {
		Task string `json:"backgroundTaskId"`
	} `json:"toolUseResult"`
	Compaction struct {
		Tokens *int `json:"postTokens"`
	} `json:"compactMetadata"`
	Attachment struct {
		Type   string `json:"type"`
		Prompt parts  `json:"prompt"`
	} `json:"attachment"`
	Message struct {
		ID      string `json:"id"`
		Content parts  `json:"content"`
		Usage   struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Created int `json:"cache_creation_input_tokens"`
			Read    int `json:"cache_read_input_tokens"`
		} `json:"usage"`
	} `json:"message"`
}

func (claude) Recall(c Conversation) (Memory, error) {
	status := claudeStatusOf(c)
	states := map[string]State{"idle": Idle, "shell": Idle, "busy": Active, "waiting": Waiting}
	m := Memory{Session: cmp.Or(status.Session, c.Session), Transcript: c.Transcript, State: states[status.Status]}
	if c.Session != "" && m.Session != c.Session {
		m.Transcript, c.Offset = "", -1 // it has left the conversation that Offset is in
	}
	if m.Transcript == "" {
		m.Transcript = claudeTranscript(c.Getenv, m.Session)
	}
	return recall(m, func(t *transcript, m *Memory) {
		for at, r := range forward[claudeRecord](t, c.Offset) {
			e := r.event()
			if r.Subtype == "turn_duration" && r.Agents == 0 && !r.Sidechain {
				e = claudeTurnEnd(t, at)
			}
			if e.Kind == Prompt && r.Type == "user" && claudeUnanswered(t, at) {
				m.Events = append(m.Events, Event{Kind: Interrupted, Withdrawn: true})
			}
			if e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		m.Tokens = claudeTokens(t)
	})
}

// event reads a record that says all by itself.
func (r claudeRecord) event() Event {
	text := r.Message.Content.text()
	switch {
	case r.Sidechain:
	case r.Subtype == "compact_boundary":
		return Event{Kind: Compacted}
	case r.Type == "assistant" && r.Error:
		return failure(text, written(r.Timestamp))
	case r.Attachment.Type == "queued_command" && !selfWake(r.Attachment.Prompt.text()):
		return Event{Kind: Prompt, Text: r.Attachment.Prompt.text()}
	case r.Type != "user" || r.Meta || r.Summary || text == "":
	case r.Origin.Kind == "human":
		return Event{Kind: Prompt, Text: text}
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return Event{Kind: Interrupted}
	case r.Origin.Kind == "" && !starts("<command-", "<local-command-", "<bash-", "<task-notification>")(text):
		return Event{Kind: Prompt, Text: text}
	}
	return Event{}
}

// claudeUnanswered reports whether the last message before an offset is a prompt.
// Esc before the first word leaves no other record than that.
func claudeUnanswered(t *transcript, end int64) bool {
	for r := range backward[claudeRecord](t, end) {
		if kind := r.event().Kind; kind != "" || r.Type == "assistant" && !r.Sidechain {
			return kind == Prompt && r.Type == "user"
		}
	}
	return false
}

var taskID = lazy(`<task-id>([^<]+)</task-id>`)

// claudeTurnEnd reads back from the end of a turn to its prompt, for the reply
// and for the background commands that have yet to report.
func claudeTurnEnd(t *transcript, end int64) Event {
	var message, reply string
	var tasks []claudeTask
	reported, running := map[string]bool{}, map[string]bool{}
	for r := range backward[claudeRecord](t, end) {
		kind := r.event().Kind
		if kind == Prompt && r.Type == "user" || kind != "" && kind != Compacted && message == "" {
			break
		}
		for _, m := range taskID().FindAllStringSubmatch(r.Message.Content.text()+r.Attachment.Prompt.text(), -1) {
			reported[m[1]] = true
		}
		if r.Type == "assistant" && !r.Sidechain && (message == "" || message == "id "+r.Message.ID) {
			message = "id " + r.Message.ID
			reply = strings.Trim(r.Message.Content.text()+"\n"+reply, "\n")
		}
		for _, part := range r.Message.Content {
			input, _ := decode[struct {
				Command string `json:"command"`
				Stopped string `json:"task_id"`
			}](part.Input)
			reported[input.Stopped] = true
			if part.Type == "tool_result" && r.Result.Task != "" && !reported[r.Result.Task] {
				running[part.Call] = true
			} else if part.Type == "tool_use" && running[part.ID] {
				tasks = append(tasks, claudeTask{Type: "shell", Status: "running", Command: input.Command})
			}
		}
	}
	if message == "" {
		return Event{}
	}
	return claudeStop(reply, tasks)
}

func claudeTokens(t *transcript) *int {
	for r := range backward[claudeRecord](t, t.size) {
		usage := r.Message.Usage
		switch n := usage.Input + usage.Output + usage.Created + usage.Read; {
		case r.Sidechain:
		case r.Subtype == "compact_boundary":
			return r.Compaction.Tokens
		case r.Type == "assistant" && n > 0:
			return &n
		}
	}
	return nil
}
