package mux

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// ReapRequest chooses the live servers to end. What is left of the ledger's dead ones is always chosen.
type ReapRequest struct {
	Prefix    string // those whose names start so
	Ephemeral bool   // and those that are marked ephemeral
	Act       bool   // else it is a dry run
	Force     bool   // allows a short prefix
}

// Reaped is what Reap did, or would do.
type Reaped struct {
	DryRun  bool        `json:"dry_run"`
	Servers []ReapEntry `json:"servers"`
}

// ReapEntry is one chosen server.
type ReapEntry struct {
	Server string `json:"server"`
	Action string `json:"action"` // kill, remove (what a dead server left), skip or fail
	Reason string `json:"reason"`
	Socket string `json:"socket"`
}

// Reap ends servers, and clears away dead ones. It goes on after a failure, and returns the errors with the result.
func Reap(home state.Home, r ReapRequest) (Reaped, error) {
	result := Reaped{DryRun: !r.Act, Servers: []ReapEntry{}}
	if r.Prefix != "" && len(r.Prefix) <= 3 && !r.Force {
		return result, fmt.Errorf("the prefix %q is so short that it may match servers you need: give 4 characters or more, or --force", r.Prefix)
	}
	records, err := knownSockets(home)
	if err != nil {
		return result, err
	}
	var failures []error
	for _, socket := range slices.Sorted(maps.Keys(records)) {
		s := At(home, socket)
		entry := ReapEntry{Server: s.Tmux.Name(), Socket: socket}
		verdict, err := s.judgeReap(r, records[socket])
		if entry.Action, entry.Reason = verdict.action, verdict.reason; r.Act && verdict.do != nil {
			err = verdict.do()
		}
		if err != nil {
			entry.Action, entry.Reason = "fail", err.Error()
			failures = append(failures, fmt.Errorf("%s: %w", entry.Server, err))
		}
		if entry.Action != "" {
			result.Servers = append(result.Servers, entry)
		}
	}
	return result, errors.Join(failures...)
}

// knownSockets gives the ledger's records, and a zero one for each other socket in tmux's folder.
func knownSockets(home state.Home) (map[string]state.Server, error) {
	dir := tmux.SocketDir()
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	known := map[string]state.Server{}
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if file.Type()&fs.ModeSocket != 0 {
			known[path] = state.Server{}
		} else if socket, isLock := strings.CutSuffix(path, ".lock"); isLock {
			if _, err := os.Lstat(socket); errors.Is(err, fs.ErrNotExist) {
				known[socket] = state.Server{}
			}
		}
	}
	records, err := state.Ledger.List(home.Shared(), "")
	for _, record := range records {
		known[record.Socket] = record
	}
	return known, err
}

// reapVerdict is what to do about one socket: nothing, if it is zero.
type reapVerdict struct {
	action, reason string
	do             func() error
}

func (s Server) judgeReap(r ReapRequest, record state.Server) (reapVerdict, error) {
	name, listed := s.Tmux.Name(), record.Nonce != ""
	named := r.Prefix != "" && strings.HasPrefix(name, r.Prefix)
	if !listed && !named && !r.Ephemeral {
		return reapVerdict{}, nil
	}
	id, _, err := s.Tmux.Identify()
	dead := errors.Is(err, tmux.ErrNoServer)
	if err != nil && !dead {
		if named || listed || errors.Is(err, tmux.ErrMissing) {
			return reapVerdict{}, err
		}
		return reapVerdict{action: "skip", reason: err.Error()}, nil
	}
	ours := listed && id.Nonce == record.Nonce
	marked := r.Ephemeral && id.Ephemeral
	chosen := (named || marked) && (ours || filepath.Dir(s.Tmux.Socket) == tmux.SocketDir())
	skipRun := func(run string) reapVerdict {
		return reapVerdict{action: "skip", reason: fmt.Sprintf("the run %s can be resumed; `rkflow cancel %[1]s` ends it", run)}
	}
	switch {
	case !chosen && (ours || !listed):
		return reapVerdict{}, nil
	case chosen && (id.Protected || name == "rk-daemon" || name == "_rk-ctl"):
		return reapVerdict{action: "skip", reason: "protected"}, nil
	case chosen && resumable(state.Home(id.Home), id.Run):
		return skipRun(id.Run), nil
	case chosen && !dead:
		reason := "ephemeral"
		if !marked {
			reason = "prefix"
		}
		return reapVerdict{"kill", reason, func() error { return s.reap(id, record) }}, nil
	case resumable(s.Home, record.Run):
		return skipRun(record.Run), nil
	case dead:
		return reapVerdict{"remove", "dead", func() error { return s.forgetDead(record) }}, nil
	}
	return reapVerdict{"remove", "dead; the server that now has its name stays", func() error { return s.forgetDead(record) }}, nil
}

// forgetDead looks once more, since a server is on the ledger before it has started.
func (s Server) forgetDead(record state.Server) error {
	var starting bool
	err := s.Tmux.Exclusively(func() error {
		starting = record.Nonce != "" && s.Verify(record.Nonce) == nil
		return nil
	})
	if err != nil || starting {
		return err
	}
	return s.forget(record.Nonce, false)
}

// reap ends a live server, after a last snapshot.
func (s Server) reap(id tmux.Identity, record state.Server) error {
	if err := s.Remember(); err != nil {
		return err
	}
	if err := s.kill(id.Unprotected()); err != nil && !errors.Is(err, tmux.ErrNoServer) {
		return err
	}
	if err := s.forget(id.Nonce, true); err != nil || record.Nonce == id.Nonce || resumable(s.Home, record.Run) {
		return err
	}
	return s.forget(record.Nonce, false)
}
