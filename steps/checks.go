package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/forge"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type checksOptions struct {
	Number int           `flow:"checks,required" doc:"The pull request's number"`
	Commit string        `flow:"of,required" doc:"The commit whose checks count"`
	Appear time.Duration `flow:"appear" doc:"How long a check may take to appear, and so the least wait for a pass; default 1m"`
	Wait   time.Duration `flow:"wait" doc:"How long the checks may take; default 1h"`
	Heard  bool          `flow:"heard" doc:"The comments that the last checks step gave have been seen to, so that none gives them again"`
}

type checksResult struct {
	Report   string   `json:"report" enum:"passed|failed|pending|none|conflict|closed" doc:"pending if they have not ended in time; none if none has appeared; conflict if none has failed, but the branch conflicts with its base; closed if the pull request is"`
	Names    []string `json:"names" doc:"Those of the checks that have failed, or are pending"`
	Logs     string   `json:"logs" doc:"For an agent: excerpts of the logs of the failed checks, quoted"`
	Comments string   `json:"comments" doc:"For an agent: the comments of people with write access that have not been heard, quoted"`
}

// hearing is what a run has done with the comments of a pull request, by their keys.
type hearing struct {
	Heard []string `json:"heard"`
	Given []string `json:"given"` // by the last look
	By    string   `json:"by"`    // that look's address
}

// hearings is keyed by the pull request's number. It outlasts a flow's variables, which a resume may start afresh.
const hearings state.Table[hearing] = "comments"

func (w *World) checks() engine.Step {
	return engine.Define("checks", "Waits for the checks of a pull request, and reads its new comments.",
		func(ctx context.Context, c *engine.Call, o checksOptions) (checksResult, error) {
			return effect(ctx, w, c, Request{Kind: "checks", Text: o.Commit}, func(ctx context.Context, at site) (checksResult, error) {
				gh := github(c, at)
				result, failed, err := awaitChecks(ctx, gh, at, o)
				if err != nil || result.Report == "closed" {
					return result, errors.Join(err, at.desk.Clear())
				}
				var parts []string
				for _, check := range failed[:min(len(failed), 4)] {
					log, err := gh.Log(ctx, check)
					if err != nil {
						return result, err
					}
					parts = append(parts, quote(fmt.Sprintf("The check %q has failed", text.Line(check.Name, 100)), text.Excerpt(log, longExcerpt/2, "")))
				}
				comments, err := w.newComments(ctx, gh, at, o)
				result.Logs, result.Comments = strings.Join(parts, "\n\n"), strings.Join(comments, "\n\n")
				return result, errors.Join(err, at.desk.Clear())
			})
		})
}

// quote sets somebody else's text off, so that nothing in it can pass for the end of it.
func quote(title, said string) string {
	return title + ":\n" + text.Indent(strings.TrimSpace(text.Safe(said)), "> ")
}

// judgeChecks gives the report that a look at the checks allows, or none if it calls for another look.
// early says that a check may yet appear, and over that the time is up.
func judgeChecks(all []forge.Check, early, over bool) (report string, named []forge.Check) {
	pending := slices.DeleteFunc(slices.Clone(all), func(c forge.Check) bool { return !c.Pending })
	failed := slices.DeleteFunc(slices.Clone(all), func(c forge.Check) bool { return !c.Failed })
	switch {
	case len(failed) > 0 && (over || len(pending) == 0):
		return "failed", failed
	case len(pending) > 0 && over:
		return "pending", pending
	case len(pending) > 0 || early && !over:
		return "", nil
	case len(all) == 0:
		return "none", nil
	}
	return "passed", nil
}

// awaitChecks polls until the checks have ended. A pass has to last for one more look, since the end of one check may start another.
func awaitChecks(ctx context.Context, gh forge.Client, at site, o checksOptions) (result checksResult, failed []forge.Check, _ error) {
	appear := cmp.Or(o.Appear, fault.Duration("RKFLOW_CHECKS_APPEAR", time.Minute))
	for pause, last := fault.Duration("RKFLOW_GITHUB_PAUSE", 2*time.Second), ""; ; pause = min(pause*3/2, 30*time.Second) {
		pull, err := gh.Pull(ctx, o.Number)
		if err != nil || pull.State == "closed" {
			return checksResult{Report: "closed"}, nil, err
		}
		early, over := at.left(appear) > 0, at.left(cmp.Or(o.Wait, time.Hour)) <= 0
		all, err := gh.Checks(ctx, o.Commit)
		if err != nil {
			return result, nil, err
		}
		report, named := judgeChecks(all, early, over)
		if report == "failed" {
			failed = named
		} else if report != "" && pull.Mergeable != nil && !*pull.Mergeable { // GitHub then runs no workflow of the pull request's
			return checksResult{Report: "conflict"}, nil, nil
		}
		if report != "" && (report != "passed" || last == report || over) {
			return checksResult{Report: report, Names: namesOf(named)}, failed, nil
		}
		last = report
		if err := at.desk.Explain(fmt.Sprintf("waiting for the checks of pull request %d", o.Number)); err != nil {
			return result, nil, err
		}
		select {
		case <-ctx.Done():
			return result, nil, context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

func namesOf(checks []forge.Check) (names []string) {
	for _, c := range checks {
		names = append(names, text.Line(c.Name, 100))
	}
	return names
}

// newComments gives the comments that have not been heard, of people who could as well push to the repository.
func (w *World) newComments(ctx context.Context, gh forge.Client, at site, o checksOptions) (quoted []string, _ error) {
	key := fmt.Sprint(o.Number)
	known, _, err := hearings.Read(w.Crew.Run.File, key)
	if err != nil {
		return nil, err
	}
	now := hearing{Heard: known.Heard, By: at.Address}
	if o.Heard && known.By != at.Address {
		now.Heard = append(now.Heard, known.Given...)
	}
	comments, err := gh.Comments(ctx, o.Number)
	if err != nil {
		return nil, err
	}
	writes := map[string]bool{}
	for _, c := range comments {
		if slices.Contains(now.Heard, c.Key) || len(quoted) == 20 { // the rest come with the next look
			continue
		}
		if _, asked := writes[c.User.Login]; !asked {
			if writes[c.User.Login], err = gh.MayWrite(ctx, c.User.Login); err != nil {
				return nil, err
			}
		}
		if !writes[c.User.Login] {
			continue
		}
		title := c.User.Login + " has commented"
		if c.Path != "" {
			title += " on " + text.Line(c.Path, 200)
		}
		if c.Line != 0 { // a comment on a whole file has none, nor has one whose line is gone
			title += fmt.Sprint(":", c.Line)
		}
		now.Given = append(now.Given, c.Key)
		quoted = append(quoted, quote(title, text.Excerpt(c.Body, shortExcerpt, "")))
	}
	return quoted, hearings.Write(w.Crew.Run.File, key, now)
}
