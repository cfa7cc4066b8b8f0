package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

func configDir(getenv func(string) string) string {
	return launch.Home(getenv, "CLAUDE_CONFIG_DIR", ".claude")
}

func findTranscript(getenv func(string) string, session string) string {
	if !transcript.SessionID().MatchString(session) {
		return ""
	}
	return transcript.Newest(filepath.Join(configDir(getenv), "projects"), "*/"+session+".jsonl")
}

// statusFile is the file that each Claude Code process keeps of itself.
type statusFile struct {
	Session string `json:"sessionId"`
	Started string `json:"procStart"`
	Name    string `json:"name"`
	Status  string `json:"status"`
}

// readStatus reads the status of the first of the processes that has one.
func readStatus(c programs.Conversation) statusFile {
	for _, pid := range c.PIDs {
		data, err := os.ReadFile(filepath.Join(configDir(c.Getenv), "sessions", strconv.Itoa(pid)+".json"))
		if err != nil {
			continue
		}
		// A killed process leaves its file, and another may get its pid.
		status, _ := transcript.Decode[statusFile](data)
		if started := startTicks(pid); started == "" || status.Started == "" || started == status.Started {
			return status
		}
	}
	return statusFile{}
}

// startTicks gives when a process started, where /proc says.
func startTicks(pid int) string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 19 {
		return fields[19]
	}
	return ""
}

type record struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	Timestamp string `json:"timestamp"`
	Sidechain bool   `json:"isSidechain"`
	Meta      bool   `json:"isMeta"`
	Summary   bool   `json:"isCompactSummary"`
	Error     bool   `json:"isApiErrorMessage"`
	Code      string `json:"error"`
	Status    int    `json:"apiErrorStatus"`
	APIError  string `json:"apiError"`
	Quota     struct {
		Resets int64 `json:"resetsAt"`
	} `json:"quotaLimits"`
	Agents    int    `json:"pendingBackgroundAgentCount"`
	Operation string `json:"operation"` // on the queue of prompts that wait for the turn's end
	Queued    string `json:"content"`
	Origin    struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	Result struct {
		Shell   string `json:"backgroundTaskId"`
		Task    string `json:"taskId"`
		Timeout *int64 `json:"timeoutMs"`    // with Task: that is a monitor
		Wakeup  *int64 `json:"scheduledFor"` // in Unix milliseconds
	} `json:"toolUseResult"`
	Compaction struct {
		Tokens *int `json:"postTokens"`
	} `json:"compactMetadata"`
	Attachment struct {
		Type   string           `json:"type"`
		Prompt transcript.Parts `json:"prompt"`
	} `json:"attachment"`
	Message struct {
		ID      string           `json:"id"`
		Content transcript.Parts `json:"content"`
		Usage   tokens           `json:"usage"`
	} `json:"message"`
}

func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	status := readStatus(c)
	states := map[string]programs.State{"idle": programs.Idle, "shell": programs.Idle, "busy": programs.Active, "waiting": programs.Waiting}
	m := programs.Memory{Session: cmp.Or(status.Session, c.Session), Transcript: c.Transcript, State: states[status.Status]}
	if c.Session != "" && m.Session != c.Session {
		m.Transcript, c.Offset = "", -1 // it has left the conversation that Offset is in
	}
	if m.Transcript == "" {
		m.Transcript = findTranscript(c.Getenv, m.Session)
	}
	return transcript.Read(m, func(t *transcript.File, m *programs.Memory) {
		for at, r := range transcript.Forward[record](t, c.Offset) {
			if r.Subtype == "turn_duration" && !r.Sidechain {
				m.Events = append(m.Events, turnEnd(t, at, r.Agents)...)
			}
			e := r.event()
			if e.Kind == programs.Prompt && r.Type == "user" && unanswered(t, at) {
				m.Events = append(m.Events, programs.Event{Kind: programs.Interrupted, Withdrawn: true})
			}
			if e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		m.Tokens = contextTokens(t)
	})
}

// event reads a record that says all by itself.
func (r record) event() programs.Event {
	text := r.Message.Content.Text()
	switch {
	case r.Sidechain:
	case r.Subtype == "compact_boundary":
		return programs.Event{Kind: programs.Compacted}
	case r.Type == "assistant" && r.Error:
		fields := failure.Fields{Cause: causeOf(r.Code), Status: r.Status, Limit: r.APIError == "usage_limit_reached"}
		if fields.Limit && r.Quota.Resets > 0 {
			fields.Until = time.Unix(r.Quota.Resets, 0)
		}
		return fields.Read(text, transcript.Written(r.Timestamp))
	case r.Attachment.Type == "queued_command" && !selfWake(r.Attachment.Prompt.Text()):
		return programs.Event{Kind: programs.Prompt, Text: r.Attachment.Prompt.Text()}
	case r.Type != "user" || r.Meta || r.Summary || text == "":
	case r.Origin.Kind == "human":
		return programs.Event{Kind: programs.Prompt, Text: text}
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return programs.Event{Kind: programs.Interrupted}
	case r.Origin.Kind == "" && !scrape.Starts("<command-", "<local-command-", "<bash-", "<task-notification>")(text):
		return programs.Event{Kind: programs.Prompt, Text: text}
	}
	return programs.Event{}
}

// unanswered reports whether the last message before an offset is a prompt.
// Esc before the first word leaves no other record than that.
func unanswered(t *transcript.File, end int64) bool {
	for r := range transcript.Backward[record](t, end) {
		if kind := r.event().Kind; kind != "" || r.Type == "assistant" && !r.Sidechain {
			return kind == programs.Prompt && r.Type == "user"
		}
	}
	return false
}

// turnEnd reads back from the end of a turn to its prompt, for the reply and for the work
// in the background. agents is how many subagents have yet to report.
func turnEnd(t *transcript.File, end int64, agents int) []programs.Event {
	var message, reply string
	work := backgroundWork{over: map[string]bool{}, heard: map[string]bool{}}
	for r := range transcript.Backward[record](t, end) {
		kind := r.event().Kind
		if kind == programs.Prompt && r.Type == "user" || kind != "" && kind != programs.Compacted && message == "" {
			break
		}
		if r.Type == "assistant" && !r.Sidechain && (message == "" || message == "id "+r.Message.ID) {
			message = "id " + r.Message.ID
			reply = strings.Trim(r.Message.Content.Text()+"\n"+reply, "\n")
		}
		work.note(r)
	}
	switch {
	case message == "":
		return nil
	case work.running || agents > work.queued || work.wakeup > 0:
		e := programs.Event{Kind: programs.Working, Text: reply, Shells: true}
		if work.wakeup > 0 {
			e.Until = time.UnixMilli(work.wakeup)
		}
		return []programs.Event{e}
	case work.queued > 0:
		return []programs.Event{{Kind: programs.Reply, Text: reply}, {Kind: programs.Working, Woken: true}}
	}
	return []programs.Event{{Kind: programs.Reply, Text: reply}}
}

// backgroundWork is what the records of a turn, read last first, say of its shells, monitors and wake-ups.
type backgroundWork struct {
	running bool
	queued  int   // notices that came too late for the turn, and start another at once
	wakeup  int64 // in Unix milliseconds

	over, heard map[string]bool // by task: it has ended; a later notice of it has left the queue
	wakeupKnown bool            // a later record has fired or replaced any earlier wake-up
}

var taskID = lazy.Regexp(`<task-id>([^<]+)</task-id>`)

func (w *backgroundWork) note(r record) {
	for notice := range strings.SplitSeq(r.Message.Content.Text()+r.Attachment.Prompt.Text()+r.Queued, "</task-notification>") {
		m := taskID().FindStringSubmatch(notice)
		if m == nil {
			continue
		}
		if r.Operation == "enqueue" && !w.heard[m[1]] {
			w.queued++
		}
		w.heard[m[1]] = true
		w.over[m[1]] = w.over[m[1]] || !strings.Contains(notice, "<event>") || strings.Contains(notice, "<status>") // a monitor goes on after an event
	}
	for _, part := range r.Message.Content {
		input, _ := transcript.Decode[struct {
			Stopped string `json:"task_id"`
		}](part.Input)
		w.over[input.Stopped] = true
	}
	task := r.Result.Shell
	if r.Result.Timeout != nil {
		task = cmp.Or(task, r.Result.Task)
	}
	w.running = w.running || task != "" && !w.over[task]
	if r.Result.Wakeup != nil && !w.wakeupKnown {
		w.wakeup = *r.Result.Wakeup
	}
	w.wakeupKnown = w.wakeupKnown || r.Result.Wakeup != nil || r.Subtype == "scheduled_task_fire"
}

func contextTokens(t *transcript.File) *int {
	for r := range transcript.Backward[record](t, t.Size) {
		usage := r.Message.Usage
		switch n := usage.Input + usage.Output + usage.CacheWrite + usage.CacheRead; {
		case r.Sidechain:
		case r.Subtype == "compact_boundary":
			return r.Compaction.Tokens
		case r.Type == "assistant" && n > 0:
			return &n
		}
	}
	return nil
}

func (Program) Worked(path string, offset int64) bool {
	type toolRecord struct {
		Message struct {
			Content []transcript.ToolUse `json:"content"`
		} `json:"message"`
	}
	return transcript.Worked(path, offset, func(r toolRecord) []transcript.ToolUse { return r.Message.Content })
}
