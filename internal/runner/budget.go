package runner

import (
	"fmt"
	"time"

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
		if b.Tokens > 0 {
			s.Budget.Tokens = b.Tokens
		}
		return nil
	})
}

// overdue gives the limit that a run has passed, if any. Tokens stop it only
// between steps: a turn that is under way has been paid for.
func overdue(s state.Summary, betweenSteps bool) error {
	switch b := s.Budget; {
	case !b.Deadline.IsZero() && !time.Now().Before(b.Deadline):
		return engine.Limit(fmt.Sprintf("the run passed its deadline, %s; resume it with a new --deadline", b.Deadline.Local().Format(time.DateTime)))
	case betweenSteps && b.Tokens > 0 && s.Tokens >= b.Tokens:
		return engine.Limit(fmt.Sprintf("the run has used %d tokens, and its limit is %d; resume it with a higher --max-tokens", s.Tokens, b.Tokens))
	}
	return nil
}
