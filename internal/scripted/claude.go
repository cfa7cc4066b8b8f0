package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"
)

// claude passes for Claude Code.
type claude struct {
	log      logger
	hooks    hooks
	dir      string
	home     string // ~/.claude
	source   string // of the first SessionStart
	hello    Pause
	started  int64
	prompted int64
	tokens   int

	mu       sync.Mutex // a permission hook, and the exit, run beside the turn
	session  string
	promptID string
	toolUse  string
	parent   string // the last record of the transcript
}

// newClaude also gives the prompts of the conversation that it resumes.
func newClaude(flags []string, dir string, log logger) (*claude, []string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, nil, err
	}
	resume := flagValue(flags, "--resume")
	c := &claude{
		log: log, dir: dir, home: filepath.Join(home, ".claude"), source: "startup", started: nowMS(),
		session: cmp.Or(resume, flagValue(flags, "--session-id"), newID()),
	}
	if c.hooks, err = loadHooks(flagValue(flags, "--settings")); err != nil {
		return nil, nil, err
	}
	earlier, err := readPrompts(c.transcript(c.session))
	switch {
	case resume != "" && err != nil:
		return nil, nil, fmt.Errorf("No conversation found with session ID: %s", resume)
	case resume != "":
		c.source = "resume"
	case err == nil:
		return nil, nil, fmt.Errorf("Session ID %s is already in use", c.session)
	}
	return c, earlier, nil
}

func flagValue(flags []string, name string) string {
	for i, flag := range flags {
		if value, ok := strings.CutPrefix(flag, name+"="); ok {
			return value
		}
		if flag == name && i+1 < len(flags) {
			return flags[i+1]
		}
	}
	return ""
}

func (c *claude) ready() {
	fmt.Print("\x1b]2;✳ Claude Code\a")
	c.status("idle", "")
	c.hello.wait(context.Background())
	c.fire(payload{Event: "SessionStart", Source: c.source})
	c.log.note(Ready, c.session, "")
}

func (c *claude) begin(prompt draft, hook bool) {
	text := prompt.join(func(p piece) string {
		if p.chip == "" {
			return p.text
		}
		return fmt.Sprintf("\n\n<pasted_content id=%q>\n%s\n</pasted_content id=%[1]q>\n", newID()[:4], strings.TrimSuffix(p.text, "\n"))
	})
	text = strings.TrimRightFunc(strings.ReplaceAll(text, "\t", "    "), unicode.IsSpace)
	if strings.Contains(text, "<pasted_content") && strings.HasSuffix(text, `">`) {
		text += "\n"
	}
	c.mu.Lock()
	c.promptID, c.prompted = newID(), nowMS()
	c.mu.Unlock()
	c.status("busy", "")
	if hook {
		c.fire(payload{Event: "UserPromptSubmit", Prompt: text})
	}
	c.record(line{Type: "user", Origin: &origin{"human"}, Message: &message{Role: "user", Content: text}})
}

// tool gives the call that a request stands for.
func (c *claude) tool(r Request) (string, *toolInput) {
	switch {
	case r.Command != "":
		return "Bash", &toolInput{Command: r.Command, Description: "Run a command"}
	case filepath.IsAbs(r.Edit):
		return "Write", &toolInput{FilePath: r.Edit, Content: "hello\n"}
	case r.Edit != "":
		return "Write", &toolInput{FilePath: filepath.Join(c.dir, r.Edit), Content: "hello\n"}
	}
	q := toolQuestion{Question: r.Question, Header: "Question"}
	for _, label := range r.Options {
		q.Options = append(q.Options, toolOption{Label: label})
	}
	return "AskUserQuestion", &toolInput{Questions: []toolQuestion{q}}
}

func (c *claude) request(ctx context.Context, r Request) (answer, bool) {
	name, input := c.tool(r)
	id, waitingFor := "toolu_"+newID()[:8], "permission prompt"
	if r.Question != "" {
		waitingFor = "input needed"
	}
	c.mu.Lock()
	c.toolUse = id
	c.mu.Unlock()
	c.status("waiting", waitingFor)
	c.say("tool_use", block{Type: "tool_use", ID: id, Name: name, Input: input})
	c.run(ctx, payload{Event: "PreToolUse", ToolName: name, ToolInput: input, ToolUseID: id})
	for _, out := range c.run(ctx, payload{Event: "PermissionRequest", ToolName: name, ToolInput: input}) {
		var said struct {
			HookSpecificOutput struct {
				Decision struct {
					Behavior     string
					UpdatedInput struct{ Answers map[string]string }
				}
			}
		}
		if json.Unmarshal(out, &said) != nil {
			continue // not a decision
		}
		switch d := said.HookSpecificOutput.Decision; {
		case d.Behavior == deny, d.Behavior == allow && r.Question == "":
			return answer{d.Behavior, "hook"}, true
		case d.Behavior == allow && d.UpdatedInput.Answers[r.Question] != "":
			return answer{d.UpdatedInput.Answers[r.Question], "hook"}, true
		}
	}
	return answer{}, false
}

func (c *claude) resume(r Request, a answer) {
	c.status("busy", "")
	c.mu.Lock()
	id := c.toolUse
	c.mu.Unlock()
	c.hear(block{Type: "tool_result", ToolUseID: id, Content: a.value, IsError: a.value == deny})
	if name, input := c.tool(r); a.value != deny {
		c.fire(payload{Event: "PostToolUse", ToolName: name, ToolInput: input, ToolUseID: id})
	}
}

func (c *claude) end(o outcome, hook bool) {
	defer c.status("idle", "")
	stop := payload{Event: "Stop", LastMessage: o.text}
	switch o.kind {
	case Interrupted:
		if o.text != "" {
			c.hear(block{Type: "text", Text: "[Request interrupted by user for tool use]"})
		} else if !o.takenBack {
			c.hear(block{Type: "text", Text: "[Request interrupted by user]"})
		}
		return
	case Failed:
		stop.Event, stop.Error = "StopFailure", "unknown"
		if o.limited {
			stop.Error = "rate_limit"
		}
		c.record(line{Type: "assistant", Error: stop.Error, IsAPIError: true, Message: &message{
			Role: "assistant", Model: "<synthetic>", StopReason: "stop_sequence", Usage: &usage{},
			Content: []block{{Type: "text", Text: stop.LastMessage}},
		}})
	default:
		c.tokens = cmp.Or(o.tokens, c.tokens)
		c.say("end_turn", block{Type: "text", Text: o.text})
		stop.Tasks, stop.Crons, stop.StopActive = []task{}, []string{}, new(false)
	}
	if hook {
		c.fire(stop)
	}
	c.record(line{Type: "system", Subtype: "turn_duration"})
}

// stopForSubagent ends a turn whose work goes on in the background.
func (c *claude) stopForSubagent(text string) {
	c.say("end_turn", block{Type: "text", Text: text})
	c.fire(payload{Event: "Stop", LastMessage: text, Tasks: []task{{"subagent", "running"}}})
	c.record(line{Type: "system", Subtype: "turn_duration", Agents: 1})
	c.status("idle", "")
}

// wake is the news that the background work is over.
func (c *claude) wake() {
	const news = "<task-notification><task-id>1</task-id></task-notification>"
	c.status("busy", "")
	c.fire(payload{Event: "UserPromptSubmit", Prompt: news})
	c.hear(block{Type: "text", Text: news})
}

func (c *claude) leave(reason string) {
	c.fire(payload{Event: "SessionEnd", Reason: reason})
	_ = os.Remove(c.sessionFile()) // HOME may be gone already
}

// nested is a second Claude Code that a tool call started, with this one's environment.
func (c *claude) nested() {
	session := newID()
	c.fire(payload{Session: session, Event: "SessionStart", Source: "startup"})
	c.fire(payload{Session: session, Event: "UserPromptSubmit", Prompt: "A nested prompt."})
	c.fire(payload{Session: session, Event: "Stop", LastMessage: "A nested reply."})
	c.fire(payload{Session: session, Event: "SessionEnd", Reason: "other"})
}
