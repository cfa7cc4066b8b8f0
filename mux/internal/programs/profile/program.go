package profile

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is a profile's program. What the profile does not say is left to Base.
type Program struct {
	Resolved
	Base programs.Program
}

func (p *Program) Name() string { return p.Family }

// Extends gives the program that has the optional interfaces, unless the profile has its own reading of usage.
func (p *Program) Extends() programs.Program {
	if p.Transcript.Usage.If != "" {
		return metered{p.Base, p.Transcript.Usage}
	}
	return p.Base
}

func (p *Program) Package() string { return p.Resolved.Package }

func keys() map[string]string { return map[string]string{"esc": programs.Esc, "ctrl-c": "\x03"} }

func (p *Program) Traits() programs.Traits {
	t := p.Base.Traits()
	if p.Package() != "" {
		t.Install = launch.Install(p)
	}
	t.Install, t.Tried = cmp.Or(p.Install, t.Install), cmp.Or(p.Tried, t.Tried)
	t.Fresh, t.Compact = cmp.Or(p.Fresh, t.Fresh), cmp.Or(p.Compact, t.Compact)
	t.Settle, t.Warmup = cmp.Or(duration(p.Settle), t.Settle), cmp.Or(duration(p.Warmup), t.Warmup)
	t.Effort, t.Instructions = t.Effort || p.Effort != nil, t.Instructions || p.Instructions != nil
	t.Resumes = t.Resumes || p.Resume != nil
	t.NoMCP = p.MCP == nil && (t.NoMCP || t.Unreadable)
	t.NoTranscript = t.NoTranscript || t.Unreadable
	if t.Unreadable = t.Unreadable && p.Input == ""; t.Unreadable {
		t.Ready, t.Busy = p.Ready, p.Busy
	}
	if len(p.Command) > 0 {
		t.Command = p.Command[0]
	}
	if p.Interrupt != nil {
		t.Interrupt = nil
	}
	for _, key := range p.Interrupt {
		t.Interrupt = append(t.Interrupt, keys()[key])
	}
	return t
}

// CheckSandbox takes a profile's word for its sandbox.
func (p *Program) CheckSandbox(l programs.Launch) error {
	if p.Sandbox != nil {
		return nil
	} else if base, ok := programs.As[programs.Sandboxed](p.Base); ok {
		inner, _ := p.inner(l)
		return base.CheckSandbox(inner)
	}
	return errors.New("its profile names no sandbox")
}

func (p *Program) Launch(l programs.Launch) (programs.Command, error) {
	if p.Fault != "" {
		return programs.Command{}, errors.New(p.Fault)
	}
	inner, env := p.inner(l)
	cmd, err := p.Base.Launch(inner)
	if cmd.Env = append(env, cmd.Env...); p.Start != nil {
		cmd.Session = l.Session
	}
	if cmd.Files == nil {
		cmd.Files = map[string]string{}
	}
	for name, content := range p.Files {
		cmd.Files[name] = string(content)
	}
	return cmd, err
}

// inner gives the launch that is left to Base, and the variables that the profile sets.
func (p *Program) inner(l programs.Launch) (_ programs.Launch, env []string) {
	var mcp string
	if l.MCP != nil {
		mcp = launch.MCPConfig(l.MCP)
	}
	values := strings.NewReplacer("{model}", l.Model, "{effort}", l.Effort, "{instructions}", l.Instructions,
		"{session}", l.Session, "{scratch}", l.Scratch, "{dir}", l.Dir, "{mcp}", mcp)
	outer := l.Getenv
	fill := func(words ...string) (filled []string) {
		for _, word := range words {
			if rest, atHome := strings.CutPrefix(word, "~/"); atHome {
				word = launch.Env(outer, "HOME") + "/" + rest
			}
			filled = append(filled, values.Replace(word))
		}
		return filled
	}
	own := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		own[name] = fill(p.Env[name])[0]
		env = append(env, name+"="+own[name])
	}
	l.Getenv = func(name string) string {
		if value, set := own[name]; set {
			return value
		}
		return launch.Env(outer, name)
	}
	if len(l.Command) == 0 {
		l.Command = fill(p.Command...)
	}
	args := fill(p.Args...)
	for _, arg := range l.Args { // a flag of the flow's replaces the profile's
		if flag, _, _ := strings.Cut(arg, "="); strings.HasPrefix(flag, "--") {
			args = withoutFlag(args, flag)
		}
	}
	// pass reports whether Base has still to see to a setting. With the flags by which Base may know that, it replaces one in the profile's args.
	pass := func(wanted bool, words Words, flags ...string) bool {
		if wanted && flags != nil && (words != nil || p.Base.Traits().Unreadable) {
			flags = words.ownFlag()
		}
		for _, flag := range flags {
			if wanted {
				args = withoutFlag(args, flag)
			}
		}
		if wanted && !launch.Sets(programs.Launch{Args: l.Args}, words.ownFlag()...) {
			args = append(args, fill(words...)...)
		}
		return wanted && words == nil
	}
	if !pass(l.Model != "", p.Model, "--model", "-m") {
		l.Model = ""
	}
	if !pass(l.Effort != "", p.Effort, "--effort", "--reasoning-effort") {
		l.Effort = ""
	}
	if !pass(l.Instructions != "", p.Instructions) {
		l.Instructions = ""
	}
	if !pass(l.MCP != nil, p.MCP) {
		l.MCP = nil
	}
	if l.Sandbox && p.Sandbox != nil {
		args, l.Sandbox = append(args, fill(p.Sandbox...)...), false
	}
	// A conversation that has had no prompt may not have been saved.
	_, unsaved := os.Stat(l.Transcript)
	resumes := l.Resume && p.Resume != nil && (l.Transcript == "" || unsaved == nil)
	pass(resumes, p.Resume)
	pass(!resumes, p.Start)
	l.Args = append(args, l.Args...)
	return l, env
}

// ownFlag gives the flag that stands for a setting alone. One that takes KEY=VALUE, as -c does, also serves others.
func (w Words) ownFlag() []string {
	if len(w) == 0 || len(w) > 1 && strings.Contains(w[1], "=") {
		return nil
	}
	return w[:1]
}

// withoutFlag removes a flag, with the words that follow it up to the next.
func withoutFlag(args []string, flag string) []string {
	var inside bool
	return slices.DeleteFunc(args, func(arg string) bool {
		if strings.HasPrefix(arg, "-") {
			inside = arg == flag || strings.HasPrefix(arg, flag+"=")
		}
		return inside
	})
}

func (p *Program) Respond(v approve.Verdict) []byte {
	switch {
	case p.Hooks.Allow == "":
		return p.Base.Respond(v)
	case v.Decision == approve.Allow:
		return []byte(p.Hooks.Allow + "\n")
	case v.Decision == approve.Deny:
		return []byte(strings.ReplaceAll(p.Hooks.Deny, "{reason}", hooks.Refusal(v)) + "\n")
	}
	return nil
}

// Defuse takes a program with an input box to have the commands that most have.
func (p *Program) Defuse(prompt string) string {
	if p.Input == "" || !p.Base.Traits().Unreadable {
		return p.Base.Defuse(prompt)
	} else if defuse.CommandLike(prompt) {
		prompt = defuse.Filler + prompt
	}
	return defuse.Closed(defuse.Staying(prompt))
}

func (p *Program) Choose(d screen.Dialog, option int) []string { return p.Base.Choose(d, option) }
