package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type killOptions struct {
	Agent string `flow:"kill,agent,required" doc:"The agent to remove"`
	Force bool   `flow:"force" doc:"Also if it works or waits"`
}

func (o killOptions) request() Request { return Request{Agent: o.Agent} }

type killResult struct {
	Report string `json:"report" enum:"killed" doc:"killed"`
}

func (w *World) kill() engine.Step {
	return agentStep(w, "kill", "Removes an agent's pane. A launched agent starts afresh at its next use.", true,
		func(_ context.Context, t agent.Turn, o killOptions) (killResult, error) {
			t.Force = o.Force
			return killResult{"killed"}, w.Crew.Kill(t)
		})
}
