package steps

import (
	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow/engine"
)

// recordDiff starts to record what a step's agent changes, and returns the function that ends it.
func (w *World) recordDiff(c *engine.Call, spec agent.Spec) (end func()) {
	if w.Double != nil || spec.Readonly || spec.Host != "" {
		return func() {}
	}
	return w.diffs.Begin(diffs.Turn{Folder: w.Crew.Run.Path(), Step: c.Path(), Attempt: c.Attempt()}, spec.Name, spec.Dir)
}

// Settle waits briefly for the diffs that are still being recorded.
func (w *World) Settle() { w.diffs.Settle() }
