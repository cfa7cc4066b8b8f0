package mux

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// PaneRow is a pane, with where it is and what runs in it.
type PaneRow struct {
	Session      string         `json:"session"`
	SessionID    string         `json:"session_id"`
	WindowIndex  int            `json:"window_index"`
	WindowID     string         `json:"window_id"`
	WindowName   string         `json:"window_name"`
	WindowActive bool           `json:"window_active"`
	Pane         string         `json:"pane"`
	PaneIndex    int            `json:"pane_index"`
	PaneActive   bool           `json:"pane_active"`
	Command      string         `json:"command"`
	Dir          string         `json:"cwd"`
	State        *program.State `json:"agent_state"`
	StateAge     *string        `json:"agent_state_duration"`
	HasAgent     *bool          `json:"has_agent"` // looked for only where a shell is in the foreground
}

// Panes lists every pane once, under the oldest session that holds it. It
// leaves out the sessions in which HexoKit shows other sessions' windows.
func (s Server) Panes() ([]PaneRow, error) {
	places, err := s.Tmux.Places()
	places = slices.DeleteFunc(places, func(p tmux.Place) bool {
		return slices.Contains([]string{"pin", "control", "iso"}, sessionRole(p.Session))
	})
	oldest := map[string]string{}
	for _, p := range places {
		if id, seen := oldest[p.ID]; !seen || compareIDs(p.SessionID, id) < 0 {
			oldest[p.ID] = p.SessionID
		}
	}
	rows, table := []PaneRow{}, sync.OnceValue(proc.Snapshot)
	for _, p := range places {
		if oldest[p.ID] != p.SessionID {
			continue
		}
		delete(oldest, p.ID)
		row := PaneRow{
			Session: p.Session, SessionID: p.SessionID, WindowIndex: p.WindowIndex, WindowID: p.WindowID, WindowName: p.WindowName,
			WindowActive: p.WindowActive, Pane: p.ID, PaneIndex: p.Index, PaneActive: p.Active, Command: p.Command, Dir: p.Dir,
		}
		if state := StateOf(p.Pane); state.State != program.Unknown {
			row.State, row.StateAge = &state.State, Age(time.Since(state.Since))
		}
		if proc.IsShell(p.Command) {
			if found := processesOf(table(), p.Pane); len(found.Processes) > 0 {
				row.HasAgent = &found.HasAgent
			}
		}
		rows = append(rows, row)
	}
	return rows, err
}

// compareIDs orders tmux's ids by age.
func compareIDs(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// SessionRow is a session, or a group of them.
type SessionRow struct {
	Name     string `json:"name"`
	Role     string `json:"role"`
	Attached int    `json:"attached"`
	Windows  int    `json:"windows"`
	Dir      string `json:"path"`
	Grouped  bool   `json:"grouped"`
}

// Sessions lists the user's sessions, and with all HexoKit's too. A group is
// listed as the oldest of its user's sessions, with the viewers of all.
func (s Server) Sessions(all bool) ([]SessionRow, error) {
	sessions, err := s.Tmux.Sessions()
	rows := []SessionRow{}
	for _, session := range sessions {
		row := SessionRow{session.Name, sessionRole(session.Name), session.Viewers, session.Windows, session.Dir, session.Group != ""}
		listed := all || row.Role == "user"
		for _, other := range sessions {
			if !row.Grouped || row.Role != "user" || other.Group != session.Group || other.ID == session.ID {
				continue
			}
			row.Attached += other.Viewers
			listed = listed && (sessionRole(other.Name) != "user" || compareIDs(session.ID, other.ID) < 0)
		}
		if listed {
			rows = append(rows, row)
		}
	}
	return rows, err
}

// sessionRole tells HexoKit's own sessions by their names.
func sessionRole(name string) string {
	switch kind, reserved := strings.CutPrefix(name, "_rk-"); {
	case !reserved:
		return "user"
	case kind == "ctl":
		return "control"
	case kind == "operator":
		return kind
	case strings.HasPrefix(kind, "pin-"), strings.HasPrefix(kind, "iso-"):
		return kind[:3]
	}
	return "reserved"
}
