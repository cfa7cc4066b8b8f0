package runner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// ParseDeadline reads a time to stop at: a length (8h, or seconds), a time of day (07:30) or a date and time (RFC 3339).
func ParseDeadline(text string, now time.Time) (time.Time, error) {
	for _, length := range []string{text, text + "s"} {
		if d, err := time.ParseDuration(length); err == nil && d > 0 {
			return now.Add(d), nil
		}
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if !at.After(now) {
			at = at.AddDate(0, 0, 1)
		}
		return at, nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(now) {
		return at, nil
	}
	return time.Time{}, fmt.Errorf("the deadline %q is not a length such as 8h, a time of day such as 07:30, or an RFC 3339 time still to come", text)
}

// SetBudget replaces those of a run's limits that are given.
func SetBudget(run *state.Run, b state.Budget) error {
	if b == (state.Budget{}) {
		return nil
	}
	return run.Amend(func(_ *state.Tx, s *state.Summary) error {
		if !b.Deadline.IsZero() {
			s.Budget.Deadline = b.Deadline
		}
		s.Budget.Tokens, s.Budget.Cost, s.Budget.Quota = cmp.Or(b.Tokens, s.Budget.Tokens), cmp.Or(b.Cost, s.Budget.Cost), cmp.Or(b.Quota, s.Budget.Quota)
		return nil
	})
}

// overdue gives the limit that a run has passed, if any. Tokens stop it only
// between steps: a turn that is under way has been paid for.
func overdue(s state.Summary, betweenSteps bool) error {
	switch b := s.Budget; {
	case s.Rewind != nil:
		return engine.ErrRewinding
	case b.Cost > 0 && s.Usage.Dollars() >= b.Cost:
		return engine.Limit(fmt.Sprintf("the run has cost $%.4g, and its limit is $%g; resume it with a higher --max-cost", s.Usage.Dollars(), b.Cost))
	case !b.Deadline.IsZero() && !time.Now().Before(b.Deadline):
		return engine.Limit(fmt.Sprintf("the run passed its deadline, %s; resume it with a new --deadline", b.Deadline.Local().Format(time.DateTime)))
	case betweenSteps && b.Tokens > 0 && s.Tokens >= b.Tokens:
		return engine.Limit(fmt.Sprintf("the run has used %d tokens, and its limit is %d; resume it with a higher --max-tokens", s.Tokens, b.Tokens))
	}
	return nil
}

// Unpriced gives a line for each of a run's agents whose cost may not be known.
func Unpriced(run *state.Run) (lines []string, err error) {
	plan, _, err := plans.Read(run.File, "plan")
	if err != nil {
		return nil, err
	}
	flow, err := plan.Sources.Flow()
	settings, unreadable := config.Load()
	if err := cmp.Or(err, unreadable); err != nil {
		return nil, err
	}
	for _, a := range flow.AllAgents() {
		spec := plan.literalSpec(a)
		for _, alternative := range append([]agent.Alternative{{Use: spec.Use, Model: spec.Model}}, spec.Fallback...) {
			p, _ := plan.Sources.Profiles.Program(alternative.Use)
			known := p != mux.Custom() && !p.Traits().Unreadable
			_, priced := settings.Prices.Find(alternative.Model)
			line := fmt.Sprintf("the cost of %s (%s) cannot be known", a.Name, cmp.Or(alternative.Use, "its own program"))
			switch {
			case alternative.Use == "shell", alternative.Use == "" && a.Has("use"), known && (priced || p.Traits().ReportsCost && spec.Pane == ""):
				continue
			case known:
				line += " unless " + config.Path() + " has the prices of its model"
			}
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines, nil
}
