package claude

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/limit"
)

// backgroundTask is work that goes on in the background when Claude Code stops.
type backgroundTask struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Command string `json:"command"`
}

// endless matches commands that serve or watch until they are stopped.
var endless = lazy.Regexp(`(?:^|[\s;&|(])(?:[\w./-]*/)?(?:` +
	`(?:npm|pnpm|yarn|bun|deno|npx|make|just|task)(?: run| task)? (?:dev|start|preview|storybook)\b|` +
	`(?:next|nuxt|astro|wrangler|netlify|vercel|fastapi) (?:dev|start)\b|(?:flask|streamlit) run\b|rails s\b|php -S|` +
	`vite(?: dev| preview|\s*$| -)|docker[ -]compose\b.* up\b|tail\b.* -[a-zA-Z]*[fF]\b|sleep inf|while (?:true|:)|kubectl port-forward|` +
	`(?:serve|server|runserver|http\.server|[\w]+-server|uvicorn|gunicorn|nodemon|air|watch|watchexec|--watch\w*)(?:\.\w+)?(?:$|[\s;&|)]))`)

func (p Program) Hook(_ string, payload []byte) (programs.Event, error) {
	c, err := hooks.Payload[struct {
		hooks.Call
		Error string           `json:"error"`
		Tasks []backgroundTask `json:"background_tasks"`
	}](p, payload)
	if err != nil {
		return programs.Event{}, err
	}
	e := c.Common()
	switch c.Event {
	case "UserPromptSubmit":
		if selfWake(c.Prompt) {
			e = programs.Event{Kind: programs.Working}
		}
	case "PermissionRequest":
		e = permissionEvent(c.Call)
	case "Stop":
		e = stopEvent(c.Reply, c.Tasks)
	case "StopFailure":
		if c.Reply == "" {
			c.Reply = "API error: " + c.Error
		}
		e = limit.Failure(c.Reply, time.Now())
	}
	return c.Stamp(e), nil
}

// selfWake reports whether a prompt is Claude Code's own news of background work.
func selfWake(prompt string) bool { return strings.HasPrefix(prompt, "<task-notification>") }

func permissionEvent(c hooks.Call) programs.Event {
	kind := approve.Tool
	switch c.Tool {
	case "AskUserQuestion":
		return hooks.Question(c.Input)
	case "Bash", "PowerShell", "Monitor":
		kind = approve.Command
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		kind = approve.Edit
	}
	return programs.Event{Kind: programs.Permission, Request: hooks.Request(kind, c.Tool, c.Input, c.Dir)}
}

// stopEvent tells the end of a turn from a pause for work that will wake the agent.
func stopEvent(text string, tasks []backgroundTask) programs.Event {
	e := programs.Event{Kind: programs.Reply, Text: text}
	for _, task := range tasks {
		switch {
		case task.Status != "running" && task.Status != "pending":
		case task.Type == "subagent" || task.Type == "workflow":
			return programs.Event{Kind: programs.Working, Text: text}
		case task.Type == "shell" && !endless().MatchString(task.Command):
			e.Kind, e.Shells = programs.Working, true
		}
	}
	return e
}
