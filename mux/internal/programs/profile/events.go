package profile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// object is a hook's input or a transcript's record, as expressions see it.
type object map[string]any

var compiled sync.Map // of expressions, by their text

func compile(text string) (*vm.Program, error) {
	if known, ok := compiled.Load(text); ok {
		return known.(*vm.Program), nil
	}
	program, err := expr.Compile(text, expr.DisableBuiltin("type"))
	if err != nil {
		return nil, fmt.Errorf("%q: %s", text, strings.SplitN(err.Error(), "\n", 2)[0])
	}
	compiled.Store(text, program)
	return program, nil
}

// value is nil where an expression fails, as it does on a field that this kind of object lacks.
func (o object) value(expression string) any {
	if expression == "" {
		return nil
	}
	program, err := compile(expression)
	if err != nil {
		return nil
	}
	value, _ := expr.Run(program, map[string]any(o))
	return value
}

func (o object) holds(expression string) bool { return o.value(expression) == true }

func (o object) text(expression string) string {
	switch value := o.value(expression).(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return launch.JSON(value)
	}
}

func (o object) number(expression string) int {
	n, _ := strconv.ParseFloat(o.text(expression), 64)
	return int(n)
}

func meanings() map[string]programs.EventKind {
	return map[string]programs.EventKind{
		"ready": programs.Ready, "cleared": programs.Ready, "prompt": programs.Prompt, "working": programs.Working,
		"command": programs.Permission, "edit": programs.Permission, "tool": programs.Permission, "question": programs.Question,
		"reply": programs.Reply, "error": programs.Failed, "interrupted": programs.Interrupted, "compacted": programs.Compacted,
		"exited": programs.Exited, "nothing": "",
	}
}

// event applies the first rule that holds.
func (o object) event(rules []Rule) (e programs.Event, found bool) {
	for _, r := range rules {
		if !o.holds(r.If) {
			continue
		}
		switch e = (programs.Event{Kind: meanings()[r.Is], Text: o.text(r.Text), Cleared: r.Is == "cleared"}); e.Kind {
		case programs.Permission:
			e.Request, e.Text = o.request(r), ""
		case programs.Failed:
			var fields failure.Fields
			if cause := programs.Cause(o.text(r.With)); cause == programs.Passing || cause == programs.Login || cause == programs.Credit {
				fields.Cause = cause
			}
			e = fields.Read(e.Text, time.Now())
		default:
		}
		return e, true
	}
	return e, false
}

// request is Unreadable, and so for a person, unless the rule finds what is asked for.
func (o object) request(r Rule) *approve.Request {
	request := &approve.Request{Kind: approve.Unreadable, Command: launch.JSON(o)}
	if dir := o.text(r.Dir); dir != "" && !filepath.IsAbs(dir) {
		return request
	}
	var paths []string
	text, isText := o.value(r.Text).(string)
	if isText {
		paths = []string{text}
	} else if json.Unmarshal([]byte(o.text(r.Text)), &paths) != nil {
		return request
	}
	switch {
	case len(paths) == 0 || slices.ContainsFunc(paths, scrape.Blank):
	case r.Is == "edit":
		request = &approve.Request{Kind: approve.Edit, Paths: paths}
	case r.Is == "command" && isText:
		request = &approve.Request{Kind: approve.Command, Command: text}
	case r.Is == "tool" && isText:
		request = &approve.Request{Kind: approve.Tool, Tool: text, Command: o.text(r.With)}
	}
	request.Dir = o.text(r.Dir)
	return request
}

// Hook gives the rules the word after the program's name as event.
func (p *Program) Hook(arg string, payload []byte) (programs.Event, error) {
	// The word names the hook that a built-in sandbox relies on, which no rule may take.
	if _, guards := programs.As[programs.Sandboxed](p.Base); p.Hooks.Events == nil || guards && arg != "" {
		return p.Base.Hook(arg, payload)
	}
	o, err := hooks.Payload[object](p, payload)
	if err != nil || o == nil {
		return programs.Event{}, err
	} else if arg != "" {
		o["event"] = arg
	}
	e, found := o.event(p.Hooks.Events)
	if !found && p.Base.Name() == p.Family {
		return p.Base.Hook(arg, payload)
	} else if e.Kind != "" {
		e.Session, e.Transcript = o.text(p.Hooks.Session), o.text(p.Hooks.Transcript)
	}
	return e, nil
}

func (p *Program) Recall(c programs.Conversation) (programs.Memory, error) {
	if p.Base.Name() == p.Family {
		inner, _ := p.inner(programs.Launch{Getenv: c.Getenv})
		c.Getenv = inner.Getenv
		return p.Base.Recall(c)
	}
	return transcript.Read(programs.Memory{Session: c.Session, Transcript: c.Transcript}, func(t *transcript.File, m *programs.Memory) {
		for _, record := range transcript.Forward[object](t, c.Offset) {
			if e, _ := record.event(p.Transcript.Events); e.Kind != "" {
				m.Events = append(m.Events, e)
			}
		}
		if u := p.Transcript.Usage; u.If != "" {
			for record := range transcript.Backward[object](t, t.Size) {
				if call, ok := u.read(record); ok {
					m.Tokens = new(call.Input + call.CacheRead + call.Output)
					break
				}
			}
		}
	})
}

func (u Usage) read(o object) (programs.Call, bool) {
	if !o.holds(u.If) {
		return programs.Call{}, false
	}
	tokens := usage.Tokens{Input: o.number(u.Input), CacheRead: o.number(u.Cached), Output: o.number(u.Output)}
	return programs.Call{ID: o.text(u.ID), Model: o.text(u.Model), Time: transcript.Written(o.text(u.Time)), Tokens: tokens}, true
}

// metered adds a profile's reading of usage to a program.
type metered struct {
	programs.Program
	usage Usage
}

func (m metered) Extends() programs.Program { return m.Program }

func (m metered) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(record object, calls *programs.Calls) {
		if call, ok := m.usage.read(record); ok {
			calls.List = append(calls.List, call)
		}
	})
}
