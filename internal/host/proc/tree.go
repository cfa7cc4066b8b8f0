// Package proc knows the machine's processes.
package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// Process is a process and its descendants.
type Process struct {
	PID      int
	Name     string
	Argv     []string
	Children []Process
}

// Table is every process's children at one instant.
type Table map[int][]int

// Snapshot reads the table. Process 0 has no children in it: tmux gives that id
// to a pane with no process, and every process of the machine descends from it.
func Snapshot() Table {
	table := Table{}
	pids, _ := process.Pids()
	for _, pid := range pids {
		if parent, err := handle(int(pid)).Ppid(); err == nil && parent > 0 {
			table[int(parent)] = append(table[int(parent)], int(pid))
		}
	}
	return table
}

func handle(pid int) *process.Process { return &process.Process{Pid: int32(pid)} }

// Tree describes a process and all below it.
func (t Table) Tree(pid int) Process {
	p := Process{PID: pid}
	p.Name, _ = handle(pid).Name()
	p.Argv, _ = handle(pid).CmdlineSlice()
	for _, child := range t[pid] {
		p.Children = append(p.Children, t.Tree(child))
	}
	return p
}

// Below lists a process and its descendants.
func (t Table) Below(pid int) []int {
	pids := []int{pid}
	for _, child := range t[pid] {
		pids = append(pids, t.Below(child)...)
	}
	return pids
}

// Flat lists the process and its descendants, each before its children.
func (p Process) Flat() []Process {
	list := []Process{p}
	for _, child := range p.Children {
		list = append(list, child.Flat()...)
	}
	return list
}

// IsShell reports whether a program's name is a shell's.
func IsShell(name string) bool {
	shells := []string{"sh", "bash", "zsh", "fish", "dash", "ksh", "tcsh", "csh", "nu"}
	return slices.Contains(shells, strings.TrimPrefix(filepath.Base(name), "-"))
}

// AtShellPrompt reports whether what has the terminal of a pane's process is a
// shell that takes its commands from there, and not one that runs a script.
func AtShellPrompt(panePID int) bool {
	candidates := []Process{Table{}.Tree(panePID)}
	if !leadsForeground(panePID) {
		candidates = TreeOf(panePID).Flat()
	}
	return slices.ContainsFunc(candidates, func(p Process) bool { return leadsForeground(p.PID) && Interactive(p.Argv) })
}

// Interactive reports whether a command line starts a shell with nothing to run.
func Interactive(argv []string) bool {
	if len(argv) == 0 || !IsShell(argv[0]) {
		return false
	}
	for i := 1; i < len(argv); i++ {
		switch arg := argv[i]; {
		case slices.Contains([]string{"--rcfile", "--init-file", "-o", "+o", "-O", "-C"}, arg):
			i++
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			return false
		}
	}
	return true
}

func leadsForeground(pid int) bool {
	foreground, _ := handle(pid).Foreground()
	return foreground && groupOf(pid) == pid
}

// ForegroundAncestor finds the job that a process was started by: the nearest
// ancestor that leads its terminal's foreground. It is 0 if there is none.
func ForegroundAncestor(pid int) int {
	for pid > 1 {
		parent, err := handle(pid).Ppid()
		if pid = int(parent); err == nil && leadsForeground(pid) {
			return pid
		}
	}
	return 0
}

// Started gives a process's start time, which tells it from a later one with its id.
func Started(pid int) int64 {
	ms, _ := handle(pid).CreateTime()
	return ms
}

// TreeOf describes a process and all below it, now.
func TreeOf(pid int) Process { return TableBelow(pid).Tree(pid) }

// Reading reports whether a process, or one below it, is known to be blocked in a read of a terminal.
func Reading(pid int) bool {
	return slices.ContainsFunc(TableBelow(pid).Below(pid), func(pid int) bool {
		where, _ := os.ReadFile(fmt.Sprintf("/proc/%d/wchan", pid))
		return string(where) == "wait_woken" || string(where) == "n_tty_read"
	})
}

// InForeground reports whether this process may read its terminal.
func InForeground() bool {
	foreground, _ := handle(os.Getpid()).Foreground()
	return foreground
}

// Named lists the running processes whose program has a name that fits.
func Named(fits func(name string) bool) (found []int) {
	pids, _ := process.Pids()
	for _, pid := range pids {
		if name, _ := handle(int(pid)).Name(); fits(name) && !ended(int(pid)) {
			found = append(found, int(pid))
		}
	}
	return found
}

// Whereabouts gives a process's directory, or "" if that is not known, and what can be read of its arguments and environment.
func Whereabouts(pid int) (dir string, words []string) {
	dir, _ = handle(pid).Cwd()
	argv, _ := handle(pid).CmdlineSlice()
	env, _ := handle(pid).Environ()
	return dir, append(argv, env...)
}
