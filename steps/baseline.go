package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type baselineOptions struct {
	Command workflow.Shell `flow:"baseline,required" doc:"The command that runs the tests"`
	In      string         `flow:"in,shellagent" doc:"A shell agent, in whose pane to run it"`
	Task    string         `flow:"task" doc:"The work ahead; a script that this names may be missing, as the work may be to write it"`
}

type baselineResult struct {
	runResult
	Passed bool   `json:"passed" doc:"The tests pass"`
	Notice string `json:"notice" doc:"If they do not, a paragraph that tells an agent so"`
}

func (w *World) baseline() engine.Step {
	run := w.commandRunner()
	return engine.Define("baseline", "Runs the tests before any work, and learns what litter they leave. It fails only if they cannot be run, or time out.",
		func(ctx context.Context, c *engine.Call, o baselineOptions) (result baselineResult, err error) {
			result.runResult, err = run(ctx, c, runOptions{Command: o.Command, In: o.In, Litter: true})
			command := review.ReadCommand(o.Command.Display)
			switch missing := command.Missing(result.ExitCode, result.Excerpt, o.Task); {
			case errors.Is(err, engine.ErrTimeout):
				return result, fmt.Errorf("the tests %w after %s, before any work: %s\nIf they watch for changes, have them run once; if they are slow, give them more time",
					engine.ErrTimeout, c.Timeout(), o.Command.Display)
			case err != nil:
				return result, err
			case missing != "":
				return result, fmt.Errorf("the tests cannot be run: %s is not found, or is no program. Install it, or start a new run with the right command; "+
					"if the work is to write that script, name it in the task\n%s", missing, result.lastLines())
			}
			if result.Passed = result.ExitCode == 0; !result.Passed {
				result.Notice = fmt.Sprintf("The tests already failed before this work began, with exit code %d:\n\n%s\n", result.ExitCode, result.excerpt(shortExcerpt))
			}
			space, err := w.tracked(ctx, c)
			if space != nil {
				err = space.LearnLitter(context.WithoutCancel(ctx))
			}
			return result, w.blameWorkspace(err)
		})
}
