package steps

import (
	"context"
	"strings"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

type answerOptions struct {
	Agent  string   `flow:"answer,agent,required" doc:"The agent to answer"`
	Choose string   `flow:"choose,oneof=how" doc:"policy, allow, always, deny, or the text of one of its dialog's options"`
	Text   string   `flow:"text,oneof=how" doc:"Text, which Enter follows"`
	Keys   []string `flow:"keys,oneof=how" doc:"Keys to press, by their tmux names"`
}

func (o answerOptions) request() Request {
	return Request{Agent: o.Agent, Text: o.Choose + o.Text + strings.Join(o.Keys, " ")}
}

type answerResult struct {
	Report string `json:"report" enum:"delivered|sent" doc:"delivered for text, else sent"`
}

func (w *World) answer() engine.Step {
	return agentStep(w, "answer", "Answers an agent's dialog or question, if it is still the one that the flow saw.", true,
		func(ctx context.Context, t agent.Turn, o answerOptions) (answerResult, error) {
			result := answerResult{"sent"}
			if o.Choose == "" && o.Keys == nil {
				result.Report = "delivered"
			}
			return result, w.Crew.Answer(ctx, t, agent.Response{Choose: o.Choose, Text: o.Text, Keys: o.Keys})
		})
}
