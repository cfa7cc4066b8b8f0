package steps

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type askOptions struct {
	Agent      string              `flow:"ask,agent,required" doc:"The agent to ask"`
	Prompt     string              `flow:"prompt,oneof=prompt" doc:"What to say"`
	PromptFile string              `flow:"prompt_file,file,oneof=prompt" doc:"A file that holds the prompt, relative to the flow's"`
	Verdict    []string            `flow:"verdict,words=verdict" doc:"The words that the reply's last line must choose from"`
	Schema     workflow.JSONSchema `flow:"schema" doc:"A JSON Schema that the reply's JSON must fit"`
	Fresh      bool                `flow:"fresh" doc:"Start a new conversation first"`
	Questions  bool                `flow:"questions" doc:"Tell it how to say that it is blocked, or to ask a person"`
	Next       string              `flow:"next,agent" doc:"Another agent to start while this one works, so that it is ready at its first use"`
}

type askResult struct {
	Reply    string      `json:"reply" doc:"What the agent said last"`
	Verdict  string      `json:"verdict" doc:"The word that it chose"`
	Data     any         `json:"data" doc:"Its JSON, with schema"`
	Tokens   int         `json:"tokens" doc:"The size of its context afterwards; 0 if unknown"`
	Usage    usage.Usage `json:"usage" doc:"Its model calls, subagents' too: input, cache_read, cache_write, output, and cost_usd or null"`
	Program  string      `json:"program" doc:"The program that replied"`
	Question string      `json:"question,omitempty" doc:"With questions, what it needs of a person"`

	at time.Time // when it replied, if that is known
}

// howToAsk is added to a prompt. No line of it is a question, in case the agent echoes it.
const howToAsk = "\n\nIf the task cannot be done honestly, or needs a decision that is not yours, stop and end with a line " +
	`"BLOCKED: why" or "QUESTION: what". A person reads that, and may take hours, so settle lesser doubts yourself.`

func (w *World) ask() engine.Step {
	ask := portable(w, "ask", func(ctx context.Context, t agent.Turn, _ nothing) (agent.Outcome, error) { return w.Crew.Ask(ctx, t) })
	readonly := w.readonly()
	return engine.Define("ask", "Gives an agent a prompt, sees to its dialogs, and waits for its reply.",
		func(ctx context.Context, c *engine.Call, o askOptions) (result askResult, err error) {
			spec, err := w.use(ctx, c, o.Agent)
			if err != nil {
				return result, err
			}
			end, err := w.beginTurn(ctx, c, spec)
			if err != nil {
				return result, err
			}
			if o.Questions {
				o.Prompt, o.PromptFile = strings.TrimSpace(o.Prompt+o.PromptFile)+howToAsk, ""
			}
			err = readonly(ctx, c, spec, func() error {
				result, err = w.converse(ctx, c, spec, o, ask)
				return err
			})
			if o.Questions {
				result.Question = review.Question(result.Reply)
			}
			return result, end(result.at, err)
		})
}

// converse asks, and asks once more if the reply is not in the form that the step wants.
func (w *World) converse(ctx context.Context, c *engine.Call, spec agent.Spec, o askOptions,
	ask func(context.Context, agent.Turn, nothing) (agent.Outcome, error),
) (result askResult, err error) {
	want := form{o.Verdict, o.Schema}
	var next *agent.Spec
	if o.Next != "" && !w.NoEarlyStart {
		if ref, err := c.Agent(o.Next); err == nil { // its keys may need this step's result
			next = new(w.spec(ref))
		}
	}
	turn := func(prompt string, before *agent.Outcome) (agent.Outcome, error) {
		out, err := effect(ctx, w, c, Request{"ask", o.Agent, prompt}, func(ctx context.Context, at site) (agent.Outcome, error) {
			t := agent.Turn{Agent: spec, Prompt: prompt, Stall: c.Stall(), ExactCost: w.ExactCost, Desk: at.desk, Next: next}
			err := w.Crew.Run.View(func(tx *state.Tx) error {
				if t.MaxQuota = state.SummaryIn(tx).Budget.Quota; spec.Host != "" {
					t.Tells, t.Prices = agent.Tells(tx), w.Crew.Prices
				}
				return nil
			})
			if err != nil {
				return agent.Outcome{}, err
			} else if before != nil {
				t.Knows = before.Memory
			} else {
				t.Prompt, t.Form, t.Fresh, t.Earlier = o.Prompt+o.PromptFile, want.instruction(), o.Fresh, c.Earlier()
			}
			return ask(ctx, t, nothing{})
		})
		if result.Usage, result.Program = result.Usage.Plus(out.Usage), out.Program; err == nil {
			err = out.Err(o.Agent)
		}
		return out, err
	}

	out, err := turn(o.Prompt+o.PromptFile+want.instruction(), nil)
	if err != nil {
		return result, err
	}
	result.Reply, result.Tokens, result.at = out.Text, out.Tokens, out.At
	problem := want.read(out.Text, &result)
	if problem == nil {
		return result, nil
	} else if out.Ending == agent.Skipped {
		return result, fmt.Errorf("the turn of %s was skipped, so it gave no verdict or data", o.Agent)
	}
	if out, err = turn(fmt.Sprintf("Your reply could not be used: %v.%s", problem, want.instruction()), &out); err != nil {
		result.at = time.Time{}
		return result, err
	}
	// The second reply is often the bare verdict, and the findings are in the first.
	if result.Tokens, result.at = out.Tokens, out.At; result.Reply != "" {
		result.Reply += "\n\n"
	}
	result.Reply += out.Text
	if problem := want.read(out.Text, &result); problem != nil {
		return result, fmt.Errorf("%s was asked twice, and %w", o.Agent, problem)
	}
	return result, nil
}
