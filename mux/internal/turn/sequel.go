package turn

import (
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// failing gives the outcome of an exchange that has ended with an error which will pass.
func (x *exchangeStep) failing(message string) *Outcome {
	out := &Outcome{Ending: Failing, Text: message, Next: GoOn, Failures: x.Failures + 1}
	worked := slices.ContainsFunc(slices.Concat(x.Hooks, x.Files.Recorded), func(e Event) bool { return e.Kind == programs.Permission })
	if worked && x.age(x.Journal.Mark.Time) >= x.Timings.Recovered {
		out.Failures = 1
	}
	out.Until = x.now.Add(x.Timings.backoff(out.Failures))
	return out
}

// backoff gives the wait after so many failures in a row.
func (t *Timings) backoff(failures int) time.Duration {
	return min(t.FirstRetry<<min(failures-1, 20), t.LongestRetry)
}

// waited sums the waits before the last of so many failures in a row.
func (t *Timings) waited(failures int) (sum time.Duration) {
	for n := 1; n < failures; n++ {
		sum += t.backoff(n)
	}
	return sum
}

// Outage is a time in which one of an agent's programs cannot serve it.
type Outage struct {
	Until time.Time `json:"until"`
	Limit bool      `json:"limit,omitempty"` // it is sure to end then
}

// Roster is the programs of an agent, best first, by their place in that list.
type Roster struct {
	Count, Current int
	Outages        map[int]Outage
}

// Sequel is what follows an exchange that its program could not serve. It is stored.
type Sequel struct {
	Program int       `json:"program"` // that takes the next exchange
	Until   time.Time `json:"until,omitzero"`
	Person  bool      `json:"person,omitempty"`  // has to put something right first
	GiveUp  bool      `json:"give_up,omitempty"` // the turn fails
	Outage  *Outage   `json:"outage,omitempty"`  // of the program that has failed
}

// Sequel decides what follows an exchange that has ended as Limited, Failing or LockedOut.
func (r Roster) Sequel(out Outcome, t *Timings, now time.Time) Sequel {
	next := Sequel{Program: r.Current, Until: out.Until}
	if out.Ending == Failing && t.waited(out.Failures) < t.Outage {
		return next
	}
	if next.Outage = (&Outage{Until: now.Add(t.Shunned)}); out.Ending == Limited {
		next.Outage = &Outage{out.Until, true}
	}
	for i := range r.Count {
		switch other := r.Outages[i]; {
		case i == r.Current:
		case !other.Until.After(now):
			return Sequel{Program: i, Outage: next.Outage}
		case other.Limit && out.Ending == Limited && other.Until.Before(next.Until):
			next.Program, next.Until = i, other.Until
		}
	}
	next.Person, next.GiveUp = out.Ending == LockedOut, out.Ending == Failing && t.waited(out.Failures+1) > t.AllRetries
	return next
}
