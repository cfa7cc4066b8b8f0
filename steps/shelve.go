package steps

import (
	"context"

	"github.com/rkflow/rkflow/workflow/engine"
)

type shelveOptions struct {
	Message string `flow:"shelve,required" doc:"The commit's message"`
}

type shelveResult struct {
	Commit string `json:"commit" doc:"The commit; empty if there was nothing to keep"`
	Branch string `json:"branch" doc:"The worktree's branch"`
}

func (w *World) shelve() engine.Step {
	return engine.Define("shelve", "In a worktree, commits unfinished work to its own branch, with no hook and no question. Elsewhere it does nothing.",
		func(ctx context.Context, c *engine.Call, o shelveOptions) (shelveResult, error) {
			return effect(ctx, w, c, Request{Kind: "shelve", Text: o.Message}, func(ctx context.Context, _ site) (r shelveResult, _ error) {
				trees, err := listWorktrees(w.Crew.Run)
				for _, tree := range trees {
					if tree.Dir != c.Dir() {
						continue
					}
					space, err := w.workspaces().Open(ctx, tree.Root)
					if r.Branch = tree.Branch; err == nil {
						r.Commit, err = space.Shelve(ctx, tree.Branch, o.Message)
					}
					return r, err
				}
				return r, err
			})
		})
}
