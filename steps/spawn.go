package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type spawnOptions struct {
	Agent string `flow:"spawn,agent,required" doc:"The agent to start"`
}

func (o spawnOptions) request() Request { return Request{Agent: o.Agent} }

type spawnResult struct {
	Pane string `json:"pane" doc:"Its pane's id"`
}

func (w *World) spawn() engine.Step {
	return agentStep(w, "spawn", "Starts an agent now, and not at its first use.", true,
		func(_ context.Context, t agent.Turn, _ spawnOptions) (spawnResult, error) {
			r, err := w.Crew.Start(t.Agent)
			return spawnResult{r.Pane.ID}, err
		})
}
