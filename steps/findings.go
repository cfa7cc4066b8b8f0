package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/findings"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/workflow/engine"
)

type findingsOptions struct {
	Reviews []string `flow:"findings,required" doc:"A map for each review, with reviewer, findings and any error. A finding has severity, file, line, problem and fix"`
	Of      string   `flow:"of" doc:"The commit that was reviewed; without it, files and lines are not checked"`
	Since   string   `flow:"since" doc:"The commit that the change starts from, so that a file which it deletes is not missing"`
	FailOn  string   `flow:"fail_on,enum=critical|major|minor" doc:"The mildest finding that asks for changes; default major"`
}

type findingsResult struct {
	Verdict string `json:"verdict" enum:"approve|changes|none" doc:"none if a review has an error, or no list of findings"`
	// Each is a findings.Finding. A typed list would show expressions the keys that do not apply, with zero values.
	Findings []any  `json:"findings" doc:"One for each problem, gravest first, as the panel flow gives them"`
	Report   string `json:"report" doc:"The same as Markdown, with the reviews that failed"`
}

func (w *World) findings() engine.Step {
	return engine.Define("findings", "Merges the findings of several reviewers, and marks those whose place does not exist.",
		func(ctx context.Context, c *engine.Call, o findingsOptions) (result findingsResult, err error) {
			reviews, err := decodeEach[findings.Review](o.Reviews, "review")
			if err != nil {
				return result, err
			}
			var names []string
			for _, r := range reviews {
				for _, f := range r.Findings {
					if err := f.Severity.Check(); err != nil {
						return result, fmt.Errorf("in the review by %s: %w", r.Reviewer, err)
					}
					names = append(names, f.File)
				}
			}
			var places map[string]findings.Place
			if o.Of != "" && len(names) > 0 {
				places, err = effect(ctx, w, c, Request{Kind: "files"}, func(ctx context.Context, _ site) (map[string]findings.Place, error) {
					return findPlaces(ctx, c.Dir(), o, names)
				})
				if err != nil {
					return result, err
				}
			}
			outcome := findings.Judge(reviews, places, cmp.Or(findings.Severity(o.FailOn), findings.Major))
			result = findingsResult{Verdict: outcome.Verdict, Findings: []any{}, Report: outcome.Markdown()}
			for _, f := range outcome.Findings {
				result.Findings = append(result.Findings, f)
			}
			return result, nil
		})
}

// decodeEach reads an option that is a list of maps, each of which reaches a step as JSON.
func decodeEach[T any](texts []string, what string) ([]T, error) {
	list := make([]T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(text), &list[i]); err != nil {
			return nil, fmt.Errorf("%s %d is not a map with the keys of a %[1]s: %[3]w", what, i+1, err)
		}
	}
	return list, nil
}

// findPlaces looks in the reviewed commit for the files that reviewers have named.
func findPlaces(ctx context.Context, dir string, o findingsOptions, names []string) (map[string]findings.Place, error) {
	checkout, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	files, changes, err := reviewedFiles(ctx, checkout, o)
	if err != nil {
		return nil, err
	}
	tree := findings.Tree{Tops: []string{checkout.Top}}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		tree.Folder = strings.TrimPrefix(strings.TrimPrefix(resolved, checkout.Top), "/")
		tree.Tops = append(tree.Tops, filepath.Clean(strings.TrimSuffix(dir, tree.Folder)))
	}
	for path := range files {
		tree.Files = append(tree.Files, path.Name())
	}
	for _, change := range changes {
		tree.Changed = append(tree.Changed, change.Path.Name())
	}
	places := map[string]findings.Place{}
	for _, name := range names {
		if _, done := places[name]; done {
			continue
		}
		place := findings.Place{Path: tree.Find(name)}
		if place.Lines, err = checkout.Lines(ctx, files[git.PathOf(place.Path)]); err != nil {
			return nil, err
		}
		places[name] = place
	}
	return places, nil
}

// reviewedFiles gives the files of the reviewed commit, together with the last version of those that the change deletes.
func reviewedFiles(ctx context.Context, c *git.Checkout, o findingsOptions) (map[git.Path]git.Entry, []git.Change, error) {
	to, err := c.Resolve(ctx, o.Of)
	if err != nil {
		return nil, nil, err
	}
	from, err := c.Resolve(ctx, cmp.Or(o.Since, to))
	if err != nil {
		return nil, nil, err
	}
	files, err := c.Entries(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	changes, err := c.Changes(ctx, from, to)
	for _, change := range changes {
		if !change.New.Exists() {
			files[change.Path] = change.Old
		}
	}
	return files, changes, err
}
