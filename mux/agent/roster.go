package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/state"
)

// Alternative is a program that can take an agent's part.
type Alternative struct {
	Use   string `json:"use"`
	Model string `json:"model,omitempty"`
}

// roster is where an agent stands in its list of programs. It counts only for that very list.
type roster struct {
	Programs []Alternative       `json:"programs"`
	Current  int                 `json:"current"`
	Outages  map[int]turn.Outage `json:"outages"`
}

// sequel is a [turn.Sequel] with the list of programs that it was decided for.
type sequel struct {
	turn.Sequel
	Programs []Alternative `json:"programs"`
}

const (
	rosters state.Table[roster] = "rosters" // by the agent's name
	sequels state.Table[sequel] = "sequels" // by the key of the exchange that they follow
)

func (s Spec) programs() []Alternative {
	if s.Pane != "" { // its program is whatever runs there
		return []Alternative{{}}
	}
	return append([]Alternative{{s.Use, s.Model}}, s.Fallback...)
}

func rosterOf(tx *state.Tx, s Spec) roster {
	if r, _ := rosters.Get(tx, s.Name); slices.Equal(r.Programs, s.programs()) {
		return r
	}
	return roster{Programs: s.programs(), Outages: map[int]turn.Outage{}}
}

// inEffect gives an agent's spec for the program that now has its part. What was meant for its first program is left out.
func (s Spec) inEffect(tx *state.Tx) Spec {
	if r := rosterOf(tx, s); r.Current > 0 {
		s.Use, s.Model, s.Command, s.Args, s.Ready, s.Busy = r.Programs[r.Current].Use, r.Programs[r.Current].Model, nil, nil, "", ""
		s.MCP = s.MCP && s.CheckMCP() == nil
	}
	s.Fallback = nil
	return s
}

// replacedBy reports whether a spec wants another program than the one that runs.
func (r Record) replacedBy(s Spec) bool {
	return r.Token != "" && !r.Ended && !r.Adopted && s.Pane == "" && r.Program != cmp.Or(s.Use, "custom")
}

// outdatedBy also reports a spec that wants another model or a sandbox, for which a program can be started again in its conversation.
func (r Record) outdatedBy(s Spec) bool {
	return r.replacedBy(s) || r.lacksSandbox(s) || r.Model != nil && *r.Model != s.Model && r.Session != "" && !r.Ended && !r.Adopted
}

func (r Record) lacksSandbox(s Spec) bool {
	return s.Sandbox && !r.Sandbox && r.Token != "" && !r.Ended
}

// recover sees to an exchange that its program could not serve: it waits, asks a person or turns to
// another program. It reports false if the turn has to fail. It can be called again for the same exchange.
func (c *Crew) recover(ctx context.Context, t Turn, key string, out turn.Outcome) (bool, error) {
	timings := pane.Target("", mux.Custom()).Timings
	var next sequel
	err := c.Run.Update(func(tx *state.Tx) error {
		var decided bool
		if next, decided = sequels.Get(tx, key); !decided {
			next = decideSequel(tx, t, out, timings)
			sequels.Put(tx, key, next)
		}
		return nil
	})
	c.Bell.Wake(state.Logged)
	switch {
	case err != nil || next.GiveUp:
		return false, err
	case !slices.Equal(next.Programs, t.Agent.programs()): // a person has chosen another since
		return true, t.Desk.Clear()
	case next.Person:
		return c.askForAccount(ctx, t, key, out.Text)
	case out.Ending == turn.Failing:
		return true, sleepUntil(ctx, t, next.Until, t.Desk.Explain, fmt.Sprintf("%s has had an error, and tries again at %s", t.Agent.Name, next.Until.Local().Format(time.TimeOnly)))
	}
	return true, sleepUntil(ctx, t, next.Until, t.Desk.Hold, limitNotice(t.Agent.Name, next.Until))
}

func limitNotice(agent string, until time.Time) string {
	return fmt.Sprintf("%s has reached its usage limit, and goes on at %s", agent, until.Local().Format("Jan 2 15:04"))
}

// decideSequel decides, and logs what a person will want to know of it.
func decideSequel(tx *state.Tx, t Turn, out turn.Outcome, timings *turn.Timings) sequel {
	r, name := rosterOf(tx, t.Agent), t.Agent.Name
	next := turn.Roster{Count: len(r.Programs), Current: r.Current, Outages: r.Outages}.Sequel(out, timings, time.Now())
	log := func(kind state.EntryKind, incident state.Incident, text string) {
		state.Log(tx, state.Entry{Kind: kind, Step: t.Desk.Step, Agent: name, Incident: incident, Text: text})
	}
	why := text.Line(out.Text, 160)
	switch {
	case next.Program != r.Current:
		what := map[turn.Ending]string{turn.Limited: "a usage limit", turn.Failing: "an outage", turn.LockedOut: "a want of login or credit"}[out.Ending]
		log(state.Said, state.FellBack, fmt.Sprintf("%s: %s takes over from %s, after %s: %s", name, r.Programs[next.Program].Use, r.Programs[r.Current].Use, what, why))
	case out.Ending == turn.Failing && out.Failures == 1:
		log(state.Said, state.Retried, fmt.Sprintf("%s had an error that passes, and was tried again: %s", name, why))
	}
	if out.Ending == turn.Limited && !next.Until.IsZero() {
		kind := state.Said
		if time.Until(next.Until) > timings.Announced {
			kind = state.Notified
		}
		log(kind, state.Limited, limitNotice(name, next.Until)+": "+why)
	}
	if next.Outage != nil {
		r.Outages[r.Current], r.Current = *next.Outage, next.Program
		rosters.Put(tx, name, r)
	}
	return sequel{next, r.Programs}
}

// askForAccount asks a person for a login or for credit. A program reads those when it starts, so its process is then ended.
func (c *Crew) askForAccount(ctx context.Context, t Turn, key, message string) (bool, error) {
	answer, err := t.Desk.Wait(ctx, "account/"+turn.Digest(key), state.Question{
		Kind: state.Account, Agent: t.Agent.Name, Choices: []string{"retry", "stop"},
		Text: fmt.Sprintf("%s needs a login or credit. Put that right and retry, or stop and fail the step?\n%s", t.Agent.Name, message),
	})
	if err != nil || answer.Text == "stop" {
		return false, err
	}
	r, _, err := records.Read(c.Run.File, t.Agent.Name)
	if err != nil || r.Adopted || r.Session == "" {
		return true, err
	}
	return true, c.letGo(r, true)
}

// sleepUntil waits, and says why. It goes by the wall clock, which unlike a timer also runs while the machine sleeps.
func sleepUntil(ctx context.Context, t Turn, until time.Time, say func(string) error, why string) error {
	for time.Now().Before(until) {
		if err := say(why); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), t.Desk.Clear())
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

// spareQuota holds an exchange back while its program's subscription is as used as the run allows. That counts as a usage limit.
func (c *Crew) spareQuota(ctx context.Context, t Turn, key string) error {
	for t.MaxQuota > 0 {
		var use string
		var place int // in the agent's list, which may name a program twice
		var windows []usage.Window
		err := c.Run.View(func(tx *state.Tx) error {
			if _, begun := journals.Get(tx, key); !begun {
				r, _ := records.Get(tx, t.Agent.Name)
				use, place = cmp.Or(t.Agent.inEffect(tx).Use, r.Program), rosterOf(tx, t.Agent).Current
				windows, _ = quotas.Get(tx, use)
			}
			return nil
		})
		w, spent := usage.Spent(windows, t.MaxQuota, time.Now())
		if !spent || err != nil {
			return err
		}
		limit := turn.Outcome{Ending: turn.Limited, Until: w.Resets, Text: fmt.Sprintf("%s has used %g%% of a window, and --max-quota is %g", use, w.Percent, t.MaxQuota)}
		if _, err := c.recover(ctx, t, fmt.Sprint(key, "/quota/", use, place, w.Resets.Unix(), t.Agent.programs()), limit); err != nil {
			return err
		}
	}
	return nil
}
