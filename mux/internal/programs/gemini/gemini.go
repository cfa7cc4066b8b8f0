// Package gemini holds all that is particular to Gemini CLI.
package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is Gemini CLI. Only root can give it hooks for one launch, so it gets none.
type Program struct{}

func (Program) Name() string { return "gemini" }

func (Program) Package() string { return "@google/gemini-cli" }

func (p Program) Traits() programs.Traits {
	return programs.Traits{
		Install: launch.Install(p), Tried: "0.72.0", Settle: 150 * time.Millisecond, Warmup: 1500 * time.Millisecond, Resumes: true,
		Interrupt: []string{programs.Esc}, Fresh: "/clear", Compact: "/compress", Suggests: true, Forgets: true, Unhooked: true, NoMCP: true,
	}
}

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	cmd := programs.Command{Argv: launch.Start(l, p)}
	if !launch.Sets(l, "--approval-mode", "--yolo", "-y") {
		cmd.Argv = append(cmd.Argv, "--approval-mode", "default")
	}
	if l.Session != "" && !launch.Sets(l, "--resume", "-r", "--session-id", "--session-file") {
		flag := "--session-id"
		if findTranscript(l.Getenv, l.Session) != "" {
			flag = "--resume"
		}
		cmd.Argv, cmd.Session = append(cmd.Argv, flag, l.Session), l.Session
	}
	cmd.Argv = slices.Concat(cmd.Argv, launch.Model(l), l.Args)
	return cmd, nil
}

func (p Program) Setup(rkflow string, getenv func(string) string) programs.Setup {
	return hooks.Setup(p, rkflow, filepath.Join(configDir(getenv), "settings.json"),
		"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd")
}

// Hook reads the hooks that a user has added to Gemini CLI's own settings.
func (p Program) Hook(_ string, payload []byte) (programs.Event, error) {
	c, err := hooks.Payload[struct {
		hooks.Call
		Response string `json:"prompt_response"`
		Details  struct {
			Type    string `json:"type"`
			Command string `json:"command"`
			File    string `json:"filePath"`
			Tool    string `json:"toolName"`
			Title   string `json:"title"`
		} `json:"details"`
	}](p, payload)
	if err != nil {
		return programs.Event{}, err
	}
	e := c.Common()
	switch d := c.Details; {
	case c.Event == "SessionStart" && c.Source == "resume":
		c.Transcript = "" // it names a file that is never used
	case c.Event == "BeforeAgent":
		e = programs.Event{Kind: programs.Prompt, Text: c.Prompt}
	case c.Event == "BeforeTool" && c.Tool == "ask_user":
		e = hooks.Question(c.Input)
	case c.Event == "BeforeTool", c.Event == "AfterTool":
		e = programs.Event{Kind: programs.Working}
	case c.Event == "AfterAgent" && c.Response == "[no response text]":
		e = programs.Event{Kind: programs.Failed, Text: "Gemini CLI ended its turn with no response"}
	case c.Event == "AfterAgent":
		e = programs.Event{Kind: programs.Reply, Text: strings.TrimRight(c.Response, " ")}
	case c.Event != "Notification" || d.Type == "" || d.Type == "ask_user":
	case d.Type == "exec" && d.Command != "":
		e = programs.Event{Kind: programs.Permission, Request: &approve.Request{Kind: approve.Command, Tool: "run_shell_command", Command: d.Command}}
	case d.Type == "edit" && d.File != "":
		e = programs.Event{Kind: programs.Permission, Request: &approve.Request{Kind: approve.Edit, Paths: []string{d.File}}}
	case d.Tool != "":
		e = programs.Event{Kind: programs.Permission, Request: &approve.Request{Kind: approve.Tool, Tool: d.Tool}}
	default:
		e = programs.Event{Kind: programs.Permission, Request: &approve.Request{Kind: approve.Unreadable, Command: d.Title}}
	}
	return c.Stamp(e), nil
}

func (Program) Respond(approve.Verdict) []byte { return nil }

func (Program) Defuse(prompt string) string {
	// It trims a prompt before it looks for a command.
	if defuse.CommandLike(prompt) {
		prompt = defuse.Filler + prompt
	}
	// It takes @word for any file with that word in its name, and inlines the file.
	return defuse.Closed(defuse.Staying(mention().ReplaceAllStringFunc(prompt, func(m string) string {
		return `\` + strings.TrimPrefix(m, `\`)
	})))
}

var mention = lazy.Regexp(`\\?@[^\s@]`)

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }
