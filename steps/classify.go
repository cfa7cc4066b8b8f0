package steps

import (
	"context"
	"slices"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type classifyOptions struct {
	Agent  string           `flow:"classify,agent,required" doc:"The agent to look at"`
	Lines  int              `flow:"lines" doc:"How many lines from the end (default 20)"`
	Labels []workflow.Label `flow:"labels,words=label" doc:"label: pattern; the lowest matching line wins"`
}

func (o classifyOptions) request() Request { return Request{Agent: o.Agent} }

type classifyResult struct {
	State     string `json:"state" enum:"idle|active|waiting|unknown|gone" doc:"What the agent is doing"`
	Indicator string `json:"indicator" doc:"The kind of question that the lines seem to hold, or none"`
	Snippet   string `json:"snippet" doc:"The line that gave the label, else the indicator"`
	Label     string `json:"label" doc:"The label that matched"`
	Dialog    string `json:"dialog" enum:"permission|question|wall|menu" doc:"The kind of its live dialog"`
	Command   string `json:"command" doc:"What a permission dialog asks for"`
	Dangerous bool   `json:"dangerous" doc:"That is dangerous"`
	Decision  string `json:"decision" enum:"allow|deny|ask" doc:"What the policy says of it"`
	Reason    string `json:"reason" doc:"The policy's rule; else why there is no indicator"`
}

func (w *World) classify() engine.Step {
	return agentStep(w, "classify", "Says what an agent is doing, and what it asks.", false,
		func(_ context.Context, t agent.Turn, o classifyOptions) (classifyResult, error) {
			s, err := w.Crew.Classify(t, orElse(o.Lines, 20))
			r := classifyResult{State: s.State, Indicator: s.Question.Indicator, Snippet: s.Question.Snippet, Reason: s.Question.Reason}
			if s.Dialog != nil {
				r.Dialog = string(s.Dialog.Kind)
			}
			if s.Verdict.Decision != "" {
				r.Command, r.Dangerous, r.Decision, r.Reason = s.Request, s.Verdict.Dangerous, string(s.Verdict.Decision), s.Verdict.Reason
			}
			for _, line := range slices.Backward(s.Lines) {
				if i := slices.IndexFunc(o.Labels, func(l workflow.Label) bool { return l.Pattern.MatchString(line) }); i >= 0 {
					r.Label, r.Snippet = o.Labels[i].Name, line
					break
				}
			}
			return r, err
		})
}
