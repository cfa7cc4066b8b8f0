package program

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// gemini is Gemini CLI. Only root can give it hooks for one launch, so it gets none.
type gemini struct{}

func (gemini) Name() string { return "gemini" }

func (gemini) pkg() string { return "@google/gemini-cli" }

func (p gemini) Traits() Traits {
	return Traits{
		Install: install(p), Tried: "0.72.0", Settle: 150 * time.Millisecond, Warmup: 1500 * time.Millisecond,
		Interrupt: []string{esc}, Fresh: "/clear", Compact: "/compress", Forgets: true, Unhooked: true, NoMCP: true,
	}
}

func (p gemini) Launch(l Launch) (Command, error) {
	cmd := Command{Argv: l.start(p)}
	if !l.sets("--approval-mode", "--yolo", "-y") {
		cmd.Argv = append(cmd.Argv, "--approval-mode", "default")
	}
	if l.Session != "" && !l.sets("--resume", "-r", "--session-id", "--session-file") {
		flag := "--session-id"
		if geminiTranscript(l.Getenv, l.Session) != "" {
			flag = "--resume"
		}
		cmd.Argv, cmd.Session = append(cmd.Argv, flag, l.Session), l.Session
	}
	cmd.Argv = slices.Concat(cmd.Argv, l.model(), l.Args)
	return cmd, nil
}

func (p gemini) setup(rkflow string, getenv func(string) string) Setup {
	return hookSetup(p, rkflow, filepath.Join(geminiHome(getenv), "settings.json"),
		"SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent", "SessionEnd")
}

// Hook reads the hooks that a user has added to Gemini CLI's own settings.
func (p gemini) Hook(_ string, payload []byte) (Event, error) {
	c, err := payloadOf[struct {
		hookCall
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
		return Event{}, err
	}
	e := c.common()
	switch d := c.Details; {
	case c.Event == "SessionStart" && c.Source == "resume":
		c.Transcript = "" // it names a file that is never used
	case c.Event == "BeforeAgent":
		e = Event{Kind: Prompt, Text: c.Prompt}
	case c.Event == "BeforeTool" && c.Tool == "ask_user":
		e = question(c.Input)
	case c.Event == "BeforeTool", c.Event == "AfterTool":
		e = Event{Kind: Working}
	case c.Event == "AfterAgent" && c.Response == "[no response text]":
		e = Event{Kind: Failed, Text: "Gemini CLI ended its turn with no response"}
	case c.Event == "AfterAgent":
		e = Event{Kind: Reply, Text: strings.TrimRight(c.Response, " ")}
	case c.Event != "Notification" || d.Type == "" || d.Type == "ask_user":
	case d.Type == "exec" && d.Command != "":
		e = Event{Kind: Permission, Request: &approve.Request{Kind: approve.Command, Tool: "run_shell_command", Command: d.Command}}
	case d.Type == "edit" && d.File != "":
		e = Event{Kind: Permission, Request: &approve.Request{Kind: approve.Edit, Paths: []string{d.File}}}
	case d.Tool != "":
		e = Event{Kind: Permission, Request: &approve.Request{Kind: approve.Tool, Tool: d.Tool}}
	default:
		e = Event{Kind: Permission, Request: &approve.Request{Kind: approve.Unreadable, Command: d.Title}}
	}
	return c.stamp(e), nil
}

func (gemini) Respond(approve.Verdict) []byte { return nil }

func (gemini) Defuse(prompt string) string {
	// It trims a prompt before it looks for a command.
	if commandLike(prompt) {
		prompt = filler + prompt
	}
	// It takes @word for any file with that word in its name, and inlines the file.
	return closed(staying(geminiMention().ReplaceAllStringFunc(prompt, func(m string) string {
		return `\` + strings.TrimPrefix(m, `\`)
	})))
}

var geminiMention = lazy(`\\?@[^\s@]`)

func (gemini) Choose(d screen.Dialog, option int) []string { return choose(d, option) }
