package mux

import (
	"errors"
	"time"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// ServerRow is an entry of the ledger.
type ServerRow struct {
	Server    string    `json:"server"`
	Owner     *string   `json:"owner"` // a run's id
	Created   time.Time `json:"created_at"`
	Ephemeral bool      `json:"ephemeral"`
	Alive     bool      `json:"alive"`
	Socket    string    `json:"socket"`
}

// Servers lists the servers that rkflow made and has not yet cleared away. One
// whose socket a stranger holds is not alive.
func Servers(home state.Home) ([]ServerRow, error) {
	records, err := state.Ledger.List(home.Shared(), "")
	if err != nil {
		return nil, err
	}
	rows := make([]ServerRow, len(records))
	for i, r := range records {
		rows[i] = ServerRow{Server: r.Name, Created: r.Created, Ephemeral: r.Ephemeral, Socket: r.Socket}
		if r.Run != "" {
			rows[i].Owner = &r.Run
		}
		s, now := At(home, r.Socket), time.Now()
		switch id, _, probe := s.Tmux.Identify(); {
		case errors.Is(probe, tmux.ErrNoServer):
			err = s.bury(now, false)
		case errors.Is(probe, tmux.ErrMissing):
			err = probe
		case probe != nil:
			rows[i].Alive = true // silence is no proof of death
		default:
			if err = s.reconcile(id); id.Nonce == r.Nonce {
				rows[i].Alive, rows[i].Ephemeral = true, id.Ephemeral
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// resumable reports whether a run can carry on. One that cannot be read counts as such.
func resumable(home state.Home, id string) bool {
	run, err := home.Run(id)
	if err != nil {
		return false
	}
	summary, err := run.Summary()
	return err != nil || !summary.Status.Final()
}
