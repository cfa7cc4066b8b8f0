package agent

import "slices"

// DismissIfEmpty removes the run's server if every agent has ended. A later launch starts it again.
func (c *Crew) DismissIfEmpty() error {
	all, err := allRecords(c.Run)
	if err != nil || slices.ContainsFunc(all, func(r Record) bool { return !r.Ended }) {
		return err
	}
	return c.Dismiss(false)
}
