package steps

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/workflow/engine"
)

// trial runs an evidence step's tests on other commits than the checkout has, in a copy of it.
type trial struct {
	*World
	call *engine.Call
	evidenceOptions
	folder string
	python bool
}

// run runs the tests on a commit. A copy that cannot be checked out counts as tests that fail.
func (t trial) run(ctx context.Context, commit string) (runResult, error) {
	tree, err := effect(ctx, t.World, t.call, Request{}, func(ctx context.Context, _ site) (git.Worktree, error) { return t.copy(ctx, commit) })
	if err != nil {
		return runResult{}, err
	}
	if result, err := t.command(ctx, gitJob(tree.Fill()), "git checkout"); err != nil || result.ExitCode != 0 && result.ExitCode != git.HookFailed {
		return result, err
	}
	tests := detached{Script: t.Test.Script, Dir: tree.Dir}
	if t.python { // a package that is installed as editable would else be read from the checkout
		dirs := strings.Join([]string{filepath.Join(tree.Dir, "src"), tree.Dir, os.Getenv("PYTHONPATH")}, ":")
		tests.Env = []string{"PYTHONPATH=" + strings.TrimSuffix(dirs, ":")}
	}
	return t.command(ctx, tests, t.Test.Display)
}

// copy prepares the copy. It gets what a worktree gets, and borrows the packages that are installed
// in the checkout. It does not get what was built there, which would be the new code's.
func (t trial) copy(ctx context.Context, commit string) (tree git.Worktree, err error) {
	checkout, err := t.workspaces().Store.Open(ctx, t.call.Dir())
	if err != nil {
		return tree, err
	}
	dir, command := fromTop(checkout, t.call.Dir()), review.ReadCommand(t.Test.Display)
	if tree, err = checkout.Copy(ctx, filepath.Join(t.folder, filepath.Base(checkout.Top)), dir, commit); err == nil {
		err = copyIgnored(ctx, tree)
	}
	if err != nil {
		return tree, err
	}
	return tree, tree.LinkIgnored(ctx, func(folder string) bool {
		_, noVenv := os.Stat(filepath.Join(checkout.Top, folder, "pyvenv.cfg"))
		return path.Base(folder) == "node_modules" || path.Base(folder) == "vendor" || noVenv == nil && command.Names(strings.TrimPrefix(folder, dir))
	})
}

func (t trial) command(ctx context.Context, command command, shown string) (runResult, error) {
	return t.timed(ctx, t.call, command, shown, t.TestTimeout, true)
}
