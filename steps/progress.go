package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/workflow/engine"
)

type progressOptions struct {
	Rounds   string   `flow:"progress,required" doc:"The rounds so far, as an earlier progress step gave them; at first []"`
	Since    string   `flow:"since" doc:"The checkpoint from before the first round"`
	Failures []string `flow:"failures" doc:"What has sent the work back in this round, such as a test's output or the ids of findings"`
	Heard    bool     `flow:"heard" doc:"A person has just spoken, so the earlier rounds count no more"`
}

type progressResult struct {
	Rounds []review.Round `json:"rounds" doc:"The rounds, with this one"`
	Fresh  bool           `json:"fresh" doc:"They lead nowhere, for the first time: try a new conversation"`
	Stuck  string         `json:"stuck" doc:"Why they lead nowhere, if that has been tried"`
}

func (w *World) progress() engine.Step {
	return engine.Define("progress", "Ends a round, and notices files that have not changed or are back where they were, and the same failure three times.",
		func(ctx context.Context, c *engine.Call, o progressOptions) (progressResult, error) {
			return effect(ctx, w, c, Request{Kind: "progress"}, func(ctx context.Context, _ site) (result progressResult, err error) {
				if err := json.Unmarshal([]byte(cmp.Or(o.Rounds, "[]")), &result.Rounds); err != nil {
					return result, fmt.Errorf("progress takes the rounds that a progress step gave: %w", err)
				}
				space, err := w.workspaces().Open(ctx, c.Dir())
				if err != nil {
					return result, err
				}
				now, start := review.Round{Heard: o.Heard}, ""
				for _, failure := range o.Failures {
					now.Failures = append(now.Failures, review.Signature(failure))
				}
				if now.Tree, err = space.WorkTree(ctx); err == nil && o.Since != "" {
					start, err = space.Tree(ctx, o.Since)
				}
				why := review.Stuck(start, append(result.Rounds, now))
				if slices.ContainsFunc(result.Rounds, func(r review.Round) bool { return r.Fresh }) {
					result.Stuck = why
				} else {
					now.Fresh = why != ""
				}
				result.Rounds, result.Fresh = append(result.Rounds, now), now.Fresh
				return result, err
			})
		})
}
