package steps

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type crosstestOptions struct {
	Code        string         `flow:"crosstest,required" doc:"The commit whose code is tested"`
	Tests       string         `flow:"tests,required" doc:"Another commit, whose new and changed tests are put on that"`
	Since       string         `flow:"since,required" doc:"The commit that both have started from"`
	Test        workflow.Shell `flow:"test,required" doc:"The command that runs the tests"`
	TestFiles   []string       `flow:"test_files" doc:"Patterns of the test files, as in .gitignore; by default the usual names"`
	TestTimeout time.Duration  `flow:"test_timeout" doc:"After this long, a run of the tests counts as failed"`
}

type crosstestResult struct {
	Report string `json:"report" enum:"passed|failed|none" doc:"none if the other commit has no tests of its own, or those cannot pass in a copy even on its own code"`
	Output string `json:"output" doc:"An excerpt of what tests that failed have printed"`
}

func (w *World) crosstest() engine.Step {
	return engine.Define("crosstest", "Runs one change's tests on another's code, in a copy of the checkout.",
		func(ctx context.Context, c *engine.Call, o crosstestOptions) (crosstestResult, error) {
			if w.Double != nil {
				return effect[crosstestResult](ctx, w, c, Request{Kind: "crosstest", Text: o.Code + " " + o.Tests}, nil)
			}
			options := evidenceOptions{Of: o.Tests, Since: o.Since, Test: o.Test, TestFiles: o.TestFiles, TestTimeout: o.TestTimeout, onto: o.Code}
			plan, err := effect(ctx, w, c, Request{}, func(ctx context.Context, _ site) (evidencePlan, error) {
				checkout, err := w.workspaces().Store.Open(ctx, c.Dir())
				if err != nil {
					return evidencePlan{}, err
				}
				return planEvidence(ctx, checkout, c.Dir(), options)
			})
			if plan.NewTests == "" || err != nil {
				return crosstestResult{Report: "none"}, err
			}
			t := trial{w, c, options, w.Crew.Run.Path("copies", fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Path())))), plan.Python}
			result, err := t.cross(ctx, plan)
			if !errors.Is(err, engine.ErrAbandoned) {
				_ = git.RemoveCopy(t.folder) // the run's removal takes what is left
			}
			return result, err
		})
}

func (t trial) cross(ctx context.Context, plan evidencePlan) (crosstestResult, error) {
	crossed, err := t.run(ctx, plan.NewTests)
	if crossed.ExitCode == 0 || err != nil {
		return crosstestResult{Report: "passed"}, err
	}
	if control, err := t.run(ctx, plan.Change); control.ExitCode != 0 || err != nil {
		return crosstestResult{Report: "none"}, err
	}
	return crosstestResult{"failed", crossed.excerpt(shortExcerpt)}, nil
}
