package mux

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Processes is what runs in a pane.
type Processes struct {
	Pane      string    `json:"pane"`
	PID       int       `json:"pane_pid"`
	Processes []Process `json:"processes"` // the pane's own process, unless it has ended
	HasAgent  bool      `json:"has_agent"`
}

// Process is a process and its descendants.
type Process struct {
	PID      int       `json:"pid"`
	Parent   int       `json:"ppid"` // 0 for the pane's own
	Name     string    `json:"comm"`
	Command  string    `json:"cmdline"`
	Class    string    `json:"classification"` // agent, node, git or other
	Children []Process `json:"children"`
}

// Processes describes what runs in the pane that a target names.
func (s Server) Processes(target string) (Processes, error) {
	place, err := s.Resolve(target)
	if err != nil {
		return Processes{}, err
	}
	return processesOf(proc.Snapshot(), place.Pane), nil
}

func processesOf(table proc.Table, pane tmux.Pane) Processes {
	result := Processes{Pane: pane.ID, PID: pane.PID, Processes: []Process{}}
	agent := StateOf(pane).PID
	var describe func(p proc.Process, parent int) Process
	describe = func(p proc.Process, parent int) Process {
		node := Process{p.PID, parent, p.Name, strings.Join(p.Argv, " "), processClass(p), []Process{}}
		if p.PID == agent || node.Class == "agent" {
			node.Class, result.HasAgent = "agent", true
		}
		for _, child := range p.Children {
			node.Children = append(node.Children, describe(child, p.PID))
		}
		return node
	}
	if root := table.Tree(pane.PID); !pane.Dead && root.Name != "" {
		result.Processes = append(result.Processes, describe(root, 0))
	}
	return result
}

// processClass looks at two words of the command line, which is where a script's
// name follows its interpreter's. A later word may be part of a prompt.
func processClass(p proc.Process) string {
	for _, word := range append([]string{p.Name}, p.Argv[:min(len(p.Argv), 2)]...) {
		if agentName(filepath.Base(word)) {
			return "agent"
		}
	}
	switch filepath.Base(p.Name) {
	case "node":
		return "node"
	case "git", "gh":
		return "git"
	}
	return "other"
}

func agentName(name string) bool {
	return slices.ContainsFunc(internal.Footprints(), func(agent internal.Footprint) bool {
		return agent.Command == name || slices.Contains(agent.OtherNames, name)
	})
}
