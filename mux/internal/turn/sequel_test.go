package turn

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestWhatFollowsAnError(t *testing.T) {
	at := func(d time.Duration) time.Time { return epoch.Add(d) }
	failing := func(n int) Outcome { return Outcome{Ending: Failing, Failures: n, Until: at(time.Second)} }
	limited, locked := Outcome{Ending: Limited, Until: at(3 * time.Hour)}, Outcome{Ending: LockedOut}
	second := func(o Outage) Roster { return Roster{Count: 2, Current: 1, Outages: map[int]Outage{0: o}} }
	for name, c := range map[string]struct {
		roster Roster
		out    Outcome
		want   Sequel
	}{
		"a first error is tried again":     {Roster{Count: 2}, failing(1), Sequel{Until: at(time.Second)}},
		"an outage hands over":             {Roster{Count: 2}, failing(6), Sequel{Program: 1}},
		"alone, it is tried on":            {Roster{Count: 1}, failing(12), Sequel{Until: at(time.Second)}},
		"for half an hour":                 {Roster{Count: 1}, failing(13), Sequel{Until: at(time.Second), GiveUp: true}},
		"a limit hands over":               {Roster{Count: 2}, limited, Sequel{Program: 1}},
		"alone, it is waited out":          {Roster{Count: 1}, limited, Sequel{Until: limited.Until}},
		"of two limits the shorter is":     {second(Outage{at(time.Hour), true}), limited, Sequel{Until: at(time.Hour)}},
		"but not a lost login":             {second(Outage{Until: at(time.Hour)}), limited, Sequel{Program: 1, Until: limited.Until}},
		"a program comes back":             {second(Outage{at(-time.Second), true}), limited, Sequel{}},
		"a lost login hands over":          {Roster{Count: 2}, locked, Sequel{Program: 1}},
		"with none left, a person is told": {second(Outage{Until: at(time.Hour)}), locked, Sequel{Program: 1, Person: true}},
	} {
		got := c.roster.Sequel(c.out, Default(), epoch)
		got.Outage = nil
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if first, all := Default().backoff(1), Default().waited(13); first != 2*time.Second || all > 30*time.Minute || all < 25*time.Minute {
		t.Errorf("the first wait is %s, and all are %s", first, all)
	}
}
