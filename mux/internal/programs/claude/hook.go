package claude

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
)

// backgroundTask is work that goes on in the background when Claude Code stops.
type backgroundTask struct {
	Status string `json:"status"`
}

// wakeup is a prompt that Claude Code has scheduled for itself.
type wakeup struct {
	Prompt    string `json:"prompt"`
	Recurring bool   `json:"recurring"`
	At        int64  `json:"next_fire_at"` // in Unix milliseconds
}

func (p Program) Hook(arg string, payload []byte) (programs.Event, error) {
	c, err := hooks.Payload[struct {
		hooks.Call
		Error   string           `json:"error"`
		Tasks   []backgroundTask `json:"background_tasks"`
		Wakeups []wakeup         `json:"session_crons"`
	}](p, payload)
	if err != nil {
		return programs.Event{}, err
	}
	if dir, ok := strings.CutPrefix(arg, confine); ok {
		return programs.Event{}, confined(c.Call, dir)
	}
	e := c.Common()
	switch c.Event {
	case "UserPromptSubmit":
		if selfWake(c.Prompt) {
			e = programs.Event{Kind: programs.Working, Woken: true}
		}
	case "PermissionRequest":
		e = permissionEvent(c.Call)
	case "Stop":
		e = stopEvent(c.Reply, c.Tasks, c.Wakeups)
	case "StopFailure":
		if c.Reply == "" {
			c.Reply = "API error: " + c.Error
		}
		e = failure.Fields{Cause: causeOf(c.Error)}.Read(c.Reply, time.Now())
	}
	return c.Stamp(e), nil
}

// causeOf reads Claude Code's code for an error.
func causeOf(code string) programs.Cause {
	switch code {
	case "server_error", "overloaded", "rate_limit":
		return programs.Passing
	case "authentication_failed", "oauth_org_not_allowed":
		return programs.Login
	case "billing_error":
		return programs.Credit
	}
	return ""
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
// A wake-up that recurs is none of that: it would make the turn last for ever.
func stopEvent(text string, tasks []backgroundTask, wakeups []wakeup) programs.Event {
	e := programs.Event{Kind: programs.Reply, Text: text}
	for _, task := range tasks {
		e.Shells = e.Shells || task.Status == "running" || task.Status == "pending"
	}
	for _, w := range wakeups {
		if at := time.UnixMilli(w.At); w.Recurring {
			e.Recurs = true
		} else if e.Shells, e.Wakeups = true, append(e.Wakeups, w.Prompt); w.At > 0 && (e.Until.IsZero() || at.Before(e.Until)) {
			e.Until = at
		}
	}
	if e.Shells {
		e.Kind = programs.Working
	}
	return e
}
