package runner

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Worktree is the worktree that a whole run is in.
type Worktree struct {
	Branch string `json:"branch,omitempty"` // as the user has given it
	Name   string `json:"name,omitempty"`   // or else as it is made up
	Setup  string `json:"setup,omitempty"`
}

// worktreePath stands where a call has its path. No step can have it.
const worktreePath = "(worktree)"

// settle names the branch, and refuses what could never be checked out.
func (w *Worktree) settle(dir, id string, flow *workflow.Flow, inputs workflow.Inputs) error {
	w.Name = "rkflow/" + branchName(id, flow, inputs)
	_, err := git.Plan(context.Background(), dir, "", cmp.Or(w.Branch, w.Name), "HEAD", w.Branch != "")
	return err
}

// branchName makes a name of the flow's first required text, which is its task as a rule, or else takes the run's id.
func branchName(id string, flow *workflow.Flow, inputs workflow.Inputs) string {
	var name string
	for _, in := range flow.Inputs {
		if task, isText := inputs[in.Name].(string); in.Required && isText {
			name = workspace.Slug(task)
			break
		}
	}
	if name == "" || name == id { // the branches of the run's calls are in the folder rkflow/ID
		return id + "-work"
	}
	return name
}

func (w *Worktree) request(summary state.Summary) *engine.WorktreeRequest {
	if w == nil {
		return nil
	}
	return &engine.WorktreeRequest{
		Path: worktreePath, Dir: summary.Dir, Branch: w.Branch, Name: w.Name, Base: summary.Head,
		Setup: workflow.Shell{Script: w.Setup, Display: w.Setup},
	}
}

// branchIn gives the branch of the worktree that the whole run is in, or was.
func branchIn(tx *state.Tx) string {
	tree, _ := steps.Worktrees.Get(tx, worktreePath)
	return cmp.Or(tree.Branch, state.SummaryIn(tx).Branch)
}

func (p Plan) scope(flow *workflow.Flow, dir string) workspace.Scope {
	return workspace.ScopeOf(flow, dir, p.Worktree != nil)
}

// claim takes the lease of a new run's checkout, so that a run that cannot have it is never begun.
func claim(run *state.Run, scope workspace.Scope) error {
	if !scope.Early {
		return nil
	}
	space, err := workspace.NewSet(run).Open(context.Background(), scope.Dir)
	if err != nil {
		return err
	}
	return space.Claim(context.Background())
}

// Commits lists the commits that a run has made so far.
func Commits(summary state.Summary, branch string) []string {
	if summary.Dir == "" {
		return nil
	} else if branch != "" {
		return git.Since(summary.Dir, "refs/heads/"+branch, summary.Head)
	}
	return git.Since(summary.Dir, "HEAD", summary.Head)
}

// remains is what a run that has ended leaves in the repository.
type remains struct {
	Commits []string
	Work    []state.Work
}

// leaveWork sees to the work of a run that has ended, and removes its worktrees unless it can be resumed.
func (r *Runner) leaveWork(set *workspace.Set, status state.Status) (left remains, err error) {
	ctx := context.Background()
	tree, own, err := steps.Worktrees.Read(r.Run.File, worktreePath)
	if own && err == nil {
		err = r.shelve(ctx, set, tree, status)
	}
	summary, unreadable := r.Run.Summary()
	if err := cmp.Or(err, unreadable); err != nil {
		return left, err
	}
	unfinished, err := set.Unfinished(ctx)
	if err != nil && !git.Refused(err) { // a repository that is broken must not keep a run from ending
		return left, err
	}
	if status.Final() {
		if err := steps.RemoveWorktrees(r.Run); err != nil {
			return left, err
		}
	}
	for _, work := range summary.Work {
		if work.Dir == "" {
			left.Work = append(left.Work, work)
		}
	}
	left.Work, left.Commits = append(left.Work, unfinished...), Commits(summary, summary.Branch)
	err = r.Run.View(func(tx *state.Tx) error {
		if queue := steps.QueueIn(tx); queue.Branch != "" {
			left.Commits = git.Since(summary.Dir, "refs/heads/"+queue.Branch, queue.Commit)
		}
		return nil
	})
	return left, err
}

// shelve notes the branch of the run's own worktree. Before that is removed, it also puts the work on the
// branch, if the run was cancelled or has no commit step to do it.
func (r *Runner) shelve(ctx context.Context, set *workspace.Set, tree steps.Worktree, status state.Status) error {
	var commit string
	_, missing := os.Stat(tree.Root)
	if tree.Made && missing == nil && (status == state.Cancelled || status == state.Done && !set.Scope.Anywhere) {
		message := "Keep the work of " + r.Run.ID + "\n\nThe flow has no commit step. No git hook has seen this."
		if status == state.Cancelled {
			message = "WIP: keep the work of " + r.Run.ID + "\n\nThe run was cancelled. This is not approved, and no git hook has seen it."
		}
		space, err := set.Open(ctx, tree.Root)
		if err == nil {
			commit, err = space.Shelve(ctx, tree.Branch, message)
		}
		if err != nil && !git.Refused(err) && !errors.Is(err, git.ErrNoRepository) { // else the worktree stays as it is
			return err
		}
	}
	return r.Run.Amend(func(_ *state.Tx, s *state.Summary) error {
		if s.Branch = tree.Branch; commit != "" && status == state.Cancelled {
			s.Work = []state.Work{{Commit: commit}}
		}
		return nil
	})
}
