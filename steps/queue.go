package steps

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type queueOptions struct {
	Branch string `flow:"queue" doc:"The new branch's name; by default rkflow/ and the run's id"`
	Base   string `flow:"base" doc:"Where it starts; default HEAD"`
}

// Queue is a branch that a run has made, to land its work on.
type Queue struct {
	Branch string `json:"branch" doc:"Its name"`
	Commit string `json:"commit" doc:"The commit that it started at"`
	Base   string `json:"base" doc:"The branch that it started from, as a remote would name it; empty if it was none"`
}

// queues is keyed by the step's path. A later attempt takes the same branch again.
const queues state.Table[Queue] = "queues"

// QueueIn gives a run's first queue, or zero.
func QueueIn(tx *state.Tx) Queue {
	for _, q := range queues.Scan(tx, "") {
		return q
	}
	return Queue{}
}

func (w *World) queue() engine.Step {
	return engine.Define("queue", "Makes a branch, without checking it out, for commit steps to land work on.",
		func(ctx context.Context, c *engine.Call, o queueOptions) (Queue, error) {
			return effect(ctx, w, c, Request{Kind: "queue", Text: o.Base}, func(ctx context.Context, _ site) (Queue, error) {
				checkout, err := git.Open(ctx, c.Dir())
				if err == nil {
					err = checkout.CheckIdentity(ctx)
				}
				if err != nil {
					return Queue{}, err
				}
				run, base := w.Crew.Run, cmp.Or(o.Base, "HEAD")
				q, planned, err := queues.Read(run.File, c.Path())
				if err == nil && !planned {
					var plan git.Worktree
					if plan, err = git.Plan(ctx, c.Dir(), "", cmp.Or(o.Branch, "rkflow/"+run.ID), base, o.Branch != ""); err == nil {
						q = Queue{plan.Branch, plan.Base, checkout.BranchOf(ctx, base)}
						err = queues.Write(run.File, c.Path(), q)
					}
				}
				if err != nil {
					return Queue{}, err
				}
				if made, err := checkout.MoveBranch(ctx, q.Branch, "", q.Commit); !made {
					return Queue{}, cmp.Or(err, fmt.Errorf("something else has made a branch %s", q.Branch))
				}
				return q, nil
			})
		})
}
