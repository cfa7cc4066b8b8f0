package steps

import (
	"context"

	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/workflow/engine"
)

type restoreOptions struct {
	Checkpoint string `flow:"restore,required" doc:"The checkpoint to go back to"`
}

type restoreResult struct {
	Before string `json:"before" doc:"A checkpoint of the work that was undone"`
}

func (w *World) restore() engine.Step {
	return engine.Define("restore", "Puts the work back as it was at a checkpoint. A person's edits, HEAD and the index stay as they are.",
		func(ctx context.Context, c *engine.Call, o restoreOptions) (restoreResult, error) {
			plan, err := effect(ctx, w, c, Request{Kind: "restore", Text: o.Checkpoint}, func(ctx context.Context, _ site) (workspace.Restoration, error) {
				space, err := w.workspaces().Open(ctx, c.Dir())
				if err != nil {
					return workspace.Restoration{}, err
				}
				return space.PlanRestore(ctx, o.Checkpoint, w.workspaces().Scope.Tracks(c.Dir()))
			})
			if err == nil {
				_, err = effect(ctx, w, c, Request{Kind: "files"}, func(ctx context.Context, _ site) (nothing, error) {
					ctx = context.WithoutCancel(ctx) // half of it would be neither the one state nor the other
					space, err := w.workspaces().Open(ctx, c.Dir())
					if err == nil {
						err = space.Restore(ctx, plan)
					}
					return nothing{}, err
				})
			}
			return restoreResult{plan.Before}, err
		})
}
