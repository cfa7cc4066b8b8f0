package steps

import (
	"context"
	"errors"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type humanOptions struct {
	Question string   `flow:"human,required" doc:"What to ask"`
	Choices  []string `flow:"choices,words=answer" doc:"The possible answers; without them any text will do"`
	Default  string   `flow:"default,in=choices" doc:"The answer that is taken at the timeout"`
}

type humanResult struct {
	Answer string `json:"answer" doc:"The answer"`
	Note   string `json:"note" doc:"What the person added to it"`
	By     string `json:"by" doc:"Their user name"`
}

func (w *World) human() engine.Step {
	return engine.Define("human", "Asks a person.",
		func(ctx context.Context, c *engine.Call, o humanOptions) (humanResult, error) {
			answer, err := effect(ctx, w, c, Request{Kind: "human", Text: o.Question}, func(ctx context.Context, at site) (state.Answer, error) {
				if c.Timeout() > 0 {
					// Its own timeout is about the person, so it runs; and the run
					// can advance without one.
					var stop func()
					ctx, stop = context.WithTimeoutCause(ctx, at.left(c.Timeout()), engine.ErrTimeout)
					defer stop()
					at.desk.Clock = timed{c}
				}
				return at.desk.Wait(ctx, "", state.Question{Kind: state.Plain, Text: o.Question, Choices: o.Choices})
			})
			if errors.Is(err, engine.ErrTimeout) && o.Default != "" {
				return humanResult{Answer: o.Default}, nil
			}
			return humanResult{answer.Text, answer.Note, answer.By}, err
		})
}

// timed is the clock of a question that ends by itself.
type timed struct{ *engine.Call }

func (t timed) HoldForPerson() func() { return t.HoldForTime() }
