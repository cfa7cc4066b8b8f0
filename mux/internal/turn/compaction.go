package turn

import (
	"cmp"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Compaction follows a program's command to compact, once its Enter has gone.
type Compaction struct {
	said  programs.EventKind
	since time.Time
}

// Over takes what the program's screen and events say of the compaction, and whether it is idle.
// Once it reports true, the failure is empty only if the agent did compact.
func (c *Compaction) Over(said programs.Event, idle bool, p Pane, t *Timings, now time.Time) (over bool, failure string) {
	if !idle && said.Kind != programs.Compacted || said.Kind == programs.Working {
		*c = Compaction{}
		return false, ""
	}
	if c.since.IsZero() || c.said != said.Kind {
		c.said, c.since = said.Kind, now
	}
	switch lasted := now.Sub(c.since); said.Kind {
	case programs.Compacted:
		return lasted >= t.Compacted, ""
	case programs.Failed:
		return lasted >= t.CompactRefused, cmp.Or(said.Text, "it gave no reason")
	default:
		return lasted >= t.CompactIgnored, "it is idle, and shows no sign of having done so; its pane ends with:\n" + p.tail(12)
	}
}
