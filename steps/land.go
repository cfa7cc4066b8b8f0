package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/state"
)

// land is a commit step with onto: the merge queue. The branch moves last, and only from the commit that the tests have seen.
func (c committer) land(ctx context.Context) (result commitResult, err error) {
	// What a person has to rule on is asked first, since the queue would wait for the answer too.
	early := c
	early.Since, early.Unchanged = "", "continue"
	if _, err := early.plan(ctx, commitTry{Next: c.Of}); err != nil {
		return result, err
	}
	if err := hold(ctx, c.call, "landing on "+c.Onto); err != nil {
		return result, err
	}
	for range maxTries {
		landing, err := c.putOnTop(ctx)
		if err != nil {
			return result, err
		}
		result = commitResult{Rejection: landing.Rejection}
		if result.Rejection == "" && (landing.Merged || landing.Resolved) {
			result.Rejection, err = c.testMerged(ctx)
		}
		if c.Of, c.Since = landing.To, landing.Tip; result.Rejection == "" && err == nil {
			result, err = c.run(ctx)
		}
		if result.Base, result.Work = landing.Tip, landing.To; result.Rejection != "" || result.Commit == "" || err != nil {
			result.Commit = ""
			return result, err
		}
		if moved, err := c.moveBranch(ctx, landing.Tip, result.Commit); moved || err != nil {
			return result, err
		}
		c.Of = "" // the work so far has what the hooks have changed
	}
	return commitResult{}, fmt.Errorf("%s was moved from outside this run %d times while the work was landing", c.Onto, maxTries)
}

// putOnTop makes the checkout the branch's tip with the work uncommitted on it.
func (c committer) putOnTop(ctx context.Context) (workspace.Landing, error) {
	landing, err := inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, _ site) (workspace.Landing, error) {
		if c.call.Dir() == c.workspaces().Scope.Dir {
			return workspace.Landing{}, errors.New("onto moves the checkout that it lands from, so it needs a worktree: add --worktree")
		}
		return space.PlanLanding(ctx, c.Of, c.Onto)
	})
	if err != nil || landing.From.Head == landing.Tip && !landing.Merged {
		return landing, err
	}
	_, err = inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, _ site) (nothing, error) {
		return nothing{}, space.Land(context.WithoutCancel(ctx), landing)
	})
	return landing, err
}

// testMerged runs the setup and the tests on work that has taken in other commits.
func (c committer) testMerged(ctx context.Context) (rejection string, err error) {
	if c.Setup.Script != "" && c.Test.Script != "" {
		c.Test.Script = "(\n" + c.Setup.Script + "\n) || exit\n" + c.Test.Script
	}
	result, err := c.runTests(ctx)
	if result.ExitCode != 0 && err == nil {
		rejection = fmt.Sprintf("Other work has landed on %s meanwhile, and is now in your files. With it, the tests fail. Make the two work together:\n\n%s", c.Onto, printed(result))
	}
	return rejection, err
}

// moveBranch reports false if the branch is no longer at tip.
func (c committer) moveBranch(ctx context.Context, tip, commit string) (bool, error) {
	return inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, at site) (bool, error) {
		steady := context.WithoutCancel(ctx)
		for n := 0; space.CheckedOut(c.Onto); n++ { // its files and its index would be left behind
			answer, err := at.desk.Wait(ctx, fmt.Sprint("checked out/", n), state.Question{
				Kind: state.Plain, Choices: []string{"continue", "stop"},
				Text: fmt.Sprintf("The branch %s is checked out, so nothing can land on it. Switch to another and continue, or stop and fail the step?", c.Onto),
			})
			if err != nil || answer.Text == "stop" {
				return false, cmp.Or(err, fmt.Errorf("the branch %s is checked out, so nothing can land on it", c.Onto))
			}
		}
		if err := Irreversible.Write(c.Crew.Run.File, c.call.Path(), "landed a commit on "+c.Onto); err != nil {
			return false, err
		}
		return space.MoveBranch(steady, c.Onto, tip, commit)
	})
}
