package steps

import (
	"context"
	"time"

	"github.com/rkflow/rkflow/workflow/engine"
)

type sleepOptions struct {
	For time.Duration `flow:"sleep,required" doc:"How long"`
}

func (w *World) sleep() engine.Step {
	return engine.Define("sleep", "Waits. A resumed sleep keeps its end.",
		func(ctx context.Context, c *engine.Call, o sleepOptions) (nothing, error) {
			return effect(ctx, w, c, Request{Kind: "sleep", Text: o.For.String()}, func(ctx context.Context, at site) (nothing, error) {
				// A clock that was set back does not make it longer than it was.
				left := min(time.Until(at.Started.Add(o.For)), o.For)
				if left <= 0 {
					return nothing{}, nil
				}
				select {
				case <-time.After(left):
					return nothing{}, nil
				case <-ctx.Done():
					return nothing{}, context.Cause(ctx)
				}
			})
		})
}
