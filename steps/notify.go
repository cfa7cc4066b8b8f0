package steps

import (
	"context"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type notifyOptions struct {
	Text string `flow:"notify,required" doc:"The text"`
}

func (w *World) notify() engine.Step {
	return engine.Define("notify", "Sends the person a notification.",
		func(ctx context.Context, c *engine.Call, o notifyOptions) (nothing, error) {
			return w.say(ctx, c, state.Notified, o.Text, false) // the runner announces such entries
		})
}
