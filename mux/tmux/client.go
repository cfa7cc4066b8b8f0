// Package tmux is the only code that starts tmux. All quoting is here.
//
// Every call is a fresh client process. Control mode is faster, but before
// tmux 3.7 concurrent control clients crash the server.
package tmux

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
)

// patience bounds a call that should return at once.
const patience = 10 * time.Second

// What a call can fail with, beside tmux's own complaints.
var (
	ErrNoServer = errors.New("no server running")
	ErrNoTarget = errors.New("can't find")

	// ErrNoAnswer means "unknown", never "gone": the commands may yet run.
	ErrNoAnswer = errors.New("tmux does not answer")

	ErrMissing = errors.New("tmux is not installed: install 3.3a or newer (apt install tmux, dnf install tmux, brew install tmux), or name it in RKFLOW_TMUX")
)

// Client talks to the server on one socket.
type Client struct {
	Socket string
}

// Binary finds tmux: $RKFLOW_TMUX, else the one on PATH. It is never a shim.
func Binary() (string, error) {
	path, err := lookPastShims(cmp.Or(os.Getenv("RKFLOW_TMUX"), "tmux"))
	if err != nil {
		return "", fmt.Errorf("%w (%w)", ErrMissing, err)
	}
	return path, nil
}

// Run runs the commands as one list and returns what they print. Nothing runs
// between them, and a killed client leaves all done or none, unless one blocks.
//
// It is for commands that only read: if the client dies, they are run again.
func (c Client) Run(list ...Command) (out string, err error) {
	for try, start := 0, time.Now(); try == 0 || try < 8 && errors.Is(err, ErrNoAnswer) && time.Since(start) < time.Second; try++ {
		out, err = c.timed(call{list: list})
	}
	return out, err
}

// Do is Run for commands that change something.
func (c Client) Do(list ...Command) error {
	_, err := c.effect(call{list: list})
	return err
}

// Within is Do for a caller that can wait only so long.
func (c Client) Within(wait time.Duration, list ...Command) error {
	_, err := c.effect(call{list: list, wait: wait})
	return err
}

// Block is Run for a list that waits.
func (c Client) Block(ctx context.Context, list ...Command) (string, error) {
	return c.exec(ctx, call{list: list})
}

type call struct {
	list   []Command
	wait   time.Duration
	stdin  string
	config string   // start a server with this file if there is none
	env    []string // of that server
	dir    string
}

func (c Client) effect(r call) (string, error) {
	fault.Point("before " + r.list[0][0])
	defer fault.Point("after " + r.list[0][0])
	return c.timed(r)
}

func (c Client) timed(r call) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(r.wait, patience))
	defer cancel()
	return c.exec(ctx, r)
}

func (c Client) exec(ctx context.Context, r call) (string, error) {
	binary, err := Binary()
	if err != nil {
		return "", err
	}
	// Without -u, a client outside a UTF-8 locale prints all but ASCII as _.
	args := []string{"-u", "-S", c.Socket, "-N"}
	if r.config != "" {
		args = []string{"-u", "-S", c.Socket, "-f", r.config}
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, append(args, argv(r.list)...)...)
	cmd.Stdout, cmd.Stderr, cmd.Env, cmd.Dir = &stdout, &stderr, r.env, cmp.Or(r.dir, "/")
	cmd.WaitDelay = time.Second // a stopped server keeps the client's pipes open
	if r.stdin != "" {
		cmd.Stdin = strings.NewReader(r.stdin)
	}
	proc.Detach(cmd)
	if err := cmd.Run(); err != nil { // after ErrWaitDelay too, as the output may be cut short
		return stdout.String(), c.explain(err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

func (c Client) explain(err error, said string) error {
	var exit *exec.ExitError
	switch {
	case !errors.As(err, &exit):
		return fmt.Errorf("%w on %s: %w", ErrNoAnswer, c.Socket, err)
	case !exit.Exited(), said == "", strings.HasPrefix(said, "server exited"), said == "lost server":
		return fmt.Errorf("%w on %s", ErrNoAnswer, c.Socket)
	case strings.HasPrefix(said, "no server running"), strings.HasPrefix(said, "error connecting") && strings.HasSuffix(said, "(No such file or directory)"): // by now the socket may be there
		return fmt.Errorf("%w on %s", ErrNoServer, c.Socket)
	case said == "no current target": // a server with no session
		return fmt.Errorf("%w any session", ErrNoTarget)
	case strings.HasPrefix(said, "no such "):
		return fmt.Errorf("%w %s", ErrNoTarget, strings.TrimPrefix(said, "no such "))
	case strings.HasPrefix(said, ErrNoTarget.Error()):
		return fmt.Errorf("%w%s", ErrNoTarget, strings.TrimPrefix(said, ErrNoTarget.Error()))
	}
	return fmt.Errorf("tmux: %s", said)
}

// Gone reports whether an error proves that a pane, or its server, no longer exists.
func Gone(err error) bool { return errors.Is(err, ErrNoServer) || errors.Is(err, ErrNoTarget) }
