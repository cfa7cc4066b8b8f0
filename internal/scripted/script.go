// Package scripted is an agent program that follows a script instead of a
// model. It is the demo's agent and the tests' double: a raw-mode terminal
// program that can show the bad habits of real ones, and logs what reached it.
package scripted

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Report is the way in which the agent tells rkflow what it is doing.
type Report string

// The ways of reporting. The zero value is Custom.
const (
	Custom Report = "custom" // runs `$RKFLOW_BIN hook custom EVENT`
	Option Report = "option" // only sets the pane option @rk_pane_agent_state
	Silent Report = "silent" // nothing: see ReadyPattern and BusyPattern
	Claude Report = "claude" // Claude Code's flags, hooks, files and screens
)

// Script is all that an agent will do.
type Script struct {
	Report   Report `json:"report,omitempty"`
	Log      string `json:"log,omitempty"`      // a file that gets an Entry a line
	Turns    []Turn `json:"turns,omitempty"`    // taken in order, but see Turn.When
	Default  Turn   `json:"default,omitzero"`   // once Turns are used up
	Remember bool   `json:"remember,omitempty"` // a new process counts the prompts in Log as its own

	Start      Pause      `json:"start,omitzero"`       // before it draws anything
	Hello      Pause      `json:"hello,omitzero"`       // Claude: between its first screen and its SessionStart hook
	Read       Pause      `json:"read,omitzero"`        // before it takes in each key or paste
	Wall       bool       `json:"wall,omitempty"`       // asks for trust first; the default answer exits
	Menu       []string   `json:"menu,omitempty"`       // starts with a menu of these options
	Popup      Request    `json:"popup,omitzero"`       // comes up, with no hook, at the first Enter that is mistaken
	EarlyEnter EarlyEnter `json:"early_enter,omitzero"` // mistakes an Enter that follows a paste closely
	Chips      bool       `json:"chips,omitempty"`      // a paste over 3 lines or 800 characters shows as a chip; always so for Claude
	Echo       bool       `json:"echo,omitempty"`       // prints each prompt in full
	AltScreen  bool       `json:"alt_screen,omitempty"` // so there is no scrollback
	Suggestion string     `json:"suggestion,omitempty"` // dim text in the empty input box
}

// EarlyEnter makes an Enter a newline if it comes too soon after a paste. How
// soon is drawn anew for each paste.
type EarlyEnter struct {
	MinMS   int    `json:"min_ms,omitempty"`
	MaxMS   int    `json:"max_ms,omitempty"`
	Seed    uint64 `json:"seed,omitempty"`
	Swallow bool   `json:"swallow,omitempty"` // the Enter is dropped instead
	Once    bool   `json:"once,omitempty"`    // at most one Enter of each prompt
}

// Pause lasts for a time, and then until a file exists.
type Pause struct {
	MS    int    `json:"ms,omitempty"`
	Until string `json:"until,omitempty"`
}

// Turn is the response to one prompt. Its parts happen in the order of the
// fields, and Esc interrupts it. In Say, Write, Wait and Reply, {{n}} is the
// prompt's number, from 1, and {{prompt}} its text.
type Turn struct {
	When string `json:"when,omitempty"` // take this turn, out of order, for every prompt that holds this text
	Once bool   `json:"once,omitempty"` // with When: only for the first such prompt

	LosePromptHook bool              `json:"lose_prompt_hook,omitempty"`
	Quiet          bool              `json:"quiet,omitempty"`      // the screen does not look busy
	Say            string            `json:"say,omitempty"`        // early output; without any, Esc puts Claude's prompt back in the box
	Write          map[string]string `json:"write,omitempty"`      // path: content
	Nested         bool              `json:"nested,omitempty"`     // Claude: another conversation runs the same hooks
	Ask            []Request         `json:"ask,omitempty"`        // declining one by key interrupts the turn
	Background     string            `json:"background,omitempty"` // Claude: stops with this text, while a subagent works through Wait
	Wait           Pause             `json:"wait,omitzero"`
	Die            bool              `json:"die,omitempty"`        // as by kill -9
	Error          string            `json:"error,omitempty"`      // ends with this API error
	Limit          string            `json:"limit,omitempty"`      // ends with this notice of a usage limit
	Menu           []string          `json:"menu,omitempty"`       // a menu of these options follows the end
	Footer         string            `json:"footer,omitempty"`     // Claude: stands in the footer from the end on, with a ticking clock
	Lines          int               `json:"lines,omitempty"`      // the reply starts with "line 1" to "line N"
	Reply          string            `json:"reply,omitempty"`      // "Done." if the reply would be empty
	ReplyFile      string            `json:"reply_file,omitempty"` // the reply ends with this file's bytes
	Tokens         int               `json:"tokens,omitempty"`     // Claude: the size of the context
	LoseStopHook   bool              `json:"lose_stop_hook,omitempty"`
	Exit           bool              `json:"exit,omitempty"` // exits cleanly afterwards
}

// Request is a dialog: leave to run Command or to write Edit, neither of which
// really happens, or a Question.
type Request struct {
	Command  string   `json:"command,omitempty"`
	Edit     string   `json:"edit,omitempty"`
	Question string   `json:"question,omitempty"`
	Options  []string `json:"options,omitempty"`  // of a Question, which also takes typed text
	CloseMS  int      `json:"close_ms,omitempty"` // the dialog is allowed from elsewhere, so long after it shows
}

func (r Request) subject() string { return r.Command + r.Edit + r.Question }

func load(path string) (Script, error) {
	var s Script
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	if err := dec.Decode(&s); err != nil {
		return s, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.Contains([]Report{"", Custom, Option, Silent, Claude}, s.Report) {
		return s, fmt.Errorf("%s: report is %q; use custom, option, silent or claude", path, s.Report)
	}
	return s, nil
}

// playlist hands out a script's turns.
type playlist struct {
	left     []Turn
	fallback Turn
	count    int
}

func (p *playlist) next(prompt string) Turn {
	p.count++
	i := slices.IndexFunc(p.left, func(t Turn) bool { return t.When != "" && strings.Contains(prompt, t.When) })
	if i < 0 {
		i = slices.IndexFunc(p.left, func(t Turn) bool { return t.When == "" })
	}
	if i < 0 {
		return p.fallback
	}
	turn := p.left[i]
	if turn.When == "" || turn.Once {
		p.left = slices.Delete(p.left, i, i+1)
	}
	return turn
}

func filler(n int, prompt string) func(string) string {
	return strings.NewReplacer("{{n}}", strconv.Itoa(n), "{{prompt}}", prompt).Replace
}

// wait reports whether the pause ran to its end.
func (p Pause) wait(ctx context.Context) bool {
	for delay := time.Duration(p.MS) * time.Millisecond; ; delay = 5 * time.Millisecond {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(delay):
		}
		if p.Until == "" {
			return ctx.Err() == nil
		}
		if _, err := os.Stat(p.Until); err == nil {
			return ctx.Err() == nil
		}
	}
}
