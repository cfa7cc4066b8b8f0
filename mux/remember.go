package mux

import (
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Why a live server has no snapshot.
var (
	errEphemeral = errors.New("it is marked ephemeral")
	errEmpty     = errors.New("it has no session")
)

// Remember saves the server's layout, unless it is ephemeral. If the server is
// dead, its last snapshot becomes a tombstone.
func (s Server) Remember() error { return s.remember(false) }

// remember is Remember for a caller that may have ended the server.
func (s Server) remember(ended bool) error {
	_, err := s.save(ended)
	if errors.Is(err, tmux.ErrNoServer) || errors.Is(err, errEphemeral) || errors.Is(err, errEmpty) {
		return nil
	}
	return err
}

// Saved is the receipt of Save.
type Saved struct {
	Report string `json:"report"` // saved or unchanged
	Server string `json:"server"`
}

// Save is Remember for a person who asked: it says why there is nothing to save.
func (s Server) Save() (Saved, error) {
	changed, err := s.save(false)
	if err != nil {
		return Saved{}, fmt.Errorf("no snapshot of %s was saved: %w", s.Tmux.Name(), err)
	} else if !changed {
		return Saved{"unchanged", s.Tmux.Name()}, nil
	}
	return Saved{"saved", s.Tmux.Name()}, nil
}

func (s Server) save(ended bool) (changed bool, err error) {
	taken := time.Now()
	id, layout, err := s.readLayout()
	switch {
	case errors.Is(err, tmux.ErrNoServer):
		return false, errors.Join(err, s.bury(taken, ended))
	case err != nil:
		return false, err
	case id.Ephemeral:
		if err := s.reconcile(id); err != nil {
			return false, err
		}
		return false, errEphemeral
	case len(layout) == 0 && id.ExitsEmpty && ended:
		return false, s.bury(taken, true)
	case len(layout) == 0:
		return false, errEmpty
	}
	snapshot := state.Snapshot{Taken: taken, Incarnation: id.Incarnation, Nonce: id.Nonce, Run: id.Run, RunHome: state.Home(id.Home)}
	err = s.Home.Shared().Update(func(tx *state.Tx) error {
		state.ChangeAlbum(tx, s.Tmux.Socket, func(a *state.Album) {
			succeed(a, id)
			changed = a.Add(tx, snapshot, layout)
		})
		return nil
	})
	return changed, err
}

// succeed buries the snapshot of an earlier server on the socket.
func succeed(a *state.Album, id tmux.Identity) {
	if a.Latest != nil && a.Latest.Incarnation != id.Incarnation {
		a.Bury(false)
	}
}

// reconcile brings the snapshots in line with a live server: an ephemeral one has none.
func (s Server) reconcile(id tmux.Identity) error {
	return s.changeLatest(func(a *state.Album) {
		if succeed(a, id); id.Ephemeral {
			a.Drop(func(old state.Snapshot) bool { return old.Incarnation == id.Incarnation })
		}
	})
}

// bury records that the server was found dead at a time.
func (s Server) bury(found time.Time, audited bool) error {
	return s.changeLatest(func(a *state.Album) {
		if a.Latest != nil && !a.Latest.Taken.After(found) {
			a.Bury(audited)
		}
	})
}

// changeLatest writes nothing for a socket with no snapshot of a live server.
func (s Server) changeLatest(change func(*state.Album)) error {
	if a, _, err := state.Albums.Read(s.Home.Shared(), s.Tmux.Socket); err != nil || a.Latest == nil {
		return err
	}
	return s.Home.Shared().Update(func(tx *state.Tx) error {
		state.ChangeAlbum(tx, s.Tmux.Socket, change)
		return nil
	})
}

// readLayout takes one tmux call, however many panes there are.
func (s Server) readLayout() (tmux.Identity, state.Layout, error) {
	type row struct {
		s state.SavedSession
		w state.SavedWindow
		p state.SavedPane
	}
	q := tmux.NewQuery(func(r *row) (columns []tmux.Column) {
		add := func(name string, into any) {
			columns = append(columns, tmux.Column{Format: "#{" + name + "}", Into: into})
		}
		add("session_name", &r.s.Name)
		add("session_path", &r.s.Dir)
		add("session_group", &r.s.Group)
		add("window_index", &r.w.Index)
		add("window_id", &r.w.ID)
		add("window_name", &r.w.Name)
		add("window_active", &r.w.Active)
		add("window_layout", &r.w.Layout)
		add("automatic-rename", &r.w.AutoNamed)
		add("pane_id", &r.p.ID)
		add("pane_index", &r.p.Index)
		add("pane_current_path", &r.p.Dir)
		add("pane_current_command", &r.p.Command)
		add("pane_active", &r.p.Active)
		add(tmux.LabelOption, &r.p.Label)
		return columns
	})
	id, out, err := s.Tmux.Identify(tmux.Command{"list-panes", "-a", "-F", q.Format()})
	rows, _ := q.Rows(out)
	var layout state.Layout
	for _, r := range rows {
		if len(layout) == 0 || layout[len(layout)-1].Name != r.s.Name {
			layout = append(layout, r.s)
		}
		session := &layout[len(layout)-1]
		if n := len(session.Windows); n == 0 || session.Windows[n-1].Index != r.w.Index {
			session.Windows = append(session.Windows, r.w)
		}
		window := &session.Windows[len(session.Windows)-1]
		window.Panes = append(window.Panes, r.p)
	}
	return id, layout, err
}
