package program

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
)

// claudeTask is work that goes on in the background when Claude Code stops.
type claudeTask struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Command string `json:"command"`
}

// endless matches commands that serve or watch until they are stopped.
var endless = lazy(`(?:^|[\s;&|(])(?:[\w./-]*/)?(?:` +
	`(?:npm|pnpm|yarn|bun|deno|npx|make|just|task)(?: run| task)? (?:dev|start|preview|storybook)\b|` +
	`(?:next|nuxt|astro|wrangler|netlify|vercel|fastapi) (?:dev|start)\b|(?:flask|streamlit) run\b|rails s\b|php -S|` +
	`vite(?: dev| preview|\s*$| -)|docker[ -]compose\b.* up\b|tail\b.* -[a-zA-Z]*[fF]\b|sleep inf|while (?:true|:)|kubectl port-forward|` +
	`(?:serve|server|runserver|http\.server|[\w]+-server|uvicorn|gunicorn|nodemon|air|watch|watchexec|--watch\w*)(?:\.\w+)?(?:$|[\s;&|)]))`)

func (p claude) Hook(_ string, payload []byte) (Event, error) {
	c, err := payloadOf[struct {
		hookCall
		Error string       `json:"error"`
		Tasks []claudeTask `json:"background_tasks"`
	}](p, payload)
	if err != nil {
		return Event{}, err
	}
	e := c.common()
	switch c.Event {
	case "UserPromptSubmit":
		if selfWake(c.Prompt) {
			e = Event{Kind: Working}
		}
	case "PermissionRequest":
		e = claudeAsks(c.hookCall)
	case "Stop":
		e = claudeStop(c.Reply, c.Tasks)
	case "StopFailure":
		if c.Reply == "" {
			c.Reply = "API error: " + c.Error
		}
		e = failure(c.Reply, time.Now())
	}
	return c.stamp(e), nil
}

// selfWake reports whether a prompt is Claude Code's own news of background work.
func selfWake(prompt string) bool { return strings.HasPrefix(prompt, "<task-notification>") }

func claudeAsks(c hookCall) Event {
	kind := approve.Tool
	switch c.Tool {
	case "AskUserQuestion":
		return question(c.Input)
	case "Bash", "PowerShell", "Monitor":
		kind = approve.Command
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		kind = approve.Edit
	}
	return Event{Kind: Permission, Request: request(kind, c.Tool, c.Input, c.Dir)}
}

// claudeStop tells the end of a turn from a pause for work that will wake the agent.
func claudeStop(text string, tasks []claudeTask) Event {
	e := Event{Kind: Reply, Text: text}
	for _, task := range tasks {
		switch {
		case task.Status != "running" && task.Status != "pending":
		case task.Type == "subagent" || task.Type == "workflow":
			return Event{Kind: Working, Text: text}
		case task.Type == "shell" && !endless().MatchString(task.Command):
			e.Kind, e.Shells = Working, true
		}
	}
	return e
}
