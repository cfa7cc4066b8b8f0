package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Crew is the agents of one run, as its runner drives them.
type Crew struct {
	Run   *state.Run
	Bell  *state.Bell
	Adopt string // the socket of the server that adopted panes are on

	Prices usage.Prices // for the programs that do not say what a call costs

	meter     meter
	launching sync.Mutex
	starting  sync.Map // a lock for each agent: steps that only look may start one side by side
	early     sync.Map // the Spec of each agent that this process has started ahead of its use
	claims    sync.Map // the claims of the turns under way
	survey    survey
}

// home is where the run's own server is.
type home struct {
	Socket string `json:"socket"`
	Nonce  string `json:"nonce"`
}

const homes state.Table[home] = "server"

// Socket gives the socket of a run's own server, or "" if it has needed none.
func Socket(run *state.Run) (string, error) {
	h, _, err := homes.Read(run.File, "server")
	return h.Socket, err
}

// server gives the run's own server, and starts it if it is not running. It is
// called rkflow-RUN, with a suffix if a stranger has that name.
func (c *Crew) server() (mux.Server, error) {
	h, _, err := homes.Read(c.Run.File, "server")
	if old := mux.At(c.Run.Home, h.Socket); h.Socket != "" && filepath.Dir(h.Socket) != tmux.SocketDir() && errors.Is(old.Verify(h.Nonce), tmux.ErrNoServer) {
		h, err = home{}, old.Destroy(h.Nonce) // it comes back where tmux -L looks now
	}
	for try := 1; err == nil; try++ {
		if h.Socket != "" {
			s := mux.At(c.Run.Home, h.Socket)
			err = s.Create(state.Server{Nonce: h.Nonce, Run: c.Run.ID},
				tmux.Command{"set-option", "-g", "default-size", "200x50"},
				tmux.Command{"set-option", "-gw", "remain-on-exit", "on"}, // a dead agent's last words stay
				tmux.Command{"set-option", "-g", "status-right-length", "60"},
				tmux.Command{"set-option", "-g", "status-right", "To leave: Ctrl-b d (inside tmux: Ctrl-b Ctrl-b d)"})
			if !errors.Is(err, mux.ErrStranger) || try > 100 {
				return s, err
			}
			if err := s.Destroy(h.Nonce); err != nil {
				return s, err
			}
		}
		name := "rkflow-" + c.Run.ID
		if try > 1 {
			name = fmt.Sprintf("%s-%d", name, try)
		}
		h = home{tmux.Named(name).Socket, mux.Token()}
		err = homes.Write(c.Run.File, "server", h)
	}
	return mux.Server{}, err
}

// End removes the agents that rkflow launched, and lets go of those that it adopted.
func (c *Crew) End(names ...string) error {
	for _, name := range names {
		r, found, err := records.Read(c.Run.File, name)
		if err == nil && found && !r.Ended {
			err = c.end(r, !r.Adopted)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// end is the end of an agent's conversation.
func (c *Crew) end(r Record, remove bool) error {
	if err := c.letGo(r, remove); err != nil {
		return err
	}
	return c.Run.Update(func(tx *state.Tx) error {
		r, _ = records.Get(tx, r.Name)
		r.Ended = true
		records.Put(tx, r.Name, r)
		threads.Delete(tx, r.Name)
		return nil
	})
}

// letGo removes an agent's pane, or only takes the run's marks off it.
func (c *Crew) letGo(r Record, remove bool) error {
	err := c.lastReading(r)
	if err != nil {
		return err
	}
	s := mux.At(c.Run.Home, r.Socket)
	if r.Pane.ID == "" {
		if r.Pane, err = launched(s, r.Token); err != nil {
			return err
		}
	}
	switch {
	case r.Pane.ID == "":
	case remove:
		err = s.Remove(r.Pane)
	default:
		err = c.disown(s, r)
	}
	return err
}

// Dismiss is the end of the run: it lets go of adopted panes and removes the
// run's server, or with keep marks that ephemeral.
func (c *Crew) Dismiss(keep bool) error {
	all, err := allRecords(c.Run)
	for _, r := range all {
		if r.Adopted && !r.Ended {
			err = errors.Join(err, c.end(r, false))
		} else if !r.Ended {
			err = errors.Join(err, c.lastReading(r))
		}
	}
	if err == nil && slices.ContainsFunc(all, func(r Record) bool { return !r.Ended }) {
		err = c.Run.Update(func(tx *state.Tx) error { // or a resume after a crash here would revive them
			for _, r := range records.All(tx, "") {
				r.Ended = true
				records.Put(tx, r.Name, r)
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	h, found, err := homes.Read(c.Run.File, "server")
	switch s := mux.At(c.Run.Home, h.Socket); {
	case !found:
		return err
	case keep:
		return s.MarkEphemeral(h.Nonce)
	default:
		return s.Destroy(h.Nonce)
	}
}

// survey shares one listing of a server's panes among all the turns that sweep it.
type survey struct {
	mu       sync.Mutex
	listings map[string]listing
}

type listing struct {
	panes []tmux.Pane
	taken time.Time
}

// find gives a pane as it was within the last sweep. False means: look for yourself.
func (v *survey) find(s mux.Server, ref tmux.Ref) (tmux.Pane, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	l := v.listings[s.Tmux.Socket]
	if time.Since(l.taken) > mux.Sweep*9/10 {
		l.panes, _ = s.Tmux.Panes()
		l.taken = time.Now()
		if v.listings == nil {
			v.listings = map[string]listing{}
		}
		v.listings[s.Tmux.Socket] = l
	}
	i := slices.IndexFunc(l.panes, func(p tmux.Pane) bool { return p.Ref() == ref && !p.Dead })
	if i < 0 {
		return tmux.Pane{}, false
	}
	return l.panes[i], true
}

// DismissIfEmpty removes the run's server if every agent has ended. A later launch starts it again.
func (c *Crew) DismissIfEmpty() error {
	all, err := allRecords(c.Run)
	if err != nil || slices.ContainsFunc(all, func(r Record) bool { return !r.Ended }) {
		return err
	}
	return c.Dismiss(false)
}
