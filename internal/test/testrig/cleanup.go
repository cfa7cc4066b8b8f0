package testrig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/rkflow/rkflow/internal/scripted"
)

// close shows the scene of a failure, then ends the rig's processes and servers and removes its folder.
func (r *Rig) close() {
	if r.t.Failed() {
		r.t.Log("\n" + r.Dump())
	}
	for _, p := range r.procs {
		_ = p.cmd.Process.Kill() // most have ended
		<-p.done
	}
	for _, socket := range r.tmuxSockets() {
		r.killServer(socket)
	}
	var err error
	// A dying agent's last hook may still be writing.
	if !poll(5*time.Second, func() bool { err = os.RemoveAll(r.Root); return err == nil }) {
		r.t.Error(err)
	}
}

// tmuxSockets leaves out HOME and TMPDIR, where agent programs keep sockets of their own.
func (r *Rig) tmuxSockets() []string {
	return slices.DeleteFunc(sockets(r.Root), func(path string) bool {
		theirs := strings.HasPrefix(path, r.Home) || strings.HasPrefix(path, r.Tmp)
		return theirs && !strings.HasPrefix(filepath.Base(filepath.Dir(path)), "tmux-")
	})
}

// killServer also waits for the panes' processes, and kills those that outlast the hang-up.
func (r *Rig) killServer(socket string) {
	pids, err := r.query(socket, "list-panes", "-a", "-F", "#{?pane_dead,,#{pane_pid}}")
	var panes []*process.Process
	for word := range strings.FieldsSeq(pids) {
		if pid, _ := strconv.ParseInt(word, 10, 32); err == nil && pid > 1 {
			if p, err := process.NewProcess(int32(pid)); err == nil {
				panes = append(panes, p)
			}
		}
	}
	_, _ = r.query(socket, "kill-server") // the socket may be dead
	if !poll(2*time.Second, func() bool { panes = slices.DeleteFunc(panes, ended); return len(panes) == 0 }) {
		for _, p := range panes {
			_ = p.Kill() // it may just have ended
		}
	}
}

func ended(p *process.Process) bool {
	running, _ := p.IsRunning() // false for another process with the same id
	status, _ := p.Status()
	return !running || slices.Contains(status, process.Zombie)
}

// query runs tmux on a socket that may be dead or stuck, without failing the test.
func (r *Rig) query(socket string, args ...string) (string, error) {
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Second)
	defer stop()
	cmd := exec.CommandContext(ctx, filepath.Join(r.Tools, "tmux"), append([]string{"-u", "-N", "-S", socket}, args...)...)
	cmd.Env, cmd.WaitDelay = r.Env(), time.Second
	out, err := cmd.Output()
	return string(out), err
}

// Dump describes every pane, every running command and the end of every
// agent's log. A test that fails prints it.
func (r *Rig) Dump() string {
	var b strings.Builder
	for _, socket := range r.tmuxSockets() {
		panes, _ := r.query(socket, "list-panes", "-a", "-F",
			"#{pane_id} #{window_name} #{pane_current_command} dead=#{pane_dead} state=#{@rk_pane_agent_state}")
		for pane := range strings.Lines(panes) {
			screen, _ := r.query(socket, "capture-pane", "-p", "-t", strings.Fields(pane)[0])
			fmt.Fprintf(&b, "=== server %s, pane %s%s\n", filepath.Base(socket), pane, strings.Trim(screen, "\n"))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.procs {
		if p.Running() {
			fmt.Fprintf(&b, "=== still running: %q\n%s%s\n", p.cmd.Args, clip(p.Stdout(), 4000), clip(p.Stderr(), 4000))
		}
	}
	for _, a := range r.agents {
		log, _ := scripted.ReadLog(a.log)
		fmt.Fprintf(&b, "=== agent %s, %d entries\n", a.Name, len(log))
		for _, e := range log[max(len(log)-20, 0):] {
			fmt.Fprintf(&b, "%s %d %s %q %s\n", e.Time.Format("04:05.000"), e.PID, e.Kind, clip(e.Text, 120), clip(e.Detail, 400))
		}
	}
	return b.String()
}
