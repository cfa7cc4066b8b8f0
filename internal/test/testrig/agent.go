package testrig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/internal/scripted"
)

// Agent is a script for the scripted agent. All its processes share one log.
type Agent struct {
	Name   string
	Script string // the script's path

	rig *Rig
	log string
}

// Agent writes a script, outside Work, and gives it a log.
func (r *Rig) Agent(name string, script scripted.Script) *Agent {
	r.t.Helper()
	base := filepath.Join(r.Root, "agents", name)
	script.Log = cmp.Or(script.Log, base+".log")
	data, err := json.Marshal(script)
	r.check(err)
	a := &Agent{Name: name, Script: r.Write(base+".json", string(data)), rig: r, log: script.Log}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agents = append(r.agents, a)
	return a
}

// Argv gives the command that starts the agent.
func (a *Agent) Argv() []string {
	a.rig.t.Helper()
	return []string{Bin(a.rig.t), "scripted", a.Script}
}

// YAML gives Argv as a one-line list, for a flow's command.
func (a *Agent) YAML() string {
	a.rig.t.Helper()
	data, err := json.Marshal(a.Argv())
	a.rig.check(err)
	return string(data)
}

// Install puts the agent on the rig's PATH under a program's name, such as claude.
func (a *Agent) Install(program string) {
	a.rig.t.Helper()
	a.rig.Write(filepath.Join(a.rig.Tools, program), "#!/bin/sh\nexec "+sh.Quote(a.Argv()...)+" \"$@\"\n")
}

// Log gives the agent's log so far.
func (a *Agent) Log() scripted.Log {
	a.rig.t.Helper()
	log, err := scripted.ReadLog(a.log)
	a.rig.check(err)
	return log
}

// Prompts gives the prompts that the agent has taken.
func (a *Agent) Prompts() []string {
	a.rig.t.Helper()
	return a.Log().Texts(scripted.Prompted)
}

// WaitFor waits for the agent's nth entry, from 1, of a kind.
func (a *Agent) WaitFor(kind scripted.Kind, n int) scripted.Entry {
	a.rig.t.Helper()
	a.rig.Wait(fmt.Sprintf("%s's %q entry number %d", a.Name, kind, n), func() bool { return len(a.Log().Of(kind)) >= n })
	return a.Log().Of(kind)[n-1]
}

// Gate is a file, outside Work, for a scripted.Pause or a command to wait for.
type Gate struct {
	Path string

	rig *Rig
}

// Gate names a gate, which starts closed.
func (r *Rig) Gate(name string) Gate { return Gate{filepath.Join(r.Root, name+".gate"), r} }

// Pause lasts until the gate opens.
func (g Gate) Pause() scripted.Pause { return scripted.Pause{Until: g.Path} }

// Open opens the gate for good.
func (g Gate) Open() {
	g.rig.t.Helper()
	g.rig.Write(g.Path, "")
}
