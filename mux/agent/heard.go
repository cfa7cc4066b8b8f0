package agent

import (
	"encoding/json"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Heard gives what the hooks of a run's agent have reported. It finds nothing in a pane that is no run's.
func Heard(p tmux.Pane) (heard []program.Event, found bool, err error) {
	var id Identity
	if found = json.Unmarshal([]byte(p.Agent), &id) == nil; !found {
		return nil, false, nil
	}
	run, err := id.Home.Run(id.Run)
	if err != nil {
		return nil, true, err
	}
	events, err := eventsOf(id.Agent).List(run.File, "")
	for _, e := range events {
		heard = append(heard, e.Event)
	}
	return heard, true, err
}
