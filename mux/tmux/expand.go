package tmux

import (
	"strings"
	"time"
)

// Expand gives the value of a format in a pane, for a caller that can wait only so long.
func (c Client) Expand(wait time.Duration, pane, format string) (string, error) {
	out, err := c.timed(call{list: []Command{{"list-panes", "-t", pane, "-f", Equal("#{pane_id}", pane), "-F", format}}, wait: wait})
	return strings.TrimSuffix(out, "\n"), err
}
