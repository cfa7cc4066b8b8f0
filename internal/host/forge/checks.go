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
}

// Checks lists a commit's checks. A workflow that is under way counts as a pending one, since its later jobs appear only as they start.
func (c Client) Checks(ctx context.Context, commit string) (all []Check, err error) {
	runs, err := pages[struct {
		Runs []checkRun `json:"check_runs"`
	}](ctx, c, repo+"commits/"+commit+"/check-runs")
	if err != nil {
		return nil, err
	}
	for _, page := range runs {
		for _, r := range page.Runs {
			passed := slices.Contains([]string{"success", "neutral", "skipped"}, r.Conclusion)
			said := strings.Join([]string{r.Conclusion, r.Output.Title, r.Output.Summary, r.Output.Text, r.URL}, "\n")
			all = append(all, Check{r.Name, r.Status != "completed", r.Status == "completed" && !passed, r.ID, said})
		}
	}
	statuses, err := pages[struct {
		Statuses []struct {
			Context, State, Description string
			URL                         string `json:"target_url"`
		}
	}](ctx, c, repo+"commits/"+commit+"/status")
	if err != nil {
		return nil, err
	}
	for _, page := range statuses {
		for _, s := range page.Statuses {
			all = append(all, Check{Name: s.Context, Pending: s.State == "pending", Failed: s.State == "failure" || s.State == "error", Said: s.Description + "\n" + s.URL})
		}
	}
	workflows, err := pages[struct {
		Runs []checkRun `json:"workflow_runs"`
	}](ctx, c, repo+"actions/runs?head_sha="+commit)
	for _, page := range workflows {
		for _, w := range page.Runs {
			if w.Status != "completed" || w.Conclusion == "action_required" { // it waits for a maintainer's approval
				all = append(all, Check{Name: w.Name, Pending: true})
			} else if w.Conclusion == "startup_failure" {
				all = append(all, Check{Name: w.Name, Failed: true, Said: "The workflow could not start. Its file may be invalid."})
			}
		}
	}
	if refusedWith(err, 403, 404) { // the repository has no Actions, or the token may not see them
		err = nil
	}
	return all, err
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
