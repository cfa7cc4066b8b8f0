package mux

import (
	"errors"
	"fmt"
	"os"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Created is the receipt of NewServer.
type Created struct {
	Report    string `json:"report"`
	Server    string `json:"server"`
	Ephemeral bool   `json:"ephemeral"`
}

// NewServer starts a scratch server with one session of its own name.
func NewServer(home state.Home, name string, ephemeral bool) (Created, error) {
	if err := state.CheckName(name); err != nil {
		return Created{}, usageError(err.Error())
	}
	s := Server{tmux.Named(name), home}
	err := s.furnish(ephemeral, func(env []string) error {
		_, err := s.Tmux.Spawn(env, tmux.Command{"new-session", "-d", "-s", name, "-c", tmux.Literal(homeDir())})
		return err
	})
	if err != nil {
		return Created{}, err
	}
	return Created{"created", name, ephemeral}, nil
}

// furnish starts a server that exits with its last session, and has open make
// its sessions. A server that is only half made is ended.
func (s Server) furnish(ephemeral bool, open func(env []string) error) error {
	nonce := Token()
	err := s.Create(state.Server{Nonce: nonce, Ephemeral: ephemeral}, tmux.SetServer(tmux.ManagedOption, "1"))
	if errors.Is(err, ErrStranger) {
		return s.errRunning()
	} else if err != nil {
		return err
	}
	if err = open(scratchEnv(os.Environ())); err == nil {
		err = s.Tmux.Do(tmux.SetServer("exit-empty", "on"))
	}
	if err == nil {
		err = s.Remember()
	}
	if err != nil {
		return errors.Join(err, s.Destroy(nonce))
	}
	return nil
}

func (s Server) errRunning() error {
	return fmt.Errorf("the server %s is already running; nothing was changed", s.Tmux.Name())
}
