package mux

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Restored is the receipt of Restore.
type Restored struct {
	Report   string   `json:"report"`
	Server   string   `json:"server"`
	Sessions int      `json:"sessions"`
	Windows  int      `json:"windows"`
	Panes    int      `json:"panes"`
	Notes    []string `json:"notes"` // what did not come back as it was
}

// Restore starts a dead server again with the layout of Snapshot(at), and a fresh shell in each pane.
func (s Server) Restore(at int64) (Restored, error) {
	snapshot, err := s.Snapshot(at)
	if err == nil && resumable(snapshot.runHome, snapshot.run) {
		return Restored{}, fmt.Errorf("%s belongs to the run %s: `rkflow resume %[2]s` brings it back with its agents", snapshot.Server, snapshot.run)
	} else if _, _, probe := s.Tmux.Identify(); probe == nil {
		return Restored{}, s.errRunning()
	} else if err != nil {
		return Restored{}, err
	}
	r := restorer{tmux: s.Tmux}
	r.Restored = Restored{Report: "restored", Server: snapshot.Server, Notes: []string{}}
	err = s.furnish(false, func(env []string) error { return r.build(snapshot, env) })
	return r.Restored, err
}

// Furnish gives a snapshot's layout to a server that runs and has no session.
func (s Server) Furnish(snapshot Snapshot) error {
	return (&restorer{tmux: s.Tmux}).build(snapshot, CleanEnv(os.Environ()))
}

// Of reports whether a snapshot is of a run's own server.
func (s Snapshot) Of(run *state.Run) bool { return s.run == run.ID && s.runHome == run.Home }

func (r *restorer) build(snapshot Snapshot, env []string) error {
	r.env, r.made, r.groups = env, map[string]string{}, map[string]string{}
	for _, session := range snapshot.Sessions {
		if r.session(session); r.err != nil {
			return fmt.Errorf("cannot restore the session %s: %w", session.Name, r.err)
		}
	}
	return nil
}

// restorer builds a layout. After its first failure it does nothing more.
type restorer struct {
	Restored
	tmux   tmux.Client
	env    []string
	made   map[string]string // the new id of each saved window
	groups map[string]string // a new session in each saved group
	err    error
}

func (r *restorer) run(list ...tmux.Command) (out string) {
	if r.err == nil {
		out, r.err = r.tmux.Spawn(r.env, list...)
	}
	return out
}

func (r *restorer) session(saved state.SavedSession) {
	r.Sessions++
	dir := tmux.Literal(cmp.Or(saved.Dir, homeDir()))
	create := tmux.Command{"new-session", "-d", "-s", tmux.Literal(tmux.Unescape(saved.Name)), "-c", dir, "-P", "-F", "#{session_id}"}
	var id string
	if leader := r.groups[saved.Group]; leader != "" {
		id = r.run(append(create, "-t", leader))
	} else {
		// A placeholder keeps the session alive, past the last index. The size leaves room for any split.
		id = r.run(append(create, "-x", "500", "-y", "200", "cat", "-"))
		spare := fmt.Sprintf("%s:%d", id, saved.Windows[len(saved.Windows)-1].Index+1)
		r.run(tmux.Command{"move-window", "-s", id + ":", "-t", spare})
		for _, w := range saved.Windows {
			r.window(id, w)
		}
		r.run(tmux.Command{"kill-window", "-t", spare}, tmux.Command{"set-option", "-u", "-t", id, "default-size"})
		if saved.Group != "" {
			r.groups[saved.Group] = id
		}
	}
	for _, w := range saved.Windows {
		if w.Active {
			r.run(tmux.Command{"select-window", "-t", id + ":" + strconv.Itoa(w.Index)})
		}
	}
}

func (r *restorer) window(session string, saved state.SavedWindow) {
	place := session + ":" + strconv.Itoa(saved.Index)
	if id := r.made[saved.ID]; id != "" {
		r.run(tmux.Command{"link-window", "-d", "-s", id, "-t", place})
		return
	}
	r.Windows++
	var window, pane, active string
	for i, p := range saved.Panes {
		r.Panes++
		start := []string{"-d", "-c", tmux.Literal(r.dir(saved, p)), "-P", "-F", "#{window_id} #{pane_id}"}
		list := []tmux.Command{append(tmux.Command{"new-window", "-t", place, "-n", tmux.Literal(saved.Name)}, start...)}
		if i > 0 {
			list = []tmux.Command{append(tmux.Command{"split-window", "-t", pane}, start...), {"select-layout", "-t", window, "tiled"}}
		}
		window, pane, _ = strings.Cut(r.run(list...), " ")
		if p.Label != "" {
			r.run(tmux.SetPane(pane, tmux.LabelOption, p.Label))
		}
		if p.Active || i == 0 {
			active = pane
		}
	}
	r.made[saved.ID] = window
	if r.err != nil {
		return
	}
	r.run(tmux.Command{"select-pane", "-t", active}, tmux.Command{"select-layout", "-t", window, saved.Layout})
	if r.err != nil && !errors.Is(r.err, tmux.ErrNoAnswer) && !tmux.Gone(r.err) {
		r.Notes = append(r.Notes, fmt.Sprintf("the panes of window %d:%s have other sizes: %v", saved.Index, saved.Name, r.err))
		r.err = nil
	}
}

// dir gives a pane's directory if it is still there, and else the home folder.
func (r *restorer) dir(w state.SavedWindow, p state.SavedPane) string {
	if isDir(p.Dir) {
		return p.Dir
	}
	if p.Dir != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("the folder %s is missing: pane %d of window %d:%s starts in %s", p.Dir, p.Index, w.Index, w.Name, homeDir()))
	}
	return homeDir()
}
