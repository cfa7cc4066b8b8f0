package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// sighted makes a sight of one agent from words, or of none from "-".
func sighted(words string, second int) sight {
	s := sight{time: time.Unix(int64(second), 0)}
	a := Agent{Pane: "%1", Place: tmux.Place{Pane: tmux.Pane{ID: "%1"}}}
	for word := range strings.FieldsSeq(words) {
		switch word {
		case "-":
			return s
		case "idle", "active", "waiting":
			a.State = new(program.State(word))
		case "low", "high":
			a.Tokens = new(map[string]int{"low": 99, "high": 100}[word])
		case "goal", "nogoal":
			a.GoalActive, a.Goal = new(word == "goal"), new("pass")
		case "s1", "s2":
			a.SessionID = &word
		case "respawned":
			a.Place.PID = 2
		case "job":
			s.jobs = []Job{{ID: "j"}}
		case "ended":
			s.jobs = []Job{{ID: "j", Ended: &s.time}}
		}
	}
	s.agents = []Agent{a}
	return s
}

func TestStep(t *testing.T) {
	for _, c := range []struct{ name, sights, want string }{
		{"the first sight only seeds", "waiting high ended,waiting high ended", ","},
		{"a new pane only seeds", "-,waiting high", ","},
		{"idle from the start", "idle,idle,idle", ",,"},
		{"idle once after work", "active,idle,idle,idle", ",,pane-idle,"},
		{"a blink is not idle", "active,idle,active,idle,idle", ",,,,pane-idle"},
		{"waiting once a spell", "active,waiting,?,waiting,active,waiting", ",pane-waiting,,,,pane-waiting"},
		{"only upward crossings", "low,high,?,high,low,high", ",context-high,,,,context-high"},
		{"a goal ends once", "goal,nogoal,nogoal,nogoal", ",,goal-ended,"},
		{"a goal that blinks or is unreadable", "goal,nogoal,goal,?,?", ",,,,"},
		{"a new conversation", "s1 goal high,s2 nogoal,s2 nogoal high", ",,context-high"},
		{"gone once", "idle,-,-", ",pane-gone,"},
		{"another process in the pane", "active,respawned idle,respawned idle", ",pane-gone,"},
		{"a job ends once", "job,ended,ended", ",job-ended,"},
		{"a job between two sights", "idle,ended", ",job-ended"},
	} {
		var kept past
		var got []string
		for i, words := range strings.Split(c.sights, ",") {
			var events []Event
			kept, events = step(kept, sighted(words, i+1), 100)
			kinds := ""
			for _, e := range events {
				kinds += e.Event
			}
			got = append(got, kinds)
		}
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, strings.Join(got, ","), c.want)
		}
	}
}
