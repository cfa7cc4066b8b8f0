package main

import (
	"maps"
	"os"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
)

// serveRemote is `rkflow remote`, which the rkflow on another host starts through ssh.
func serveRemote() error {
	home, err := state.Locate()
	if err != nil {
		return err
	}
	handlers := steps.Handlers(home)
	maps.Copy(handlers, fleet.OutboxHandlers(home))
	return ssh.Serve(os.Stdin, os.Stdout, handlers)
}
