package turn

import (
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Sleeper is what is known of an agent that no step uses, beside an Observation whose Hooks are all those of its launch.
type Sleeper struct {
	After    time.Duration // how long it is to be idle before its process is ended
	Used     time.Time     // when it was launched, or a step last let go of it
	Saved    bool          // a launch would bring its conversation back
	Expected bool          // a step has yet to take the end of its last turn
	Child    string        // the name of a process that it has started since its first prompt
}

// Retry is how long to wait after something has kept the agent awake.
func (s Sleeper) Retry(t Target) time.Duration { return min(max(s.After, Sweep), t.Timings.SleepRetry) }

// Wait gives 0 if an agent's process may be ended now. If not, it gives how long
// to wait before asking again, and the reason if that is not just the time.
func (s Sleeper) Wait(t Target, o Observation, now time.Time) (wait time.Duration, why string) {
	last := s.Used
	var stop programs.Event // only a stop tells what goes on in the background
	for _, e := range o.Hooks {
		if e.Time.After(last) {
			last = e.Time
		}
		if e.Kind == programs.Reply || pauses(e) {
			stop = e.Event
		}
	}
	if left := s.After - now.Sub(last).Abs(); left > 0 {
		return left, ""
	}
	again := s.Retry(t)
	x := (&tracker{Target: t}).begin(o, now)
	obstacle := (&Delivery{Readable: t.Readable}).Obstacle(o.Pane)
	switch {
	case !t.Readable || !s.Saved:
		return again, "rkflow could not bring its conversation back"
	case s.Expected:
		return again, "the flow has yet to take its reply"
	case obstacle != "":
		return again, obstacle
	case o.Pane.Occupied():
		return again, "its input box holds a draft"
	case stop.Shells || stop.Recurs:
		return again, "it has work in the background"
	case x.doing() != programs.Idle || o.Agent.Prompts && StateAfter(o.Agent.Last) != programs.Idle:
		return again, "it is at work"
	case s.Child != "" && (!t.Traits.ReportsWork || o.Agent.Last != programs.Reply):
		return again, "it has started " + s.Child + ", which still runs"
	}
	return 0, ""
}
