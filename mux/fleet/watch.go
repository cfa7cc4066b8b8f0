package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Event is a change in a fleet.
type Event struct {
	Event     string    `json:"event"` // pane-idle, pane-waiting, goal-ended, context-high, pane-gone or job-ended
	Pane      string    `json:"pane"`
	Time      time.Time `json:"time"`
	Label     *string   `json:"label"`
	Name      *string   `json:"name"`
	SessionID *string   `json:"session_id"`
	Tokens    *int      `json:"context_tokens"`
	Goal      string    `json:"goal,omitempty"` // that ended
	Job       *Job      `json:"job,omitempty"`
}

// calm is how long an agent must be idle, or without its goal, before that is
// news. Both blink: between queued turns, and in a compaction.
const calm = 750 * time.Millisecond

// sight is a fleet at one instant.
type sight struct {
	time   time.Time
	agents []Agent
	jobs   []Job
}

// past is what a watch keeps between sights. The zero value has seen nothing.
type past struct {
	panes map[tmux.Ref]trace
	ended map[string]bool // jobs, by id
}

// trace is what a watch keeps of one agent. A fact that cannot be read stays as it was.
type trace struct {
	agent    Agent
	session  string
	worked   bool
	waiting  bool
	high     bool
	goal     string
	idle     time.Time // since when
	goalless time.Time
}

// step gives what is new in a sight. It changes neither of its arguments.
func step(old past, now sight, threshold int) (past, []Event) {
	next := past{map[tmux.Ref]trace{}, map[string]bool{}}
	var events []Event
	for _, a := range now.agents {
		was, seen := old.panes[a.Place.Ref()]
		t, news := was.after(a, now.time, threshold)
		if next.panes[a.Place.Ref()] = t; seen {
			events = append(events, news...)
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(old.panes), func(a, b tmux.Ref) int { return a.PID - b.PID }) {
		if _, there := next.panes[ref]; !there {
			events = append(events, old.panes[ref].agent.event("pane-gone", now.time))
		}
	}
	for _, job := range now.jobs {
		if next.ended[job.ID] = job.Over(); job.Over() && old.ended != nil && !old.ended[job.ID] {
			a := next.panes[job.ref].agent
			e := a.event("job-ended", now.time)
			e.Pane, e.Job = job.Pane, &job
			events = append(events, e)
		}
	}
	return next, events
}

func (t trace) after(a Agent, now time.Time, threshold int) (_ trace, events []Event) {
	if t.agent = a; a.SessionID != nil {
		if t.session != "" && t.session != *a.SessionID {
			t.goal, t.high = "", false // they were another conversation's
		}
		t.session = *a.SessionID
	}
	switch a.Doing() {
	case program.Waiting:
		if !t.waiting {
			events = append(events, a.event("pane-waiting", now))
		}
		t.worked, t.waiting, t.idle = true, true, time.Time{}
	case program.Active:
		t.worked, t.waiting, t.idle = true, false, time.Time{}
	case program.Idle:
		if t.waiting = false; t.idle.IsZero() {
			t.idle = now
		}
		if t.worked && now.Sub(t.idle) >= calm {
			t.worked, events = false, append(events, a.event("pane-idle", now))
		}
	default:
	}
	switch {
	case a.GoalActive == nil:
	case *a.GoalActive:
		t.goal, t.goalless = value(a.Goal), time.Time{}
	case t.goal == "":
	case t.goalless.IsZero():
		t.goalless = now
	case now.Sub(t.goalless) >= calm:
		e := a.event("goal-ended", now)
		e.Goal, t.goal = t.goal, ""
		events = append(events, e)
	}
	if a.Tokens != nil {
		high := *a.Tokens >= threshold
		if high && !t.high {
			events = append(events, a.event("context-high", now))
		}
		t.high = high
	}
	return t, events
}

func (a Agent) event(kind string, now time.Time) Event {
	return Event{Event: kind, Pane: a.Pane, Time: now, Label: a.Label, Name: a.Name, SessionID: a.SessionID, Tokens: a.Tokens}
}

// Watch looks at a server's agents and jobs every second, and gives see what is new
// until that reports true or fails. What it finds at its first look is not news,
// and seeded is called after it. A server that ends takes its panes with it.
func Watch(ctx context.Context, s mux.Server, threshold int, seeded func(agents int), see func([]Event) (bool, error)) error {
	var kept past
	for {
		now, err := sightOf(s)
		first := kept.panes == nil
		switch {
		case err == nil, errors.Is(err, tmux.ErrNoServer) && !first:
			var events []Event
			if kept, events = step(kept, now, threshold); first {
				seeded(len(now.agents))
			} else if len(events) > 0 {
				if done, err := see(events); done || err != nil {
					return err
				}
			}
		case !errors.Is(err, tmux.ErrNoAnswer):
			return err
		}
		Revive(s.Home)
		if err := pause(ctx, mux.Sweep); err != nil {
			return err
		}
	}
}

func sightOf(s mux.Server) (now sight, err error) {
	if now.jobs, err = Jobs(s); err == nil {
		now.agents, err = Agents(s)
	}
	now.time = time.Now()
	return now, err
}
