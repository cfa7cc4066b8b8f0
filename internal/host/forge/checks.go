package forge

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Check is a check run, or a commit status.
type Check struct {
	Name            string
	Pending, Failed bool
	Job             int64  // of GitHub Actions, which has a log
	Said            string // what else it has to show
}

type checkRun struct {
	ID                       int64
	Name, Status, Conclusion string
	URL                      string `json:"details_url"`
	Output                   struct{ Title, Summary, Text string }
	Suite                    struct{ ID int64 } `json:"check_suite"`
}

type workflowRun struct {
	Name, Status, Conclusion string
	Suite                    int64 `json:"check_suite_id"`
	Workflow                 int64 `json:"workflow_id"`
	Event                    string
}

type commitStatus struct {
	Context, State, Description string
	URL                         string `json:"target_url"`
}

// listing is a page of any of the three.
type listing struct {
	Workflows []workflowRun  `json:"workflow_runs"`
	Runs      []checkRun     `json:"check_runs"`
	Statuses  []commitStatus `json:"statuses"`
}

// Checks lists a commit's checks.
func (c Client) Checks(ctx context.Context, commit string) ([]Check, error) {
	// The workflows are read first, so that the jobs of one that has ended are all listed.
	all, err := pages[listing](ctx, c, repo+"actions/runs?head_sha="+commit)
	if err != nil && !refusedWith(err, 403, 404) { // those say that the repository has no Actions, or that the token may not see them
		return nil, err
	}
	for _, kind := range []string{"/check-runs", "/status"} {
		more, err := pages[listing](ctx, c, repo+"commits/"+commit+kind)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	var whole listing
	for _, page := range all {
		whole = listing{append(whole.Workflows, page.Workflows...), append(whole.Runs, page.Runs...), append(whole.Statuses, page.Statuses...)}
	}
	return whole.checks(), nil
}

// checks puts the cancelled ones last: a job that fails cancels the rest of its matrix, and only its own log says why.
func (l listing) checks() (all []Check) {
	var cancelled []Check
	for _, r := range l.Runs {
		pending := r.Status != "completed" || r.Conclusion == "action_required" // it waits for a person
		passed := slices.Contains([]string{"success", "neutral", "skipped"}, r.Conclusion)
		check := Check{r.Name, pending, !pending && !passed, r.ID, strings.Join([]string{r.Conclusion, r.Output.Title, r.Output.Summary, r.Output.Text, r.URL}, "\n")}
		switch {
		case l.replaced(r):
		case r.Conclusion == "cancelled":
			cancelled = append(cancelled, check)
		default:
			all = append(all, check)
		}
	}
	for _, s := range l.Statuses {
		all = append(all, Check{Name: s.Context, Pending: s.State == "pending", Failed: s.State == "failure" || s.State == "error", Said: s.Description + "\n" + s.URL})
	}
	for _, w := range l.Workflows {
		jobless := !slices.ContainsFunc(l.Runs, func(r checkRun) bool { return r.Suite.ID == w.Suite })
		if w.Status != "completed" || w.Conclusion == "action_required" { // its later jobs appear only as they start
			all = append(all, Check{Name: w.Name, Pending: true})
		} else if w.Conclusion == "startup_failure" || w.Conclusion == "failure" && jobless {
			all = append(all, Check{Name: w.Name, Failed: true, Said: "The workflow could not start. Its file may be invalid."})
		}
	}
	return append(all, cancelled...)
}

// replaced reports whether a later run of a check counts in the place of r. A commit keeps them all: a workflow runs again
// when a title is edited, and the pull request's run may cancel the push's. One that was skipped hides no failure.
func (l listing) replaced(r checkRun) bool {
	trigger := func(r checkRun) string {
		if i := slices.IndexFunc(l.Workflows, func(w workflowRun) bool { return w.Suite == r.Suite.ID }); i >= 0 && l.Workflows[i].Workflow != 0 {
			return fmt.Sprint(l.Workflows[i].Workflow, " ", l.Workflows[i].Event)
		}
		return fmt.Sprint(r.ID)
	}
	return slices.ContainsFunc(l.Runs, func(later checkRun) bool {
		return later.Name == r.Name && later.ID > r.ID && (r.Conclusion == "cancelled" || later.Conclusion != "skipped" && trigger(later) == trigger(r))
	})
}

// Log gives a failed check's log up to its last error, without the time on each line; or else what the check itself says.
func (c Client) Log(ctx context.Context, check Check) (string, error) {
	if check.Job == 0 {
		return check.Said, nil
	}
	path := fmt.Sprint(repo, "actions/jobs/", check.Job, "/logs")
	c.patience = time.Minute // the log is on another host, which a firewall may hide for good
	r, err := c.call(ctx, "GET", path, nil, nil)
	// From 2.97 gh prints a coloured log only with a flag, which earlier ones do not know.
	if flag := "--allow-escape-sequences"; err != nil && strings.Contains(r.said, flag) {
		c.flags = []string{flag}
		r, err = c.call(ctx, "GET", path, nil, nil)
	}
	if _, refused := errors.AsType[*Error](err); refused {
		return check.Said, nil
	}
	return trimLog(string(r.body)), err
}

func trimLog(log string) string {
	log = regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m`).ReplaceAllString(log, "")
	if at := strings.LastIndex(log, "##[error]"); at >= 0 { // the runner's clean-up follows
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + line
	}
	return log
}
