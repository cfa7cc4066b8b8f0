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
				left := at.left(o.For)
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
