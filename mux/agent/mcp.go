package agent

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
)

// CheckMCP refuses `mcp: true` on an agent whose launch cannot give it the tools.
func (s Spec) CheckMCP() error {
	var why string
	switch p := s.Program(); {
	case !s.MCP:
		return nil
	case s.Pane != "":
		why = "an adopted pane's program is running already"
	case p == mux.Custom():
		why = "rkflow does not know how its program takes an MCP server"
	case p.Traits().NoMCP:
		why = s.Use + " takes no MCP server for one launch"
	default:
		return nil
	}
	return fmt.Errorf("%s cannot have mcp: true, since %s: remove the key, and add `rkflow mcp` in the program's own settings (see `rkflow mcp --help`)", s.Name, why)
}

// mcp gives the server for a launch, or nil.
func (s Spec) mcp() (*program.MCP, error) {
	if !s.MCP {
		return nil, nil
	}
	// A run that the agent starts needs the user's keys and settings, like any other.
	names := strings.Fields("TMUX TMUX_PANE RKFLOW_BIN RKFLOW_TMUX RKFLOW_HOME RKFLOW_RUN RKFLOW_AGENT RKFLOW_TOKEN")
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	names = slices.AppendSeq(names, maps.Keys(s.Env))
	slices.Sort(names)
	self, err := proc.Self()
	return &program.MCP{Rkflow: self, Variables: slices.Compact(names)}, err
}
