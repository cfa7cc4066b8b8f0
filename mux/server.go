// Package mux holds the verbs over tmux panes. A flow's step, a mux subcommand
// and an MCP tool all call the same ones.
package mux

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// HistoryLimit is how many rows a pane keeps above its screen, on a server that rkflow made.
const HistoryLimit = turn.HistoryLimit

// Server is a tmux server, and the state folder that keeps rkflow's records of it.
type Server struct {
	Tmux tmux.Client
	Home state.Home
}

// At is the server on a socket.
func At(home state.Home, socket string) Server { return Server{tmux.Client{Socket: socket}, home} }

// Token gives a random word that is safe in a tmux format, a file name and a shell.
func Token() string { return pane.Token() }

// ErrStranger means that the socket is held by a server other than the one meant.
var ErrStranger = errors.New("another tmux server is running there")

// Verify checks that the server is running, and is the one that has the nonce.
func (s Server) Verify(nonce string) error {
	// A server answers before it has read its options, if another client started it.
	for range 5 {
		id, _, err := s.Tmux.Identify()
		if err != nil || id.Nonce == nonce {
			return err
		}
		if id.Nonce != "" {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("%s: %w", s.Tmux.Name(), ErrStranger)
}

// Create records a server in the ledger, and then starts it with no session. If
// it is running already there is nothing to do.
func (s Server) Create(record state.Server, options ...tmux.Command) error {
	if err := s.Tmux.CheckSocket(); err != nil {
		return err
	}
	if err := s.Verify(record.Nonce); !errors.Is(err, tmux.ErrNoServer) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Tmux.Socket), 0o700); err != nil {
		return err
	}
	return s.Tmux.Exclusively(func() error {
		if !s.Tmux.Vacant() { // another was first
			if err := s.Verify(record.Nonce); !errors.Is(err, tmux.ErrNoServer) {
				return err
			}
		}
		return s.start(record, options)
	})
}

func (s Server) start(record state.Server, options []tmux.Command) error {
	record.Name, record.Socket, record.Created = s.Tmux.Name(), s.Tmux.Socket, time.Now()
	if err := state.Ledger.Write(s.Home.Shared(), record.Socket, record); err != nil {
		return err
	}
	setup := []tmux.Command{
		tmux.SetServer(tmux.NonceOption, record.Nonce),
		tmux.SetServer("exit-empty", "off"),
		tmux.SetServer("escape-time", "10"),
		{"set-option", "-g", "history-limit", strconv.Itoa(HistoryLimit)},
	}
	if record.Ephemeral {
		setup = append(setup, tmux.SetServer(tmux.EphemeralOption, "1"))
	}
	env := scratchEnv(os.Environ())
	if record.Run != "" {
		env = CleanEnv(os.Environ()) // agents work in the project, and need what direnv set up for it
		setup = append(setup, tmux.SetServer(tmux.RunOption, record.Run), tmux.SetServer(tmux.HomeOption, string(s.Home)))
	}
	birth := tmux.Birth{Setup: slices.Concat(setup, tmux.Instrument(), options), Env: env, Dir: homeDir()}
	if err := s.Tmux.Start(birth); err != nil {
		return err
	}
	return s.Verify(record.Nonce)
}

// homeDir is where a server starts, so that it keeps no project's folder in use.
func homeDir() string {
	if dir, _ := os.UserHomeDir(); isDir(dir) {
		return dir
	}
	return "/"
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Destroy ends the server that has the nonce, with all that runs in its panes,
// and takes it off the ledger. A stranger on its socket is left alone. A run's
// server leaves no snapshot, and any other a tombstone.
func (s Server) Destroy(nonce string) error {
	err := s.Verify(nonce)
	killed := err == nil
	if killed {
		err = s.kill(tmux.Equal("#{"+tmux.NonceOption+"}", nonce))
	}
	if err != nil && !errors.Is(err, tmux.ErrNoServer) && !errors.Is(err, ErrStranger) {
		return err
	}
	return s.forget(nonce, killed)
}

// forget removes what is left of the server that had the nonce.
func (s Server) forget(nonce string, killed bool) error {
	return s.Tmux.Exclusively(func() error {
		vacant := s.Tmux.Vacant()
		if vacant {
			s.Tmux.Unlink()
		}
		return s.Home.Shared().Update(func(tx *state.Tx) error {
			if record, _ := state.Ledger.Get(tx, s.Tmux.Socket); record.Nonce == nonce {
				state.Ledger.Delete(tx, s.Tmux.Socket)
			}
			state.ChangeAlbum(tx, s.Tmux.Socket, func(a *state.Album) {
				a.Drop(func(old state.Snapshot) bool { return old.Run != "" && old.Nonce == nonce })
				if a.Latest != nil && (vacant || nonce != "" && a.Latest.Nonce == nonce) {
					a.Bury(killed && a.Latest.Nonce == nonce)
				}
			})
			return nil
		})
	})
}

// kill ends the server if a condition holds inside it, and waits until it is gone.
func (s Server) kill(condition string) error {
	panes, err := s.Tmux.Panes()
	if err != nil {
		return err
	}
	doomed := descendants(panes...)
	if err := s.Tmux.Do(tmux.If(condition, tmux.Command{"kill-server"})); err != nil && !errors.Is(err, tmux.ErrNoAnswer) {
		return err
	}
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if _, err := s.Tmux.Options("pid"); errors.Is(err, tmux.ErrNoServer) {
			proc.End(doomed)
			return nil
		}
	}
	return fmt.Errorf("the tmux server %s does not exit", s.Tmux.Name())
}

// descendants lists the processes of panes. An agent's tools run in sessions of
// their own, which the hang-up of its pane does not reach.
func descendants(panes ...tmux.Pane) []int {
	table := proc.Snapshot()
	var pids []int
	for _, pane := range panes {
		if !pane.Dead {
			pids = append(pids, table.Below(pane.PID)...)
		}
	}
	return pids
}

// Remove closes a pane and ends all that runs in it, unless it is another pane by now.
func (s Server) Remove(ref tmux.Ref) error {
	look, err := s.Tmux.Look(ref.ID)
	if err == nil && look.Ref() == ref {
		_, err = s.RemoveIf(look.Pane, ref.Guard())
	}
	if tmux.Gone(err) {
		return nil
	}
	return err
}

// RemoveIf is Remove under a guard, and reports whether that held.
func (s Server) RemoveIf(pane tmux.Pane, guard tmux.Guard) (removed bool, err error) {
	doomed := descendants(pane)
	if removed, err = s.Tmux.Guarded(guard, tmux.Command{"kill-pane", "-t", pane.ID}); removed {
		proc.End(doomed)
		_ = s.remember(true) // the pane is gone all the same
	}
	return removed, err
}

// MarkEphemeral leaves a server for `mux reap --ephemeral` to remove.
func (s Server) MarkEphemeral(nonce string) error {
	if err := s.Verify(nonce); errors.Is(err, tmux.ErrNoServer) || errors.Is(err, ErrStranger) {
		return s.Destroy(nonce)
	} else if err != nil {
		return err
	}
	if err := s.Tmux.Do(tmux.SetServer(tmux.EphemeralOption, "1")); err != nil {
		return err
	}
	return s.Home.Shared().Update(func(tx *state.Tx) error {
		if record, _ := state.Ledger.Get(tx, s.Tmux.Socket); record.Nonce == nonce {
			record.Ephemeral = true
			state.Ledger.Put(tx, s.Tmux.Socket, record)
		}
		state.ChangeAlbum(tx, s.Tmux.Socket, func(a *state.Album) {
			a.Drop(func(old state.Snapshot) bool { return old.Nonce == nonce })
		})
		return nil
	})
}
