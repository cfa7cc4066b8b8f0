package tmux

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// SocketDir is where tmux -L looks for sockets.
func SocketDir() string {
	dir, err := filepath.EvalSymlinks(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"))
	if err != nil {
		dir = "/tmp"
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return filepath.Join(dir, fmt.Sprintf("tmux-%d", os.Getuid()))
}

// Named is the server that tmux -L name reaches.
func Named(name string) Client { return Client{filepath.Join(SocketDir(), name)} }

// Ambient is the server of the pane that this process is in, else the default one.
func Ambient() Client {
	fields := strings.Split(os.Getenv("TMUX"), ",") // socket, pid, session
	if len(fields) < 3 {
		return Named("default")
	}
	return Client{strings.Join(fields[:len(fields)-2], ",")}
}

// Name is the socket's name.
func (c Client) Name() string { return filepath.Base(c.Socket) }

// CheckSocket refuses a path that the system cannot bind.
func (c Client) CheckSocket() error {
	limit := 107
	if runtime.GOOS == "darwin" {
		limit = 103
	}
	if len(c.Socket) > limit {
		return fmt.Errorf("the tmux socket %s is longer than %d bytes: set TMUX_TMPDIR to a shorter folder, or use a shorter name", c.Socket, limit)
	}
	return nil
}

// Version gives tmux's version, and an error if it is missing or older than 3.3a.
func Version() (string, error) {
	binary, err := Binary()
	if err != nil {
		return "", err
	}
	out, err := exec.Command(binary, "-V").Output()
	if err != nil {
		return "", fmt.Errorf("%s -V: %w", binary, err)
	}
	version := strings.TrimPrefix(strings.TrimSpace(string(out)), "tmux ")
	var major, minor int
	_, err = fmt.Sscanf(version, "%d.%d", &major, &minor) // a development build has no number
	if err == nil && (major*100+minor < 303 || version == "3.3") {
		return version, fmt.Errorf("tmux %s is too old: install 3.3a or newer, or name one in RKFLOW_TMUX", version)
	}
	return version, nil
}

// Birth is how a server starts. The user's tmux.conf has no part in it.
type Birth struct {
	Setup []Command // run only by a server that this call starts
	Env   []string
	Dir   string
}

// Start starts the server, unless one is running.
func (c Client) Start(b Birth) error {
	if err := c.CheckSocket(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.Socket), 0o700); err != nil {
		return err
	}
	// The file is the socket's neighbour, so that a crash leaves it where Unlink looks.
	config := c.Socket + ".conf"
	if err := os.WriteFile(config, []byte(Script(b.Setup...)+"\n"), 0o600); err != nil {
		return err
	}
	defer func() { _ = os.Remove(config) }()
	_, err := c.effect(call{list: []Command{{"start-server"}}, config: config, env: b.Env, dir: b.Dir})
	return err
}

// Unlink removes what a dead server leaves behind.
func (c Client) Unlink() {
	for _, ending := range []string{"", ".conf", ".lock"} {
		_ = os.Remove(c.Socket + ending)
	}
}

// Options reads options of the server, with "" for one that is not set.
func (c Client) Options(names ...string) ([]string, error) {
	mark := separator()
	out, err := c.Run(Command{"display-message", "-p", "#{" + strings.Join(names, "}"+mark+"#{") + "}" + mark})
	values := strings.Split(out, mark)
	if err == nil && len(values) <= len(names) {
		err = ErrNoAnswer
	}
	if err != nil {
		return nil, err
	}
	return values[:len(names)], nil
}

// Attach is the command that shows a pane in the caller's terminal, also from inside tmux.
func (c Client) Attach(pane string) (*exec.Cmd, error) {
	binary, err := Binary()
	if err != nil {
		return nil, err
	}
	list := []Command{{"select-window", "-t", pane}, {"select-pane", "-t", pane}, {"attach-session", "-t", pane}}
	inside := os.Getenv("TMUX") != "" && Ambient() == c
	if inside {
		list[2][0] = "switch-client"
	}
	cmd := exec.Command(binary, append([]string{"-u", "-N", "-S", c.Socket}, argv(list)...)...)
	if !inside {
		cmd.Env = append(os.Environ(), "TMUX=")
	}
	return cmd, nil
}
