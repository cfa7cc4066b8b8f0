package program

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// custom is any terminal program. It may report with `rkflow hook custom EVENT`.
type custom struct{}

func (custom) Name() string { return "custom" }

func (custom) Traits() Traits { return Traits{Interrupt: []string{"\x03"}} }

func (custom) Launch(l Launch) (Command, error) {
	if len(l.Command) == 0 {
		return Command{}, errors.New("the agent names no program: give it use or command")
	}
	return Command{Argv: slices.Concat(l.Command, l.Args)}, nil
}

func (custom) Hook(arg string, payload []byte) (Event, error) {
	// As in a shell's $( ), the line ends that echo adds are no part of the text.
	text := strings.TrimRight(string(payload), "\r\n")
	switch arg {
	case "ready":
		return Event{Kind: Ready}, nil
	case "active":
		return Event{Kind: Prompt, Text: text}, nil
	case "idle":
		return Event{Kind: Reply, Text: text}, nil
	case "waiting":
		return Event{Kind: Question, Text: text}, nil
	case "error":
		return failure(text, time.Now()), nil
	}
	return Event{}, fmt.Errorf("unknown event %q: use ready, active, idle, waiting or error", arg)
}

func (custom) Respond(approve.Verdict) []byte { return nil }

func (custom) Recall(Conversation) (Memory, error) { return Memory{}, nil }

func (custom) Read(s screen.Screen) Reading { return waiting(findDialog(s)) }

func (custom) Defuse(prompt string) string { return prompt }

func (custom) Choose(d screen.Dialog, option int) []string { return choose(d, option) }
