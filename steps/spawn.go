package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type spawnOptions struct {
	Agent string `flow:"spawn,agent,required" doc:"The agent to start"`
}

type spawnResult struct {
	Pane string `json:"pane" doc:"Its pane's id"`
}

func (w *World) spawn() engine.Step {
	return engine.Define("spawn", "Starts an agent now, and not at its first use.",
		func(ctx context.Context, c *engine.Call, o spawnOptions) (spawnResult, error) {
			return withAgent(ctx, w, c, Request{Kind: "spawn", Agent: o.Agent}, func(_ context.Context, t agent.Turn) (spawnResult, error) {
				r, err := w.Crew.Start(t.Agent)
				return spawnResult{r.Pane.ID}, err
			})
		})
}
