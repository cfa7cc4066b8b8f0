package testrig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func (r *Rig) socket(server string) string {
	return filepath.Join(r.Sockets, fmt.Sprintf("tmux-%d", os.Getuid()), server)
}

// TmuxCommand is Command for tmux on a named server. A server that it starts reads no configuration.
func (r *Rig) TmuxCommand(server string, args ...string) *exec.Cmd {
	cmd := r.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-L", server}, args...)...)
	cmd.Env = append(cmd.Env, "TMUX_TMPDIR="+r.Sockets) // whatever the test did to the environment
	return cmd
}

// Tmux runs tmux on a named server, and gives its output less the final newline.
func (r *Rig) Tmux(server string, args ...string) string {
	r.t.Helper()
	return strings.TrimSuffix(r.Exec(r.TmuxCommand(server, args...)).Want(0).Stdout, "\n")
}

// Servers names the live servers in the rig's TMUX_TMPDIR.
func (r *Rig) Servers() []string {
	var names []string
	for _, socket := range sockets(filepath.Dir(r.socket("x"))) {
		if _, err := r.query(socket, "list-sessions"); err == nil {
			names = append(names, filepath.Base(socket))
		}
	}
	return names
}

func sockets(dir string) []string {
	var found []string
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // files come and go meanwhile
		if err == nil && d.Type() == fs.ModeSocket {
			found = append(found, path)
		}
		return nil
	})
	return found
}

// Pane is a pane of one of the rig's servers.
type Pane struct {
	Server string
	ID     string

	rig *Rig
}

// Pane names an existing pane, by any tmux target.
func (r *Rig) Pane(server, target string) Pane { return Pane{server, target, r} }

// NewPane runs a program, with no shell between, in a new 120x40 session. It starts the server if need be.
func (r *Rig) NewPane(server string, argv ...string) Pane {
	r.t.Helper()
	args := []string{"new-session", "-d", "-x", "120", "-y", "40", "-c", r.Work, "-P", "-F", "#{pane_id}", "--", "env"}
	return r.Pane(server, r.Tmux(server, append(args, argv...)...))
}

// Screen gives the visible rows as plain text.
func (p Pane) Screen() string {
	p.rig.t.Helper()
	return p.rig.Tmux(p.Server, "capture-pane", "-p", "-t", p.ID)
}

// WaitFor waits for text to be on the screen.
func (p Pane) WaitFor(text string) {
	p.rig.t.Helper()
	p.rig.Wait(fmt.Sprintf("%q in pane %s", text, p.ID), func() bool { return strings.Contains(p.Screen(), text) })
}

// Format expands a tmux format, such as #{pane_pid}.
func (p Pane) Format(format string) string {
	p.rig.t.Helper()
	return p.rig.Tmux(p.Server, "display-message", "-p", "-t", p.ID, format)
}

// Keys is send-keys: it presses keys by their tmux names, and types other words.
func (p Pane) Keys(keys ...string) {
	p.rig.t.Helper()
	p.rig.Tmux(p.Server, append([]string{"send-keys", "-t", p.ID}, keys...)...)
}

// Paste pastes text, with no Enter.
func (p Pane) Paste(text string) {
	p.rig.t.Helper()
	cmd := p.rig.TmuxCommand(p.Server, "load-buffer", "-b", "rig"+p.ID, "-", ";", "paste-buffer", "-dpr", "-b", "rig"+p.ID, "-t", p.ID)
	cmd.Stdin = strings.NewReader(text)
	p.rig.Exec(cmd).Want(0)
}
