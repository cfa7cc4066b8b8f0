package mux

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// SnapshotRow is the latest snapshot of a live server, or the tombstone of a dead one.
type SnapshotRow struct {
	Server       string     `json:"server"`
	Taken        time.Time  `json:"taken_at"`
	Died         *time.Time `json:"died_at"`
	Audited      bool       `json:"audited_kill"`
	Sessions     int        `json:"sessions"`
	Windows      int        `json:"windows"`
	HistoryCount int        `json:"history_count"`
}

// Called is the server with a name, or with a socket's path if that has a slash.
func Called(home state.Home, name string) (Server, error) {
	if name == "" {
		return Server{}, usagef("the server's name is empty")
	} else if !strings.Contains(name, "/") {
		return Server{tmux.Named(name), home}, nil
	}
	socket, err := filepath.Abs(name)
	return At(home, socket), err
}

// albums reads the snapshots of one server, or with "" of all. It first buries
// those on whose sockets nothing listens.
func albums(home state.Home, name string) ([]state.Album, error) {
	all, err := state.Albums.List(home.Shared(), "")
	if name != "" {
		path, _ := filepath.Abs(name)
		all = slices.DeleteFunc(all, func(a state.Album) bool { return filepath.Base(a.Socket) != name && a.Socket != path })
	}
	for i, a := range all {
		if s, now := At(home, a.Socket), time.Now(); err == nil && a.Latest != nil && s.Tmux.Vacant() {
			if err = s.bury(now, false); err == nil {
				all[i], _, err = state.Albums.Read(home.Shared(), a.Socket)
			}
		}
	}
	return all, err
}

// Snapshots lists the snapshots of one server, or with "" of all, newest first. It runs no tmux.
func Snapshots(home state.Home, name string) ([]SnapshotRow, error) {
	all, err := albums(home, name)
	rows := []SnapshotRow{}
	for _, a := range all {
		add := func(s state.Snapshot, history int) {
			rows = append(rows, SnapshotRow{filepath.Base(a.Socket), s.Taken, s.Died, s.Audited, s.Sessions, s.Windows, history})
		}
		if a.Latest != nil {
			add(*a.Latest, len(a.History))
		}
		for _, s := range a.Tombstones {
			add(s, 0)
		}
	}
	slices.SortFunc(rows, func(a, b SnapshotRow) int { return b.Taken.Compare(a.Taken) })
	return rows, err
}

// Snapshot is one saved layout.
type Snapshot struct {
	Server   string       `json:"server"`
	At       int64        `json:"at"`
	Taken    time.Time    `json:"taken_at"`
	Died     *time.Time   `json:"died_at"`
	Audited  bool         `json:"audited_kill"`
	Sessions state.Layout `json:"sessions"`
	Others   []int64      `json:"others"` // the At of the server's other snapshots, newest first

	run     string
	runHome state.Home
}

// Snapshot reads the server's snapshot with an At, or with 0 its newest. If its
// socket has none, it takes those of the same name in another socket folder.
func (s Server) Snapshot(at int64) (found Snapshot, err error) {
	name := s.Tmux.Name()
	all, err := albums(s.Home, name)
	if err != nil {
		return found, err
	} else if len(all) == 0 {
		return found, fmt.Errorf("there is no snapshot of %s; `rkflow mux snapshot list` shows those there are", name)
	}
	socket := all[max(slices.IndexFunc(all, func(a state.Album) bool { return a.Socket == s.Tmux.Socket }), 0)].Socket
	err = s.Home.Shared().View(func(tx *state.Tx) error {
		a, _ := state.Albums.Get(tx, socket)
		list := a.All()
		slices.SortFunc(list, func(a, b state.Snapshot) int { return cmp.Compare(b.At, a.At) })
		others := []int64{}
		for _, one := range list {
			if found.At == 0 && (at == 0 || one.At == at) {
				found = Snapshot{name, one.At, one.Taken, one.Died, one.Audited, a.Layout(tx, one), nil, one.Run, one.RunHome}
			} else {
				others = append(others, one.At)
			}
		}
		if found.Others = others; found.At == 0 {
			return fmt.Errorf("%s has no snapshot at %d; it has them at %v", name, at, others)
		}
		return nil
	})
	return found, err
}
