package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type compactOptions struct {
	Agent  string `flow:"compact,agent,required" doc:"The agent whose conversation to compact"`
	Prompt string `flow:"prompt" doc:"What to say afterwards, so that it catches up; the step waits for its reply"`
}

func (o compactOptions) request() Request { return Request{Agent: o.Agent, Text: o.Prompt} }

type compactResult struct {
	Before int `json:"tokens_before" doc:"The size of its context before; 0 if unknown"`
	After  int `json:"tokens_after" doc:"The size just after the compaction; 0 if unknown"`
}

func (w *World) compact() engine.Step {
	return agentStep(w, "compact", "Has an agent replace its conversation by a summary.", true,
		func(ctx context.Context, t agent.Turn, o compactOptions) (compactResult, error) {
			t.Prompt = o.Prompt
			sizes, err := w.Crew.Compact(ctx, t)
			return compactResult(sizes), err
		})
}
