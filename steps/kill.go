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

type killResult struct {
	Report string `json:"report" enum:"killed" doc:"killed"`
}

func (w *World) kill() engine.Step {
	return engine.Define("kill", "Removes an agent's pane. A launched agent starts afresh at its next use.",
		func(ctx context.Context, c *engine.Call, o killOptions) (killResult, error) {
			return withAgent(ctx, w, c, Request{Kind: "kill", Agent: o.Agent}, func(_ context.Context, t agent.Turn) (killResult, error) {
				t.Force = o.Force
				return killResult{"killed"}, w.Crew.Kill(t)
			})
		})
}
