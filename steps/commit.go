package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type commitOptions struct {
	Task      string         `flow:"commit,required" doc:"What the work is for. A short first line is the subject; a long text moves to the body"`
	Replies   []string       `flow:"replies" doc:"Agents' replies; the last that ends in a line SUBJECT: TEXT gives the subject"`
	Message   string         `flow:"message" doc:"The whole message, to be taken as it is"`
	Of        string         `flow:"of" doc:"The checkpoint to commit; by default the work so far"`
	Since     string         `flow:"since" doc:"An earlier checkpoint; the step fails if nothing has changed since then"`
	Test      workflow.Shell `flow:"test" doc:"A command that has to pass again if a hook rewrites files, or HEAD has moved"`
	Rejected  string         `flow:"rejected,enum=fail|continue" doc:"What happens if a hook or that command rejects the work; default fail"`
	Unchanged string         `flow:"unchanged,enum=fail|continue" doc:"What happens if there is nothing to commit; default fail"`
	Footer    string         `flow:"footer" doc:"Lines to end the message with, unless message is given"`

	TestTimeout time.Duration  `flow:"test_timeout" doc:"After this long, test counts as failed"`
	Onto        string         `flow:"onto" doc:"A branch that is not checked out, to land the work on as one commit. Steps take turns with it. The work is first put on top of it, and tested; a conflict is a rejection"`
	Setup       workflow.Shell `flow:"setup" doc:"With onto, a command to run before test once the work has taken in other commits"`
}

type commitResult struct {
	Commit    string `json:"commit" doc:"The commit's short name; empty if it was rejected, or there was nothing to commit"`
	Rejection string `json:"rejection" doc:"Why it was rejected, with an excerpt of what was printed"`
	Base      string `json:"base,omitempty" doc:"With onto, the commit that the work is now on top of"`
	Work      string `json:"work,omitempty" doc:"With onto, a checkpoint of the work on top of that, with any conflict markers"`
}

// maxTries bounds how often a commit is tried while hooks go on rewriting files, or HEAD goes on moving.
const maxTries = 5

// gitGrace is how long git may go on once its wrapper has been killed. Stopped halfway, it could
// make the commit and never run the post-commit hook. The limit is for what a hook leaves running.
const gitGrace = 30 * time.Second

func (w *World) commit() engine.Step {
	return engine.Define("commit", "Commits the run's work and nothing else, through git's hooks, on the branch where it began.",
		func(ctx context.Context, c *engine.Call, o commitOptions) (result commitResult, err error) {
			message := o.Message
			if strings.TrimSpace(message) == "" {
				message, o.Message = workspace.Message(o.Task, o.Replies), ""
				if o.Footer != "" && strings.TrimSpace(message) != "" {
					message += "\n" + o.Footer + "\n"
				}
			}
			if w.Double != nil {
				result, err = effect[commitResult](ctx, w, c, Request{Kind: "commit", Text: message}, nil)
			} else if strings.TrimSpace(message) == "" {
				err = errors.New("the commit's message is empty")
			} else if o.Onto != "" {
				result, err = committer{w, c, o, message}.land(ctx)
			} else {
				result, err = committer{w, c, o, message}.run(ctx)
			}
			if err == nil && result.Rejection != "" && o.Rejected != "continue" {
				err = errors.New(result.Rejection)
			}
			return result, err
		})
}

// committer is one attempt of a commit step. Each of its methods is an effect.
type committer struct {
	*World
	call *engine.Call
	commitOptions
	message string
}

// inWorkspace is an effect in the step's workspace.
func inWorkspace[T any](ctx context.Context, c committer, do func(context.Context, *workspace.Workspace, site) (T, error)) (T, error) {
	return effect(ctx, c.World, c.call, Request{Kind: "commit"}, func(ctx context.Context, at site) (none T, _ error) {
		space, err := c.workspaces().Open(context.WithoutCancel(ctx), c.call.Dir())
		if err != nil {
			return none, err
		}
		return do(ctx, space, at)
	})
}

func (c committer) run(ctx context.Context) (commitResult, error) {
	// Commits side by side take turns, as steps do with an agent. No agent has such a name.
	if err := hold(ctx, c.call, "commit in "+c.call.Dir()); err != nil {
		return commitResult{}, err
	}
	last := commitTry{Next: c.Of}
	for range maxTries {
		plan, err := c.plan(ctx, last)
		if plan.Unchanged || err != nil {
			return commitResult{}, err
		}
		if !plan.Made && (plan.Rebased || last.Rewritten) {
			if rejection, err := c.test(ctx); rejection != "" || err != nil {
				return commitResult{Rejection: rejection}, err
			}
		}
		if last, err = c.try(ctx, plan); err != nil {
			return commitResult{}, err
		}
		if last.Commit != "" && last.Rewritten { // by a hook that has amended the commit
			if rejection, err := c.test(ctx); rejection != "" || err != nil {
				return commitResult{Rejection: rejection}, err
			}
		}
		if last.Wrap {
			c.message = workspace.Wrapped(c.message)
		}
		if last.Commit != "" || last.Next == "" && !last.Unsettled {
			return commitResult{Commit: last.Commit, Rejection: last.Rejection}, nil
		}
	}
	return commitResult{Rejection: cmp.Or(last.Rejection, fmt.Sprintf("The commit was tried %d times, and each time git was killed or HEAD had moved.", maxTries))}, nil
}

func (c committer) plan(ctx context.Context, last commitTry) (workspace.Plan, error) {
	return inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, at site) (plan workspace.Plan, err error) {
		of, since := last.Next, c.Since
		for _, name := range []*string{&of, &since} {
			if *name != "" && err == nil {
				*name, err = space.Resolve(ctx, *name)
			}
		}
		if err == nil {
			err = space.Claim(ctx)
		}
		if err == nil {
			plan, err = space.Plan(ctx, at.desk, of, since)
		}
		if errors.Is(err, workspace.ErrUnchanged) && c.Unchanged == "continue" {
			return workspace.Plan{Unchanged: true}, nil
		}
		plan.Folder = c.Crew.Run.Path("commits", fmt.Sprintf("%.8x", sha256.Sum256([]byte(at.Address))))
		plan.SkipPreCommit = last.Passed && !plan.Rebased
		return plan, err
	})
}

// test runs the step's test command, and says why the work is rejected if that fails.
func (c committer) test(ctx context.Context) (rejection string, _ error) {
	result, err := c.runTests(ctx)
	if err == nil && result.ExitCode != 0 {
		rejection = "The tests fail once git's hooks have rewritten the files, or with the commits that the branch has gained:\n\n" + printed(result)
	}
	return rejection, err
}

func (c committer) runTests(ctx context.Context) (runResult, error) {
	if c.Test.Script == "" {
		return runResult{}, nil
	}
	span, err := c.beginSpan(ctx, c.call, workspace.Tests, atWork)
	if err != nil {
		return runResult{}, err
	}
	result, err := c.timed(ctx, c.call, detached{Script: c.Test.Script, Dir: c.call.Dir()}, c.Test.Display, c.TestTimeout, c.Onto != "")
	_, err = span.end(ctx, result.ended(), err)
	return result, err
}

// commitTry is how one try at a commit came out.
type commitTry struct {
	Commit    string `json:"commit,omitempty"`
	Next      string `json:"next,omitempty"`      // the checkpoint to try now; with none, the rejection stands
	Rewritten bool   `json:"rewritten,omitempty"` // a hook has changed what is, or is to be, committed
	Passed    bool   `json:"passed,omitempty"`    // the pre-commit hook has accepted Next
	Unsettled bool   `json:"unsettled,omitempty"` // a hook's edit touches a person's, so the work so far is tried, with a question
	Wrap      bool   `json:"wrap,omitempty"`      // the message was rejected, and may do with shorter lines
	Rejection string `json:"rejection,omitempty"`
}

func (c committer) try(ctx context.Context, plan workspace.Plan) (commitTry, error) {
	if plan.Made {
		return inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, at site) (commitTry, error) {
			return c.committed(ctx, space, at, plan, plan.Head)
		})
	}
	files, err := inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, at site) (string, error) {
		err := c.outwaitIndexLock(ctx, space, at, func() error { return space.CheckIndex(ctx) })
		if err != nil {
			return "", err
		}
		return space.Prepare(ctx, plan, c.message)
	})
	if err != nil {
		return commitTry{}, err
	}
	defer func() {
		if !errors.Is(err, engine.ErrAbandoned) {
			_ = os.RemoveAll(plan.Folder) // the run's removal takes what is left
		}
	}()
	try, err := inWorkspace(ctx, c, func(ctx context.Context, space *workspace.Workspace, at site) (commitTry, error) {
		command := gitJob(space.Command(plan.Commit))
		result, err := supervisedCommand{desk: at.desk, command: command, shown: "git commit", repeatable: true, stall: c.call.Stall(), grace: gitGrace}.run(ctx)
		if isFault(err) {
			return commitTry{}, err
		}
		// Also a command that was stopped may have made its commit.
		progress, unreadable := space.Progress(context.WithoutCancel(ctx), plan.Commit)
		if progress.Made == "" && progress.Gate && result.ExitCode == 0 && err == nil {
			progress.Made = git.Head(space.Top)
		}
		if progress.Made != "" {
			try, err := c.committed(ctx, space, at, plan, progress.Made)
			if !try.Rewritten || err != nil {
				return try, err
			}
			swept, err := space.Swept(context.WithoutCancel(ctx), plan, files, progress.Made)
			if swept != "" {
				err = fmt.Errorf("a hook has amended the commit, and %s now holds changes that were to stay out; look at it before you resume:\n%s", try.Commit, swept)
			}
			return try, err
		} else if err := cmp.Or(err, unreadable); err != nil {
			return commitTry{}, err
		}
		return c.refused(ctx, space, plan, files, progress, result)
	})
	return try, err
}

// committed sees to a commit that has been made.
func (c committer) committed(ctx context.Context, space *workspace.Workspace, at site, plan workspace.Plan, commit string) (try commitTry, err error) {
	steady := context.WithoutCancel(ctx)
	if err := c.outwaitIndexLock(ctx, space, at, func() error { return space.Committed(steady, plan, commit) }); err != nil {
		return try, fmt.Errorf("the commit %.12s is made, but the index is not up to date with it: %w", commit, err)
	}
	tree, err := space.Tree(steady, commit)
	if err == nil {
		try.Commit, err = space.Short(steady, commit)
	}
	try.Rewritten = tree != plan.Tree
	return try, err
}

// refused works out why a commit was not made. git exits 1 if a hook or its editor fails, and 128 for a fault of its own.
func (c committer) refused(ctx context.Context, space *workspace.Workspace, plan workspace.Plan, files string, progress git.Progress, result runResult) (commitTry, error) {
	switch code := result.ExitCode; {
	case code == git.HeadMoved || code > 128:
		return commitTry{Next: plan.Checkpoint, Passed: plan.SkipPreCommit}, nil
	case code != 1:
		return commitTry{}, fmt.Errorf("git commit failed with %w", result.err())
	case progress.Gate && c.Message != "":
		return commitTry{}, fmt.Errorf("a git hook rejected the message that was given:\n%s", printed(result))
	case progress.Gate && workspace.Wrapped(c.message) != c.message:
		return commitTry{Next: plan.Checkpoint, Passed: true, Wrap: true}, nil
	case progress.Gate:
		return commitTry{Rejection: "A git hook rejected the commit's message:\n\n" + printed(result)}, nil
	}
	next, unsettled, err := space.Rewritten(ctx, plan, files, progress.StagedTree, result.ended())
	if unsettled {
		return commitTry{Rewritten: true, Unsettled: true}, err
	}
	try := commitTry{Rewritten: next.Tree != plan.Tree, Passed: progress.PreCommit, Rejection: "A git hook rejected the commit:\n\n" + printed(result)}
	if try.Rewritten || try.Passed {
		try.Next = next.Commit
	}
	return try, err
}

// printed gives a command's output in a size that suits a prompt.
func printed(r runResult) string {
	return cmp.Or(r.excerpt(longExcerpt), "(it printed nothing)")
}

// outwaitIndexLock calls do until it no longer finds the index locked. Only its owner may remove the lock.
func (c committer) outwaitIndexLock(ctx context.Context, space *workspace.Workspace, at site, do func() error) error {
	const key = "index.lock"
	for patient := time.Now(); ; {
		err := do()
		if !errors.Is(err, git.ErrIndexLocked) {
			return errors.Join(err, at.desk.Clear())
		}
		known, err := at.desk.Knows(key)
		var answer *state.Answer
		switch {
		case err != nil:
		case known || time.Since(patient) >= c.call.Stall():
			answer, err = at.desk.Ask(key, state.Question{
				Kind: state.Stalled, Choices: []string{"wait", "stop"},
				Text: fmt.Sprintf("%s has been there for %s. If no git is running, remove it. Wait on, or stop and fail the step?", space.IndexLock(), c.call.Stall()),
			})
		default:
			err = at.desk.Explain("waiting for another program to give up " + space.IndexLock())
		}
		if answer != nil && answer.Text == "stop" {
			return git.ErrIndexLocked
		} else if answer != nil {
			patient, err = time.Now(), at.desk.Forget(key)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), at.desk.Clear())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
