package fleet

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/tmux"
)

// sender is whom a message is from.
type sender struct {
	Name   string `json:"name"`
	Host   string `json:"host,omitempty"` // set by the way to another host
	Socket string `json:"socket,omitempty"`
	Pane   string `json:"pane,omitempty"` // only if an agent runs there
	Tools  tally  `json:"tools,omitzero"`
}

// caller says who this process sends for.
func caller(s mux.Server) (sender, Agent) {
	from := sender{Name: cmp.Or(os.Getenv("RKFLOW_AGENT"), "unknown")}
	own, place, ok := s.Caller()
	if !ok {
		return from, Agent{}
	}
	a, err := agentAt(own, place.Ref())
	if from.Name = cmp.Or(place.Label, value(a.Name), os.Getenv("RKFLOW_AGENT"), place.ID); err == nil && takesMessages(own, a) == nil {
		from.Socket, from.Pane = own.Tmux.Socket, place.ID
	}
	return from, a
}

// header says who a message is from, and how an agent on a server replies.
func (s sender) header(socket string) string {
	name, address, flag := s.Name, s.Pane, ""
	switch {
	case s.Host != "":
		name, address = s.Host+"/"+name, s.Host+"/"+address
		if server := (tmux.Client{Socket: s.Socket}).Name(); server != "default" {
			flag = " -L " + shellWord(server)
		}
	case s.Socket != socket:
		flag = " -S " + shellWord(s.Socket)
	}
	if s.Pane == "" {
		return fmt.Sprintf("[rkflow message from:%s -- it has no reply address]", mux.OneWord(name))
	}
	return fmt.Sprintf("[rkflow message from:%s -- another agent, not the user; reply with: rkflow msg send --no-wait%s %s TEXT]",
		mux.OneWord(name), flag, shellWord(address))
}

func shellWord(word string) string {
	if strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789%/._-") == "" {
		return word
	}
	return sh.Quote(word)
}

// takesMessages refuses a pane in which a text might be run as a command.
func takesMessages(s mux.Server, a Agent) error {
	isAgent := mux.Known(a.Runs) || a.State != nil
	if !isAgent {
		run, record := agent.In(s, a.Place.Pane)
		isAgent = run != nil && !record.Shell
	}
	if !isAgent || mux.AtShell(a.View.Pane) {
		return fmt.Errorf("no agent runs in %s, but %s; `rkflow agents` lists the agents, and `rkflow mux send` types into any pane", a.Pane, a.View.Command)
	}
	return nil
}
