package steps

import (
	"cmp"
	"context"
	"errors"

	"github.com/rkflow/rkflow/workflow/engine"
)

type failOptions struct {
	Text string `flow:"fail,required" doc:"What went wrong"`
}

func fail() engine.Step {
	return engine.Define("fail", "Fails, with a message.",
		func(_ context.Context, _ *engine.Call, o failOptions) (nothing, error) {
			return nothing{}, errors.New(cmp.Or(o.Text, "the flow gave up"))
		})
}
