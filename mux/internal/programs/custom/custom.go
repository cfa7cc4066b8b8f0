// Package custom drives a terminal program that rkflow does not know by name.
package custom

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/failure"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/screen"
)

// Program is any terminal program. It may report with `rkflow hook custom EVENT`.
type Program struct {
	// Known lists the programs whose dialogs it may show, since it may be a wrapper of one.
	Known func() []programs.Program
}

func (Program) Name() string { return "custom" }

func (Program) Traits() programs.Traits {
	return programs.Traits{Interrupt: []string{"\x03"}, Unreadable: true}
}

func (Program) Launch(l programs.Launch) (programs.Command, error) {
	if len(l.Command) == 0 {
		return programs.Command{}, errors.New("the agent names no program: give it use or command")
	}
	return programs.Command{Argv: slices.Concat(l.Command, l.Args)}, nil
}

func (Program) Hook(arg string, payload []byte) (programs.Event, error) {
	// As in a shell's $( ), the line ends that echo adds are no part of the text.
	text := strings.TrimRight(string(payload), "\r\n")
	switch arg {
	case "ready":
		return programs.Event{Kind: programs.Ready}, nil
	case "active":
		return programs.Event{Kind: programs.Prompt, Text: text}, nil
	case "idle":
		return programs.Event{Kind: programs.Reply, Text: text}, nil
	case "waiting":
		return programs.Event{Kind: programs.Question, Text: text}, nil
	case "error":
		return failure.Read(text, time.Now()), nil
	}
	return programs.Event{}, fmt.Errorf("unknown event %q: use ready, active, idle, waiting or error", arg)
}

func (Program) Respond(approve.Verdict) []byte { return nil }

func (Program) Recall(programs.Conversation) (programs.Memory, error) { return programs.Memory{}, nil }

func (p Program) Read(s screen.Screen) programs.Reading {
	return scrape.Waiting(findDialog(s, p.Known()))
}

func (Program) Defuse(prompt string) string { return prompt }

func (Program) Choose(d screen.Dialog, option int) []string { return programs.Keys(d, option) }
