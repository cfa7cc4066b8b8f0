package agent

import (
	"bytes"
	"errors"

	"github.com/rkflow/rkflow/mux/internal/programs/acp"
	"github.com/rkflow/rkflow/mux/internal/programs/acp/host"
)

// HostCommand is the subcommand that runs [Host].
const HostCommand = acp.HostCommand

// Host runs in the pane of an agent that speaks the Agent Client Protocol, and reports for it as its hooks would.
// Its arguments are those of a launch: a file of settings, and the agent's command.
func Host(args []string) error {
	if len(args) < 2 {
		return errors.New(HostCommand + " is for rkflow's own use")
	}
	return host.Run(args[0], args[1:], func(event []byte) ([]byte, error) { return Hook(acp.Program{}, "", bytes.NewReader(event)) })
}
