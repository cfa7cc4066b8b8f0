package steps

import (
	"context"
	"strings"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type sendOptions struct {
	Agent string   `flow:"send,agent,required" doc:"The agent to send to"`
	Text  string   `flow:"text,oneof=what" doc:"Text to paste"`
	Keys  []string `flow:"keys,oneof=what" doc:"Keys to press, by their tmux names"`
	Enter *bool    `flow:"enter" doc:"Press Enter after the text (default true)"`
	Force bool     `flow:"force" doc:"Send although the agent is at work"`
}

func (o sendOptions) request() Request {
	return Request{Agent: o.Agent, Text: o.Text + strings.Join(o.Keys, " ")}
}

type sendResult struct {
	Report string `json:"report" enum:"delivered|staged|sent" doc:"delivered; staged without enter; sent for keys"`
}

func (w *World) send() engine.Step {
	return agentStep(w, "send", "Sends an agent text or keys, and does not wait for its answer.", true,
		func(ctx context.Context, t agent.Turn, o sendOptions) (sendResult, error) {
			t.Prompt, t.Force = o.Text, o.Force
			switch {
			case o.Keys != nil:
				return sendResult{"sent"}, w.Crew.Keys(ctx, t, o.Keys)
			case o.Enter != nil && !*o.Enter:
				return sendResult{"staged"}, w.Crew.Send(ctx, t, false)
			}
			return sendResult{"delivered"}, w.Crew.Send(ctx, t, true)
		})
}
