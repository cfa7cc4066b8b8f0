package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/mux"
)

// living lists the processes whose command line or directory is in the rig.
func (r rig) living() (found []string) {
	all, _ := process.Processes()
	for _, p := range all {
		line, _ := p.Cmdline()
		dir, _ := p.Cwd()
		if strings.Contains(line, r.Root+"/") || strings.HasPrefix(dir, r.Root+"/") {
			found = append(found, line)
		}
	}
	return found
}

func TestNoEndingLeavesOrphans(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{}, `
inputs: {then: {}}
steps:
  - {ask: a, prompt: x}
  - run: echo $$ >${{ run.id }}.pid; eval ${{ inputs.then }}
`)
	for n := range size(5, 10) {
		id := fmt.Sprint("r", n)
		start := func(then string, more ...string) []string {
			return append([]string{"run", r.Root + "/flow.yaml", "--id", id, "then=" + then}, more...)
		}
		switch n % 5 {
		case 0:
			r.Run(start("true")...).Want(0)
		case 1:
			r.Run(start("true", "--keep")...).Want(0)
		case 2:
			r.Run(start("false")...).Want(1)
		default:
			runner, signal := r.Start(start("sleep 600")...), []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}[n%5-3]
			r.pid(id + ".pid")
			runner.Signal(signal)
			runner.Wait().Want(128 + int(signal))
		}
	}
	r.Run("mux", "reap", "--ephemeral", "--prefix", "rkflow-", "--yes").Want(0)
	left := r.Servers()
	slices.Sort(left)
	equal(t, "the servers of runs that can be resumed", left, []string{"rkflow-r2", "rkflow-r3", "rkflow-r4", "rkflow-r7", "rkflow-r8", "rkflow-r9"}[:size(3, 6)])
	if n := len(r.living()); n < 2*len(left) {
		t.Errorf("only %d processes are seen", n)
	}
	for _, server := range left {
		r.Run("cancel", strings.TrimPrefix(server, "rkflow-")).Want(0)
	}

	r.Wait("every process to end", func() bool { return len(r.living()) == 0 })
	files, _ := filepath.Glob(r.Sockets + "/*/*")
	equal(t, "sockets", files, nil)
	var servers []mux.ServerRow
	r.Run("mux", "servers", "--json").Want(0).JSON(&servers)
	equal(t, "the ledger", servers, nil)
	var snapshots []mux.SnapshotRow
	r.Run("mux", "snapshot", "list", "--json").Want(0).JSON(&snapshots)
	equal(t, "snapshots", snapshots, nil)
}

// insideUsersServer starts a stand-in for the user's own server, and has later commands run as if in its pane.
func (r rig) insideUsersServer() (pid string) {
	pane := r.NewPane("default", "cat")
	r.Setenv("TMUX", pane.Format("#{socket_path},#{pid},0"))
	r.Setenv("TMUX_PANE", pane.ID)
	return pane.Format("#{pane_pid}")
}

func TestTheUsersServerSurvivesEveryCleanUp(t *testing.T) {
	r := newRig(t)
	pid := r.insideUsersServer()
	r.solo(scripted.Script{}, askOnce)
	r.run().Want(0)
	r.Run("run", r.Root+"/flow.yaml", "--keep").Want(0)
	r.Run("mux", "new", "scratch", "--ephemeral").Want(0)
	r.Run("mux", "reap", "--ephemeral", "--force").Want(0)
	equal(t, "servers left", r.Servers(), []string{"default"})
	equal(t, "the user's panes", r.Tmux("default", "list-panes", "-a", "-F", "#{pane_pid}"), pid)
}

func TestARunSurvivesTheEndOfTheUsersServer(t *testing.T) {
	r := newRig(t)
	r.insideUsersServer()
	gate := r.Gate("reply")
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause(), Reply: "late"}}, askOnce)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	r.Tmux("default", "kill-server")
	runner.Signal(syscall.SIGHUP) // as its pane's end would
	gate.Open()
	equal(t, "the reply", output(t, runner.Wait().Want(0), "reply"), "late")
	equal(t, "launches", len(a.Log().Of(scripted.Started)), 1)
	took(t, a, "the prompt")
}

func TestAServerWhoseProtectionIsUnknownIsSpared(t *testing.T) {
	r := newRig(t)
	pane := r.NewPane("scratch", "cat")
	r.Tmux("scratch", "set", "-s", "@rk_ephemeral", "yes")
	r.standIn("tmux", `case "$*" in *kill-*) ;; *@rk_protected*) exec sleep 60; esac`)
	kill, reap := r.Start("mux", "kill", "-L", "scratch", pane.ID), r.Start("mux", "reap", "--ephemeral", "--force")
	contains(t, kill.Wait().Want(1).Stderr, "tmux does not answer")
	contains(t, reap.Wait().Want(0).Stdout, "skip", "tmux does not answer")
	equal(t, "the panes", r.Tmux("scratch", "list-panes", "-a", "-F", "#{pane_id}"), pane.ID)
}
