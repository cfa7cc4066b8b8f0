package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Standing is how one of a run's agents is doing now.
type Standing struct {
	Name    string `json:"name"`
	Pane    string `json:"pane"`
	PID     int    `json:"pid"`
	State   string `json:"state"` // idle, active, waiting, asleep, gone or unknown
	Program string `json:"program"`
	Host    string `json:"host,omitempty"`

	Socket string `json:"-"`
}

// Standings looks at each agent of a run that has been started.
func Standings(run *state.Run) ([]Standing, error) {
	all, err := allRecords(run)
	type answer struct {
		panes []tmux.Pane
		err   error
	}
	servers := map[string]answer{}
	standings := []Standing{}
	for _, r := range all {
		client := tmux.Client{Socket: r.Socket}
		a, asked := servers[r.Socket]
		if !asked {
			a.panes, a.err = client.PanesWithin(2 * time.Second)
			servers[r.Socket] = a
		}
		s := Standing{Name: r.Name, Pane: r.Pane.ID, PID: r.Pane.PID, State: "unknown", Program: r.Program, Socket: r.Socket}
		i := slices.IndexFunc(a.panes, func(p tmux.Pane) bool { return p.Ref() == r.Pane && !p.Dead })
		switch {
		case i >= 0:
			doing := mux.StateOf(a.panes[i]).State
			if doing != program.Idle && mux.Known(r.program()) { // no hook runs when a turn is interrupted
				doing = pane.Doing(client, a.panes[i], r.program(), turn.StateOf)
			}
			s.State = cmp.Or(string(doing), s.State)
		case r.Asleep && !r.Ended:
			s.State = Asleep
		case r.Pane.ID != "" && (a.err == nil || tmux.Gone(a.err)):
			s.State = "gone"
		}
		standings = append(standings, s)
	}
	return standings, err
}

// ByUrgency sorts agents that wait first, then those at work, and those asleep last.
func ByUrgency(all []Standing) {
	urgency := func(s Standing) int { return map[string]int{Asleep: -1, "active": 1, "waiting": 2}[s.State] }
	slices.SortStableFunc(all, func(a, b Standing) int { return urgency(b) - urgency(a) })
}

// Choose finds a run's live agent by its name, or with "" the one that most needs looking at.
func Choose(run *state.Run, name string) (Standing, error) {
	all, err := Standings(run)
	if err != nil {
		return Standing{}, err
	}
	all = slices.DeleteFunc(all, func(s Standing) bool { return s.State == "gone" || s.Pane == "" })
	ByUrgency(all)
	var names []string
	for _, s := range all {
		if name == "" || s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	if len(names) == 0 {
		return Standing{}, fmt.Errorf("%s has no agent running", run.ID)
	}
	return Standing{}, fmt.Errorf("%s has no agent %q running; it has: %s", run.ID, name, strings.Join(names, ", "))
}
