package steps

import (
	"context"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

// agentOptions are the options of a step that acts on one agent.
type agentOptions interface{ request() Request }

// agentStep declares a step that is one effect on one agent, on whatever host
// that is. It has no result if it fails. With alone, it waits until the steps
// beside it are done with the agent.
func agentStep[O agentOptions, R any](w *World, verb, doc string, alone bool, do func(context.Context, agent.Turn, O) (R, error)) engine.Step {
	do = portable(w, verb, do)
	return engine.Define(verb, doc, func(ctx context.Context, c *engine.Call, o O) (none R, _ error) {
		r := o.request()
		r.Kind = verb
		ref, err := c.Agent(r.Agent)
		if err != nil {
			return none, err
		}
		if alone {
			if err := hold(ctx, c, ref.Name); err != nil {
				return none, err
			}
		}
		result, err := effect(ctx, w, c, r, func(ctx context.Context, at site) (R, error) {
			return do(ctx, agent.Turn{Agent: w.spec(ref), Stall: c.Stall(), Desk: at.desk}, o)
		})
		if err != nil {
			return none, err
		}
		return result, nil
	})
}
