package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/fleet"
)

// A send answers within 5 s: these leave time to store the message, and to answer.
const (
	sendWait  = 3500 * time.Millisecond
	sendLimit = 4500 * time.Millisecond
)

func (t tools) addFleet(s *sdk.Server) {
	add(s, "rkflow_send", &sdk.ToolAnnotations{Title: "Message an agent", DestructiveHint: new(false), OpenWorldHint: new(true)},
		"Send a message to another agent, under your name; also to reply to one. It answers within 5 s, and does not wait for a reply. "+
			"A message that is `queued` or `delivering` will arrive by itself: do not send it again. One that is `held` waits for a person.", t.send)
	add(s, "rkflow_last", reads("Read an agent's replies"), "Give what another agent said at the ends of its last turns, oldest first.", t.last)
	add(s, "rkflow_info", reads("Describe an agent"), "Describe another agent: its state, context size, goal, dialog and queued messages.", t.info)
	add(s, "rkflow_ls", reads("List agents"),
		"List the agents, with their names, states and context sizes. Null is unknown. `you` is your own pane.", t.ls)
}

type lsInput struct {
	State string `json:"state,omitempty" jsonschema:"only agents in these states, among idle, waiting and active, with commas between"`
	on
}

type agentList struct {
	Agents []fleet.Agent `json:"agents"`
	You    string        `json:"you,omitempty"`
}

func (t tools) ls(_ context.Context, in lsInput) (agentList, error) {
	s, err := t.server(in.on)
	if err != nil {
		return agentList{}, err
	}
	agents, err := fleet.Agents(s)
	if err != nil {
		return agentList{}, err
	}
	if in.State != "" {
		states, err := mux.States(in.State)
		if err != nil {
			return agentList{}, err
		}
		agents = slices.DeleteFunc(agents, func(a fleet.Agent) bool { return !slices.Contains(states, a.Doing()) })
	}
	own, _ := s.OwnPane() // the caller need not be in this server
	return agentList{agents, own.Pane}, nil
}

// address is the input of a tool that works on one agent.
type address struct {
	To string `json:"to" jsonschema:"an agent's pane, label, name or session id, from rkflow_ls; with HOST/ before it, on that SSH host"`
	on
}

func (t tools) outbox(in address) (fleet.Outbox, error) {
	s, err := t.server(in.on)
	return fleet.Outbox{Server: s, FarServer: in.Server}, err
}

type sendInput struct {
	address
	Text  string `json:"text" jsonschema:"the message"`
	Steer *bool  `json:"steer,omitempty" jsonschema:"by default it joins a turn under way, where the program allows that; with false it waits until the agent is idle"`
}

func (t tools) send(ctx context.Context, in sendInput) (fleet.Message, error) {
	o, err := t.outbox(in.address)
	if err != nil {
		return fleet.Message{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	m, err := o.Send(ctx, fleet.Post{To: in.To, Text: in.Text, Steer: in.Steer == nil || *in.Steer, Wait: sendWait})
	if err == nil && m.Status == fleet.Failed {
		err = fmt.Errorf("the message %s failed: %s; look at the agent with rkflow_capture before you send it again", m.ID, m.Reason)
	}
	return m, err
}

type lastInput struct {
	address
	Count int `json:"count,omitempty" jsonschema:"how many replies, up to 20; by default 1"`
}

func (t tools) last(ctx context.Context, in lastInput) (fleet.Replies, error) {
	o, err := t.outbox(in.address)
	if err != nil {
		return fleet.Replies{}, err
	}
	return o.Last(ctx, in.To, cmp.Or(in.Count, 1))
}

func (t tools) info(ctx context.Context, in address) (fleet.Info, error) {
	o, err := t.outbox(in)
	if err != nil {
		return fleet.Info{}, err
	}
	return o.Info(ctx, in.To)
}
