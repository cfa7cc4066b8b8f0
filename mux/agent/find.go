package agent

import (
	"encoding/json"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// In gives the run whose agent is in a pane, launched or adopted, and that agent. The run is nil if there is none.
func In(s mux.Server, p tmux.Pane) (*state.Run, Record) {
	var id Identity
	if json.Unmarshal([]byte(p.Agent), &id) != nil {
		server, _, _ := s.Tmux.Identify()
		id = Identity{Home: state.Home(server.Home), Run: server.Run}
	}
	if id.Run == "" {
		return nil, Record{}
	}
	if run, err := id.Home.Run(id.Run); err == nil {
		all, _ := allRecords(run)
		for _, r := range all {
			if r.Pane == p.Ref() {
				return run, r
			}
		}
	}
	return nil, Record{}
}

// Heard gives what the hooks of a run's agent have reported.
func Heard(run *state.Run, name string) (heard []program.Event, err error) {
	events, err := eventsOf(name).List(run.File, "")
	for _, e := range events {
		heard = append(heard, e.Event)
	}
	return heard, err
}
