package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type captureOptions struct {
	Agent string `flow:"capture,agent,required" doc:"The agent to read"`
	Lines int    `flow:"lines" doc:"How many lines from the end (default 50)"`
}

func (o captureOptions) request() Request { return Request{Agent: o.Agent} }

type captureResult struct {
	Text string `json:"text" doc:"The lines, with wrapped rows joined"`
}

func (w *World) capture() engine.Step {
	return agentStep(w, "capture", "Reads an agent's pane.", false,
		func(_ context.Context, t agent.Turn, o captureOptions) (captureResult, error) {
			text, err := w.Crew.Capture(t, orElse(o.Lines, 50))
			return captureResult{text}, err
		})
}

func orElse(n, otherwise int) int {
	if n < 1 {
		return otherwise
	}
	return n
}
