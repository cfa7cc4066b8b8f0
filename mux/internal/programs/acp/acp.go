// Package acp drives any program that speaks the Agent Client Protocol. Such a program has no screen and no hooks.
// So a host of rkflow's own runs it, draws a screen and reports for it. This package is what rkflow knows of that
// host, whose code is in the folder below.
package acp

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
	"github.com/rkflow/rkflow/mux/screen"
)

// HostCommand is the subcommand of rkflow that runs the host. A file of Settings follows it, and then the agent's command.
const HostCommand = "acp-host"

// Settings is what a launch tells the host.
type Settings struct {
	Dir        string        `json:"dir"`
	Transcript string        `json:"transcript"`
	Session    string        `json:"session,omitempty"` // the conversation to restore
	Model      string        `json:"model,omitempty"`
	MCP        *programs.MCP `json:"mcp,omitempty"`
}

// Program is the host, with an agent behind it.
type Program struct {
	Known func() []programs.Program // the agent may be one of these
}

// behindVariable names the agent's program, where the command may be a wrapper.
const behindVariable = "RKFLOW_ACP_PROGRAM"

func (Program) Name() string { return "acp" }

// Traits has Forgets, as the protocol does not say what a conversation keeps of a turn that fails or is cancelled.
func (Program) Traits() programs.Traits {
	return programs.Traits{Interrupt: []string{programs.Esc}, Protocol: true, Forgets: true, NoTranscript: true}
}

func (p Program) Launch(l programs.Launch) (programs.Command, error) {
	if len(l.Command) == 0 {
		return programs.Command{}, errors.New("use: acp needs a command, which starts a program that speaks the Agent Client Protocol")
	}
	const file = "acp.json"
	s := Settings{Dir: l.Dir, Transcript: filepath.Join(l.Scratch, "acp.jsonl"), Model: l.Model, MCP: l.MCP}
	if l.Resume {
		s.Session = l.Session
	}
	asking, err := p.ask(l)
	files := map[string]string{file: launch.JSON(s)}
	maps.Copy(files, asking.Files)
	return programs.Command{
		Argv: slices.Concat(l.Command, l.Args), Env: asking.Env, Files: files,
		Through: []string{HostCommand, filepath.Join(l.Scratch, file)},
	}, err
}

// ask gives what makes the agent ask, if it is a known program that needs that.
func (p Program) ask(l programs.Launch) (programs.Command, error) {
	if p.Known == nil {
		return programs.Command{}, nil
	}
	for _, known := range p.Known() {
		if asker, ok := known.(programs.Asker); ok && (known.Name() == filepath.Base(l.Command[0]) || known.Name() == launch.Env(l.Getenv, behindVariable)) {
			return asker.Ask(l)
		}
	}
	return programs.Command{}, nil
}

// Hook takes an event as it is.
func (p Program) Hook(_ string, payload []byte) (programs.Event, error) {
	return hooks.Payload[programs.Event](p, payload)
}

// Respond gives the host the verdict as JSON.
func (Program) Respond(v approve.Verdict) []byte {
	if v.Decision != approve.Allow && v.Decision != approve.Deny {
		return nil
	}
	return []byte(launch.JSON(v) + "\n")
}

// Defuse keeps a prompt from being one of the agent's slash commands, which the protocol sends as plain prompts.
func (Program) Defuse(prompt string) string {
	if defuse.CommandLike(prompt) {
		return defuse.Filler + prompt
	}
	return prompt
}

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }

// Record is a line of the host's transcript.
type Record struct {
	Event  programs.Event  `json:"event"`
	Tokens *int            `json:"tokens,omitempty"` // the size of the context
	Calls  []programs.Call `json:"calls,omitempty"`
}

func (Program) Recall(c programs.Conversation) (programs.Memory, error) {
	return transcript.Read(programs.Memory{Session: c.Session, Transcript: c.Transcript}, func(t *transcript.File, m *programs.Memory) {
		for _, r := range transcript.Forward[Record](t, c.Offset) {
			m.Events = append(m.Events, r.Event)
		}
		for last := range transcript.Backward[Record](t, t.Size) {
			m.Tokens = last.Tokens
			break
		}
	})
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(r Record, calls *programs.Calls) { calls.List = append(calls.List, r.Calls...) })
}
