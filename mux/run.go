package mux

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Ran is a command and how it ended.
type Ran struct {
	Command string `json:"command"`
	ShellResult
}

// Run runs a command in a pane's shell, after any other Run there. When ctx
// ends, a command that has started runs on.
func (s Server) Run(ctx context.Context, pane tmux.Ref, command string) (Ran, error) {
	ran := Ran{Command: command}
	if strings.TrimSpace(command) == "" {
		return ran, usagef("the command is blank")
	}
	unlock, err := s.queue(ctx, "run "+pane.ID)
	if err != nil {
		return ran, fmt.Errorf("%w; the command was not started", err)
	}
	defer unlock()
	s.sweepCommands()
	h, err := s.Prepare(ctx, pane, s.Home.Path("commands", Token()[:10]), ShellCommand{Script: command})
	if err == nil {
		ran.ShellResult, err = s.Join(ctx, h)
	}
	if err != nil && ctx.Err() != nil {
		j := job.Job(h.Folder)
		started := j.Started()
		if _ = j.Stop(); started || j.Running() {
			return ran, fmt.Errorf("%w; the command runs on in pane %s", err, pane.ID)
		}
		err = fmt.Errorf("%w; the command was not started", err)
	}
	if err != nil {
		s.Tmux.Discard(h.Buffer)
	}
	if errors.Is(err, ErrUnknownFate) {
		return ran, fmt.Errorf("%w; what it printed is in %s", err, h.OutputFile())
	}
	_ = os.RemoveAll(h.Folder)
	return ran, err
}

// sweepCommands removes, after a day, the files of commands that nobody waited for to their end.
func (s Server) sweepCommands() {
	entries, _ := os.ReadDir(s.Home.Path("commands"))
	for _, entry := range entries {
		folder := s.Home.Path("commands", entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour && !job.Job(folder).Running() {
			_ = os.RemoveAll(folder)
		}
	}
}

// queue waits until no other process does the named thing on this server.
func (s Server) queue(ctx context.Context, name string) (unlock func(), err error) {
	path := s.Home.Path("locks", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Tmux.Socket+" "+name))))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
