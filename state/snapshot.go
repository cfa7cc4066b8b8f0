package state

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Layout is the shape of a tmux server, with nothing of what its panes show.
type Layout []SavedSession

// SavedSession is a session in a Layout.
type SavedSession struct {
	Name    string        `json:"name"`
	Dir     string        `json:"path"`
	Group   string        `json:"group,omitempty"`
	Windows []SavedWindow `json:"windows"`
}

// SavedWindow is a window in a Layout.
type SavedWindow struct {
	Index     int         `json:"index"`
	ID        string      `json:"id"`
	Name      string      `json:"name"`
	Active    bool        `json:"active"`
	Layout    string      `json:"layout"`
	Panes     []SavedPane `json:"panes"`
	AutoNamed bool        `json:"-"` // its name follows what runs in it
}

// SavedPane is a pane in a Layout.
type SavedPane struct {
	ID      string `json:"id"`
	Index   int    `json:"index"`
	Dir     string `json:"cwd"`
	Command string `json:"command"`
	Active  bool   `json:"active"`
	Label   string `json:"label,omitempty"`
}

// shape is a digest of a layout apart from what runs in it.
func (l Layout) shape() string {
	h := sha256.New()
	for _, s := range l {
		fmt.Fprintf(h, "%q%q%q", s.Name, s.Dir, s.Group)
		for _, w := range s.Windows {
			if w.AutoNamed {
				w.Name = ""
			}
			fmt.Fprintf(h, "%d%q%t%q", w.Index, w.Name, w.Active, w.Layout)
			for _, p := range w.Panes {
				fmt.Fprintf(h, "%q%t%q", p.Dir, p.Active, p.Label)
			}
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// Snapshot describes one saved layout.
type Snapshot struct {
	At          int64      `json:"at"` // Taken in Unix seconds, moved on until no other of its socket has it
	Taken       time.Time  `json:"taken"`
	Died        *time.Time `json:"died,omitempty"` // when the server was found dead
	Audited     bool       `json:"audited,omitempty"`
	Incarnation string     `json:"incarnation"`
	Nonce       string     `json:"nonce,omitempty"`
	Run         string     `json:"run,omitempty"`
	RunHome     Home       `json:"run_home,omitempty"`
	Sessions    int        `json:"sessions"`
	Windows     int        `json:"windows"`
	Shape       string     `json:"shape"`
}

// Album is the snapshots of the servers that have held one socket. The layouts
// are stored apart, so that a save or a listing reads none but its own.
type Album struct {
	Socket     string     `json:"socket"`
	Latest     *Snapshot  `json:"latest,omitempty"`     // of a server not yet found dead
	History    []Snapshot `json:"history,omitempty"`    // oldest first
	Tombstones []Snapshot `json:"tombstones,omitempty"` // the last of each dead server, oldest first
}

// Albums is in the shared file, keyed by socket.
const Albums Table[Album] = "snapshots"

const (
	layouts Table[Layout] = "layouts"

	snapshotsKept = 10 // in a history, and as tombstones
)

// All lists the tombstones, the history and the latest.
func (a *Album) All() []Snapshot {
	all := slices.Concat(a.Tombstones, a.History)
	if a.Latest != nil {
		all = append(all, *a.Latest)
	}
	return all
}

func (a *Album) key(s Snapshot) string { return fmt.Sprint(a.Socket, "\x00", s.At) }

// Layout reads a snapshot's layout.
func (a *Album) Layout(tx *Tx, s Snapshot) Layout {
	layout, _ := layouts.Get(tx, a.key(s))
	return layout
}

// Add makes a layout the latest, and reports whether its shape is new. If it is
// not, only the commands are brought up to date.
func (a *Album) Add(tx *Tx, s Snapshot, layout Layout) bool {
	s.At, s.Shape, s.Sessions = s.Taken.Unix(), layout.shape(), len(layout)
	if last := a.Latest; last != nil {
		if last.Shape == s.Shape {
			layouts.Put(tx, a.key(*last), layout)
			return false
		}
		if last.Taken.After(s.Taken) && last.Taken.Before(time.Now()) { // another process looked later, and wrote first
			return false
		}
		a.History = newest(append(a.History, *last))
	}
	for _, session := range layout {
		s.Windows += len(session.Windows)
	}
	for _, other := range a.All() {
		s.At = max(s.At, other.At+1)
	}
	a.Latest = &s
	layouts.Put(tx, a.key(s), layout)
	return true
}

// Bury turns the latest snapshot into a tombstone. Audited says that rkflow ended the server.
func (a *Album) Bury(audited bool) {
	if last := a.Latest; last != nil {
		last.Died, last.Audited = new(time.Now()), audited
		a.Tombstones, a.Latest = newest(append(a.Tombstones, *last)), nil
	}
}

// Drop removes the snapshots that match.
func (a *Album) Drop(match func(Snapshot) bool) {
	a.History, a.Tombstones = slices.DeleteFunc(a.History, match), slices.DeleteFunc(a.Tombstones, match)
	if a.Latest != nil && match(*a.Latest) {
		a.Latest = nil
	}
}

func newest(list []Snapshot) []Snapshot { return list[max(len(list)-snapshotsKept, 0):] }

// ChangeAlbum changes a socket's album, and removes the layouts that it no longer lists.
func ChangeAlbum(tx *Tx, socket string, change func(*Album)) {
	a, _ := Albums.Get(tx, socket)
	a.Socket = socket
	before := a.All()
	change(&a)
	after := a.All()
	for _, old := range before {
		if !slices.ContainsFunc(after, func(s Snapshot) bool { return s.At == old.At }) {
			layouts.Delete(tx, a.key(old))
		}
	}
	if len(after) == 0 {
		Albums.Delete(tx, socket)
	} else {
		Albums.Put(tx, socket, a)
	}
}
