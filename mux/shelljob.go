package mux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// ErrUnknownFate means that a command was started, and will never report how it ended.
var ErrUnknownFate = errors.New("the command gave no exit code")

// ShellCommand is a command for the shell in a pane. Its cd and export last,
// unless it has a Dir or an Env.
type ShellCommand struct {
	Script   string
	Shown    string // what the pane shows of it; by default the Script
	Dir      string
	Env      []string      // NAME=VALUE
	Stdin    string        // by default it reads the terminal
	Portable bool          // the Script is for bash or sh, whatever the pane runs, and an exit in it spares the shell
	Patience time.Duration // how long to wait for a prompt; by default 3 s
}

// ShellJob is the handle of a prepared command. Any process can Join or Interrupt it.
type ShellJob struct {
	Socket   string        `json:"socket"`
	Pane     tmux.Ref      `json:"pane"`
	Shell    string        `json:"shell"`
	Folder   string        `json:"folder"`
	Buffer   string        `json:"buffer"`
	Older    []int         `json:"older"`    // the pane's processes, which are not the command's
	Patience time.Duration `json:"patience"` // how long to wait for the shell's prompt
}

// ShellResult is how a command ended.
type ShellResult struct {
	ExitCode   int    `json:"exit_code"`
	Output     string `json:"output"` // standard output and error together, less the final newline
	DurationMS int64  `json:"duration_ms"`
	Truncated  bool   `json:"truncated"` // the output was over 1 MiB, and only its end is here
}

// Printed gives when the command last printed anything, or else when it started.
func (h ShellJob) Printed() time.Time { return job.Job(h.Folder).Printed() }

// OutputFile holds all that the command has printed.
func (h ShellJob) OutputFile() string { return job.Job(h.Folder).OutputFile() }

// Prepare makes a command ready in a folder, given by its absolute path, and types nothing.
// A folder's command runs at most once.
func (s Server) Prepare(ctx context.Context, pane tmux.Ref, folder string, c ShellCommand) (ShellJob, error) {
	h := ShellJob{
		Socket: s.Tmux.Socket, Pane: pane, Folder: folder, Patience: cmp.Or(c.Patience, 3*time.Second),
		Buffer: fmt.Sprintf("rkflow-run-%.8x", sha256.Sum256([]byte(folder))),
	}
	v, err := s.awaitPrompt(ctx, pane, h.Patience)
	if err != nil {
		return h, err
	}
	h.Shell, h.Older = shellName(v.Pane), descendants(v.Pane)
	shown := strings.Join(strings.Fields(screen.Sanitize(cmp.Or(c.Shown, c.Script))), " ")
	line, err := job.Job(folder).Stage(job.Inline{
		Command: job.Command{Script: c.Script, Dir: c.Dir, Env: c.Env, Stdin: c.Stdin},
		Shell:   h.Shell, Shown: fmt.Sprintf("%.200s", shown), Portable: c.Portable,
	})
	if err != nil {
		return h, err
	}
	return h, s.Tmux.Load(tmux.Buffer{Name: h.Buffer, Text: line + "\r"})
}

func shellName(p tmux.Pane) string { return strings.TrimPrefix(p.Command, "-") }

// Join starts a prepared command unless that has been done, and waits for its
// result. When ctx ends, the command runs on.
func (s Server) Join(ctx context.Context, h ShellJob) (ShellResult, error) {
	j := job.Job(h.Folder)
	if !j.Started() {
		if err := s.enterJob(ctx, h); err != nil {
			return ShellResult{}, err
		}
	}
	gone := false
	for begun, looked := time.Now(), time.Now(); ; {
		running := j.Running()
		if r, ended, err := j.Result(); ended {
			return ShellResult{r.ExitCode, r.Output, j.Took().Milliseconds(), r.Truncated}, err
		}
		if !running || gone {
			return ShellResult{}, fmt.Errorf("%w: it was interrupted in pane %s, or its shell has gone", ErrUnknownFate, h.Pane.ID)
		}
		if time.Since(looked) > Sweep { // what it left in the background can outlive the pane
			_, err := s.View(h.Pane, Custom())
			gone, looked = errors.Is(err, ErrGone), time.Now()
		}
		if err := breathe(ctx, begun); err != nil {
			return ShellResult{}, err
		}
	}
}

// enterJob pastes the job's line if its buffer is still there, and waits until the shell has taken it.
func (s Server) enterJob(ctx context.Context, h ShellJob) error {
	release, err := s.Hold(ctx, h.Pane)
	if err != nil {
		return err
	}
	defer release()
	j := job.Job(h.Folder)
	for since := time.Now(); !j.Started(); {
		v, err := s.View(h.Pane, Custom())
		switch {
		case j.Started():
			return nil
		case err != nil:
		case slices.Contains(v.Buffers, h.Buffer):
			err = s.pasteJob(ctx, h)
			since = time.Now()
		case time.Since(since) > max(h.Patience, 10*time.Second):
			err = errors.Join(fmt.Errorf("the shell in pane %s did not take the command; it shows:\n%s", v.ID, v.Tail(5)), s.Interrupt(h))
		}
		if err = cmp.Or(err, breathe(ctx, since)); err != nil {
			return err
		}
	}
	return nil
}

func (s Server) pasteJob(ctx context.Context, h ShellJob) error {
	v, err := s.emptyPrompt(ctx, h.Pane, h.Patience)
	if err != nil {
		return err
	}
	if now := shellName(v.Pane); now != h.Shell {
		return fmt.Errorf("pane %s now runs %s, and the command was made ready for %s", v.ID, now, h.Shell)
	}
	_, err = s.Tmux.Paste(v.Unchanged(), h.Buffer, false)
	return err
}

// Interrupt ends a command and what it has started, or keeps it from ever starting. The shell stays.
func (s Server) Interrupt(h ShellJob) error {
	j := job.Job(h.Folder)
	s.Tmux.Discard(h.Buffer)
	if err := j.Stop(); err != nil {
		return err
	}
	// Again and again, since a script goes on to its next line if a program takes Ctrl-C calmly.
	for range 5 {
		if !j.Running() {
			break
		}
		v, err := s.View(h.Pane, Custom())
		if errors.Is(err, ErrGone) {
			break
		} else if err != nil {
			return err
		}
		own := slices.DeleteFunc(descendants(v.Pane), func(pid int) bool { return slices.Contains(h.Older, pid) })
		_ = s.Keys(v.Pane, []string{"C-c"}) // the signals below do not depend on it
		j.Settle(500 * time.Millisecond)
		proc.End(own)
		j.Settle(100 * time.Millisecond)
	}
	return nil
}

// breathe pauses between two looks of a wait that began at a time.
func breathe(ctx context.Context, since time.Time) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(Backoff(time.Since(since)), 100*time.Millisecond)):
		return nil
	}
}
