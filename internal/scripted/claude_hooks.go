package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// hooks are the commands in Claude Code's settings, by event.
type hooks map[string][]struct {
	Matcher string
	Hooks   []struct{ Command string }
}

// loadHooks reads the value of --settings: JSON, or a file of it.
func loadHooks(value string) (hooks, error) {
	data := []byte(cmp.Or(strings.TrimSpace(value), "{}"))
	if data[0] != '{' {
		var err error
		if data, err = os.ReadFile(value); err != nil {
			return nil, fmt.Errorf("--settings: %w", err)
		}
	}
	var settings struct{ Hooks hooks }
	if err := json.Unmarshal(data, &settings); err != nil {
		return nil, fmt.Errorf("--settings: %w", err)
	}
	return settings.Hooks, nil
}

// payload is a hook's standard input.
type payload struct {
	Session     string     `json:"session_id"`
	Transcript  string     `json:"transcript_path"`
	Dir         string     `json:"cwd"`
	PromptID    string     `json:"prompt_id,omitempty"`
	Mode        string     `json:"permission_mode,omitempty"`
	Event       string     `json:"hook_event_name"`
	Source      string     `json:"source,omitempty"`
	Reason      string     `json:"reason,omitempty"`
	Trigger     string     `json:"trigger,omitempty"`
	Prompt      string     `json:"prompt,omitempty"`
	ToolName    string     `json:"tool_name,omitempty"`
	ToolInput   *toolInput `json:"tool_input,omitempty"`
	ToolUseID   string     `json:"tool_use_id,omitempty"`
	Error       string     `json:"error,omitempty"`
	StopActive  *bool      `json:"stop_hook_active,omitempty"`
	LastMessage string     `json:"last_assistant_message,omitempty"`
	Tasks       []task     `json:"background_tasks,omitzero"`
	Crons       []string   `json:"session_crons,omitzero"`
}

type task struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

type toolInput struct {
	Command     string         `json:"command,omitempty"`
	Description string         `json:"description,omitempty"`
	FilePath    string         `json:"file_path,omitempty"`
	Content     string         `json:"content,omitempty"`
	Questions   []toolQuestion `json:"questions,omitempty"`
}

type toolQuestion struct {
	Question    string       `json:"question"`
	Header      string       `json:"header"`
	Options     []toolOption `json:"options"`
	MultiSelect bool         `json:"multiSelect"`
}

type toolOption struct {
	Label       string `json:"label"`
	Description string `json:"description"`
}

func (c *claude) fire(p payload) { c.run(context.Background(), p) }

// run runs an event's hooks, and gives what each printed.
func (c *claude) run(ctx context.Context, p payload) [][]byte {
	c.mu.Lock()
	if p.Session == "" {
		p.Session, p.PromptID = c.session, c.promptID
	}
	c.mu.Unlock()
	if p.PromptID != "" {
		p.Mode = "default"
	}
	p.Dir, p.Transcript = c.dir, c.transcript(p.Session)
	data, err := json.Marshal(p)
	must(err)

	var outputs [][]byte
	subject := cmp.Or(p.ToolName, p.Source, p.Reason, p.Trigger, p.Error)
	for _, group := range c.hooks[p.Event] {
		if subject != "" && group.Matcher != "" && group.Matcher != "*" {
			matched, err := regexp.MatchString("^(?:"+group.Matcher+")$", subject)
			if must(err); !matched {
				continue
			}
		}
		for _, h := range group.Hooks {
			outputs = append(outputs, c.log.hook(ctx, data, "sh", "-c", h.Command))
		}
	}
	return outputs
}
