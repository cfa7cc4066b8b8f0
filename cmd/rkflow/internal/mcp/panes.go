package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
)

func (t tools) addPanes(s *sdk.Server) {
	add(s, "rkflow_panes", reads("List panes"),
		"List every tmux pane, also shells and servers, with its label and command. `you` is your own pane.", t.panes)
	add(s, "rkflow_capture", reads("Read a pane"),
		"Read what a pane shows, with its agent's state and any dialog that waits for a person.", t.capture)
	add(s, "rkflow_await", reads("Wait for an agent"),
		"Wait until one of some agents is in a state. `report` is that state, or gone, or running if the time ran out.", t.await)
	add(s, "rkflow_wait", reads("Wait for a screen"),
		"Wait until a pane shows a line, or stops changing, and give its screen. For an agent, use rkflow_await.", t.wait)
}

// at is the input of a tool that works on one pane.
type at struct {
	Target string `json:"target" jsonschema:"a pane's id such as %5, or its label"`
	on
}

func (t tools) pane(in at) (mux.Server, tmux.Place, error) {
	s, err := t.server(in.on)
	if err != nil {
		return s, tmux.Place{}, err
	}
	place, err := s.Resolve(in.Target)
	if err != nil {
		err = fmt.Errorf("%w; rkflow_panes lists the panes", err)
	}
	return s, place, err
}

type paneList struct {
	Panes []mux.Listed `json:"panes"`
	You   string       `json:"you,omitempty"`
}

func (t tools) panes(_ context.Context, in on) (paneList, error) {
	s, err := t.server(in)
	if err != nil {
		return paneList{}, err
	}
	own, _ := s.OwnPane() // the caller need not be in this server
	panes, err := s.List()
	return paneList{panes, own.Pane}, err
}

type captureInput struct {
	at
	Lines uint16 `json:"lines,omitempty" jsonschema:"how many rows from above the screen to give too; by default 50"`
}

func (t tools) capture(_ context.Context, in captureInput) (mux.Captured, error) {
	s, place, err := t.pane(in.at)
	if err != nil {
		return mux.Captured{}, err
	}
	return s.Capture(place, int(cmp.Or(in.Lines, 50)), true)
}

type awaitInput struct {
	Targets     []string `json:"targets" jsonschema:"pane ids or labels; the first to reach a state ends the wait"`
	Until       string   `json:"until,omitempty" jsonschema:"states among idle, waiting and active, with commas between; by default idle,waiting"`
	AfterActive bool     `json:"after_active,omitempty" jsonschema:"count a state only once the agent has been active"`
	bounded
	on
}

func (t tools) await(ctx context.Context, in awaitInput) (mux.Waited, error) {
	if len(in.Targets) == 0 {
		return mux.Waited{}, errors.New("targets is empty: give at least one pane, from rkflow_ls")
	}
	until, badStates := mux.States(cmp.Or(in.Until, "idle,waiting"))
	s, err := t.server(in.on)
	if err := cmp.Or(badStates, err); err != nil {
		return mux.Waited{}, err
	}
	panes, err := s.Arm(in.Targets...)
	if err != nil {
		return mux.Waited{}, err
	}
	return s.Await(ctx, mux.Wait{Panes: panes, Until: until, AfterActive: in.AfterActive, Timeout: in.patience()})
}

type waitInput struct {
	at
	Regex  string `json:"regex,omitempty" jsonschema:"wait for a line that matches this RE2 pattern"`
	IdleMS uint16 `json:"idle_ms,omitempty" jsonschema:"with no regex, wait for so many milliseconds without a change; by default 500"`
	bounded
}

type sighted struct {
	TimedOut bool   `json:"timed_out"`
	Pane     string `json:"pane"`
	Screen   string `json:"screen"`
}

func (t tools) wait(ctx context.Context, in waitInput) (_ sighted, err error) {
	want := mux.Sight{Idle: time.Duration(cmp.Or(in.IdleMS, 500)) * time.Millisecond}
	if in.Regex != "" {
		if in.IdleMS != 0 {
			return sighted{}, errors.New("give regex or idle_ms, not both")
		}
		if want.Line, err = regexp.Compile(in.Regex); err != nil {
			return sighted{}, err
		}
	}
	s, place, err := t.pane(in.at)
	if err != nil {
		return sighted{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, in.patience())
	defer cancel()
	v, err := s.WaitFor(ctx, place.Ref(), want)
	late := errors.Is(err, context.DeadlineExceeded)
	if err != nil && !late {
		return sighted{}, err
	}
	return sighted{late, place.ID, strings.TrimRight(strings.Join(v.Lines, "\n"), "\n")}, nil
}
