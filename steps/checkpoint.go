package steps

import (
	"cmp"
	"context"
	"strings"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/workflow/engine"
)

type checkpointOptions struct {
	Since     string `flow:"since" doc:"An earlier checkpoint, or any commit, to compare with; default HEAD"`
	Edits     string `flow:"edits,enum=ask|include|leave|list,atmost=what" doc:"What becomes of a person's edits; list only names them, for a later include or leave; default ask"`
	All       bool   `flow:"all,atmost=what" doc:"Take all the files, whoever has changed them"`
	Of        string `flow:"of,atmost=what" doc:"Take this commit or branch, and not the files"`
	MergeBase bool   `flow:"merge_base" doc:"With of, take the last commit that it shares with head"`
	Head      string `flow:"head" doc:"With merge_base, the other commit or branch; default HEAD"`
}

type checkpointResult struct {
	Commit  string   `json:"commit" doc:"The checkpoint, which git diff and git show can read"`
	Files   []string `json:"files" doc:"The files that differ from since, by their paths from the top of the repository"`
	Summary string   `json:"summary" doc:"How much each has changed, for at most 100; empty if nothing has"`
	Edits   string   `json:"edits" doc:"With edits: list, a line for each uncommitted change that nobody has ruled on"`
}

func (w *World) checkpoint() engine.Step {
	return engine.Define("checkpoint", "Keeps the work so far as a commit that is on no branch. HEAD and the index stay as they are.",
		func(ctx context.Context, c *engine.Call, o checkpointOptions) (checkpointResult, error) {
			return effect(ctx, w, c, Request{Kind: "checkpoint", Text: strings.TrimSpace(o.Of + " " + o.Since)}, func(ctx context.Context, at site) (checkpointResult, error) {
				space, err := w.workspaces().Open(ctx, c.Dir())
				if err != nil {
					return checkpointResult{}, err
				}
				taken, err := w.take(ctx, space, c.Dir(), at.desk, o)
				if err != nil {
					return checkpointResult{}, err
				}
				return compare(ctx, space.Checkout, taken, o.Since)
			})
		})
}

func (w *World) take(ctx context.Context, space *workspace.Workspace, dir string, d *desk.Desk, o checkpointOptions) (taken workspace.Taken, err error) {
	switch scope := w.workspaces().Scope; {
	case o.Of != "":
		if taken.Commit, err = space.Resolve(ctx, o.Of); err == nil && o.MergeBase {
			taken.Commit, err = space.MergeBase(ctx, taken.Commit, cmp.Or(o.Head, "HEAD"))
		}
		taken.Head = "HEAD"
		return taken, err
	case o.All || !scope.Tracks(dir):
		return space.Files(ctx)
	case scope.Anywhere:
		if err := space.Claim(ctx); err != nil {
			return taken, err
		}
	}
	return space.Checkpoint(ctx, d, cmp.Or(o.Edits, workspace.Ask))
}

// compare says how a checkpoint differs from an earlier one.
func compare(ctx context.Context, c *git.Checkout, taken workspace.Taken, since string) (result checkpointResult, err error) {
	result = checkpointResult{Commit: taken.Commit, Files: []string{}, Edits: taken.Edits}
	from := c.OrEmpty(taken.Head)
	if since != "" || taken.Head == "HEAD" {
		if from, err = c.Resolve(ctx, cmp.Or(since, "HEAD")); err != nil {
			return result, err
		}
	}
	changes, err := c.Changes(ctx, from, taken.Commit)
	for _, change := range changes {
		result.Files = append(result.Files, string(change.Path))
	}
	if len(changes) > 0 {
		result.Summary, err = git.Diff{From: from, To: taken.Commit, Summary: true}.Text(ctx, c.Top)
	}
	result.Summary = strings.TrimSuffix(strings.ToValidUTF8(result.Summary, "\uFFFD")+taken.Unstored, "\n")
	return result, err
}
