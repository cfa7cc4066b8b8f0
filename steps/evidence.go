package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type evidenceOptions struct {
	Of          string         `flow:"evidence,required" doc:"The checkpoint of the change, whose tests pass"`
	Since       string         `flow:"since,required" doc:"The checkpoint from before it"`
	Test        workflow.Shell `flow:"test" doc:"The command that runs the tests; without one the change is only read"`
	TestFiles   []string       `flow:"test_files" doc:"Patterns of the test files, as in .gitignore; by default the usual names"`
	TestTimeout time.Duration  `flow:"test_timeout" doc:"After this long, a run of the tests counts as failed"`

	onto string // the code for the new tests, if that is not Since
}

type evidenceResult struct {
	Evidence review.Evidence `json:"evidence" doc:"old_tests_pass and new_tests_fail_before, each true, false or nil for not run; and the lists deleted_tests, new_skips and config_edits"`
	Text     string          `json:"text" doc:"All of that for a reviewer, with the output of old tests that fail"`
	Summary  string          `json:"summary" doc:"The same in a few lines"`
	Concern  string          `json:"concern" doc:"If the old tests fail, a finding that says so"`
}

// evidencePlan is what reading a change has shown, and the commits on which to run the tests.
type evidencePlan struct {
	review.Evidence
	OldTests string   `json:"old_tests,omitempty"` // on the new code
	NewTests string   `json:"new_tests,omitempty"` // on the old code
	Change   string   `json:"change,omitempty"`
	Python   bool     `json:"python,omitempty"`
	Why      string   `json:"why,omitempty"` // nothing is run
	Touched  []string `json:"touched,omitempty"`
}

func (w *World) evidence() engine.Step {
	return engine.Define("evidence", "If a change touches tests, runs the old tests on the new code and the new tests on the old, in a copy of the checkout.",
		func(ctx context.Context, c *engine.Call, o evidenceOptions) (evidenceResult, error) {
			if w.Double != nil {
				return effect[evidenceResult](ctx, w, c, Request{Kind: "evidence", Text: o.Test.Display}, nil)
			}
			plan, err := effect(ctx, w, c, Request{}, func(ctx context.Context, _ site) (evidencePlan, error) {
				checkout, err := w.workspaces().Store.Open(ctx, c.Dir())
				if err != nil {
					return evidencePlan{}, err
				}
				return planEvidence(ctx, checkout, c.Dir(), o)
			})
			if plan.NewTests == "" || err != nil {
				return plan.result(""), err
			}
			// The folder is the same each time, so that build caches serve. Steps side by side take turns with it.
			if err := hold(ctx, c, "evidence in "+c.Dir()); err != nil {
				return evidenceResult{}, err
			}
			folder := w.Crew.Run.Path("copies", fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Dir()))))
			result, err := plan.run(ctx, trial{w, c, o, folder, plan.Python})
			if !errors.Is(err, engine.ErrAbandoned) {
				_ = git.RemoveCopy(folder) // the run's removal takes what is left
			}
			return result, err
		})
}

// fromTop gives a directory from the top of its checkout, with a slash at its end unless it is the top.
func fromTop(checkout *git.Checkout, dir string) string {
	dir, _ = filepath.EvalSymlinks(dir)
	return strings.TrimPrefix(dir+"/", checkout.Top+"/")
}

func planEvidence(ctx context.Context, checkout *git.Checkout, dir string, o evidenceOptions) (p evidencePlan, err error) {
	command := review.ReadCommand(o.Test.Display)
	tests, err := review.NewTestFiles(o.TestFiles, command, fromTop(checkout, dir))
	var before, after string
	for id, name := range map[*string]string{&before: o.Since, &after: o.Of} {
		if err == nil {
			*id, err = checkout.Resolve(ctx, name)
		}
	}
	if err != nil {
		return p, err
	}
	changes, err := checkout.Changes(ctx, before, after)
	if err != nil {
		return p, err
	}
	p.Python = slices.ContainsFunc(changes, func(c git.Change) bool { return strings.HasSuffix(c.Path.Name(), ".py") })
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !tests.Matters(c.Path.Name()) })
	files, err := readChanges(ctx, checkout, changes)
	p.Evidence = tests.Read(files)

	oldTests, newTests := git.Edits{}, git.Edits{}
	for _, c := range changes {
		if tests.IsTest(c.Path.Name()) {
			p.Touched, newTests[c.Path] = append(p.Touched, string(c.Path)), c.New
			if c.Old.Exists() || !tests.Named(c.Path.Name()) { // without it the command could not start
				oldTests[c.Path] = c.Old
			}
		}
	}
	inCheckout := regexp.MustCompile(`(` + regexp.QuoteMeta(checkout.Top) + `|` + regexp.QuoteMeta(dir) + `)($|[^\w.-])`)
	switch {
	case len(newTests) == 0 || len(command.Words) == 0 || err != nil:
		return p, err
	case inCheckout.MatchString(o.Test.Display):
		p.Why = "The tests were not run on a copy, as their command names the checkout's own path."
		return p, nil
	}
	paths, err := checkout.Paths(ctx, before)
	mix := func(commit string, edits git.Edits) string {
		var tree string
		var mixed git.Checkpoint
		if err == nil {
			tree, err = checkout.Tree(ctx, commit)
		}
		if err == nil {
			mixed, err = checkout.Save(ctx, tree, git.Head(checkout.Top), edits)
		}
		return mixed.Commit
	}
	if len(oldTests) > 0 && slices.ContainsFunc(paths, tests.IsTest) {
		p.OldTests = mix(after, oldTests)
	}
	p.NewTests, p.Change = mix(cmp.Or(o.onto, before), newTests), mix(after, nil)
	return p, err
}

func readChanges(ctx context.Context, checkout *git.Checkout, changes []git.Change) (files []review.File, _ error) {
	var ids []string
	for _, c := range changes {
		ids = append(ids, c.Old.ID, c.New.ID)
	}
	texts, err := checkout.Texts(ctx, slices.DeleteFunc(ids, func(id string) bool { return id == "" }), 1<<20)
	for _, c := range changes {
		files = append(files, review.File{Path: string(c.Path), Old: texts[c.Old.ID], New: texts[c.New.ID], Added: !c.Old.Exists(), Deleted: !c.New.Exists()})
	}
	return files, err
}

// run runs the tests on the planned commits. A failure means something only if the tests can pass in the copy
// at all, so unless the old ones have shown that, the change itself is run there too.
func (p evidencePlan) run(ctx context.Context, t trial) (_ evidenceResult, err error) {
	var old runResult
	if p.OldTests != "" {
		if old, err = t.run(ctx, p.OldTests); err != nil {
			return evidenceResult{}, err
		}
	}
	early, err := t.run(ctx, p.NewTests)
	if err != nil {
		return evidenceResult{}, err
	}
	if old.ExitCode != 0 || p.OldTests == "" && early.ExitCode != 0 {
		control, err := t.run(ctx, p.Change)
		if err != nil || control.ExitCode != 0 {
			p.Why = "The tests pass in the checkout but not in a copy of it, so nothing could be shown. " +
				"If they need ignored files, name those in " + git.IncludeFile + ". Their output is in " + control.OutputFile
			return p.result(""), err
		}
	}
	if p.NewTestsFailBefore = new(early.ExitCode != 0); p.OldTests != "" {
		p.OldTestsPass = new(old.ExitCode == 0)
	}
	return p.result(old.excerpt(longExcerpt / 2)), nil
}

func (p evidencePlan) result(oldOutput string) evidenceResult {
	r := evidenceResult{Evidence: p.Evidence, Summary: strings.TrimSpace(p.Summary(3) + "\n" + p.Why), Text: strings.TrimSpace(p.Summary(30) + "\n" + p.Why)}
	if r.Text != "" && p.Touched != nil {
		r.Text = fmt.Sprintf("The change touches tests: %s\n%s", strings.Join(p.Touched[:min(len(p.Touched), 30)], ", "), r.Text)
	}
	if p.OldTestsPass != nil && !*p.OldTestsPass {
		r.Concern, r.Text = review.Altered, r.Text+"\n\nThe old tests, on the new code, printed:\n\n"+oldOutput
	}
	return r
}
