package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type answerOptions struct {
	Agent  string   `flow:"answer,agent,required" doc:"The agent to answer"`
	Choose string   `flow:"choose,oneof=how" doc:"policy, allow, always, deny, or the text of one of its dialog's options"`
	Text   string   `flow:"text,oneof=how" doc:"Text, which Enter follows"`
	Keys   []string `flow:"keys,oneof=how" doc:"Keys to press, by their tmux names"`
}

type answerResult struct {
	Report string `json:"report" enum:"delivered|sent" doc:"delivered for text, else sent"`
}

func (w *World) answer() engine.Step {
	return engine.Define("answer", "Answers an agent's dialog or question, if it is still the one that the flow saw.",
		func(ctx context.Context, c *engine.Call, o answerOptions) (answerResult, error) {
			r := Request{"answer", o.Agent, o.Choose + o.Text + keyNames(o.Keys)}
			return withAgent(ctx, w, c, r, func(ctx context.Context, t agent.Turn) (answerResult, error) {
				result := answerResult{"sent"}
				if o.Choose == "" && o.Keys == nil {
					result.Report = "delivered"
				}
				return result, w.Crew.Answer(ctx, t, agent.Response{Choose: o.Choose, Text: o.Text, Keys: o.Keys})
			})
		})
}
