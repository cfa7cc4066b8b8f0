// Package git is the only code that runs git for rkflow itself. Every call is
// safe to repeat, and only a commit, a landing or a rewind moves HEAD or writes the user's index.
package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
)

// ErrUnknown means that git was killed before it answered. That is never a "no".
var ErrUnknown = errors.New("git was killed before it answered")

// Error is git's own refusal.
type Error struct {
	Command string
	Code    int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: exit code %d: %s", e.Command, e.Code, e.Message)
}

// Refused reports whether git ran to its end, and failed.
func Refused(err error) bool { return errors.As(err, new(*Error)) }

// localVariables tie a process to one repository, as git does to its hooks. They are those of
// `git rev-parse --local-env-vars`, less the two that carry settings, which git too hands on to a submodule.
func localVariables() []string {
	return []string{
		"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE", "GIT_IMPLICIT_WORK_TREE",
		"GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
		"GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
	}
}

// UnsetLocalVariables makes all that this process starts find its repository by its directory.
func UnsetLocalVariables() {
	for _, name := range localVariables() {
		_ = os.Unsetenv(name) // it fails only for a malformed name
	}
}

// request is one call of git.
type request struct {
	dir        string
	args, env  []string
	stdin      string
	private    []string // lock files that no other program knows of, which a git that was killed may have left
	locks      Locks    // those that it takes in the repository
	background bool     // other processes go first
}

// settings keep the user's hooks and daemons out of rkflow's own calls, and make
// an object durable before a ref names it.
func settings() (args []string) {
	for _, setting := range []string{
		"hooksPath=" + os.DevNull, "fsmonitor=false", "safecrlf=false", "quotePath=false", "fsync=objects,reference", "fsyncMethod=batch",
	} {
		args = append(args, "-c", "core."+setting)
	}
	return args
}

// run gives git's standard output, also beside an error. A git that is killed is started again, twice.
func (r request) run(ctx context.Context) (out string, err error) {
	for range 3 {
		for _, lock := range r.private {
			_ = os.Remove(lock)
		}
		if err := r.locks.Settle(ctx); err != nil {
			return "", err
		}
		if out, err = r.once(ctx); !errors.Is(err, ErrUnknown) {
			break
		}
	}
	return out, err
}

func (r request) once(ctx context.Context) (string, error) {
	var stdout output
	var stderr strings.Builder
	defer fault.Write("git " + r.command())()
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-optional-locks", "-C", r.dir}, settings(), r.args)...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(localVariables(), name)
	}), r.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(r.stdin), &stdout, &stderr, time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it removes its lock files
	proc.Detach(cmd)                                                      // from Ctrl-C, and from a terminal that closes
	note := r.locks.note(ctx)
	if note != nil {
		cmd.ExtraFiles = []*os.File{note}
		defer func() {
			if cmd.ProcessState == nil || cmd.ProcessState.Exited() {
				_ = os.Remove(note.Name())
			}
			_ = note.Close()
		}()
	}
	err := cmd.Start()
	if err == nil {
		if r.background {
			proc.Yield(cmd.Process.Pid)
		}
		err = cmd.Wait()
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay) && stdout.whole: // a daemon that it has started may keep its standard error
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay): // this process was stopped or starved
		return "", fmt.Errorf("git %s: %w (its output is cut short)", r.command(), ErrUnknown)
	case !exited:
		return "", fmt.Errorf("git %s: %w", r.command(), err)
	case exit.ExitCode() < 0:
		return "", fmt.Errorf("git %s: %w (%s)", r.command(), ErrUnknown, exit.String())
	}
	message := strings.TrimSpace(stderr.String())
	folders := []string{r.locks.repo}
	for _, lock := range r.private {
		folders = append(folders, filepath.Dir(lock))
	}
	if full := NoRoom(message, folders...); full != nil { // that is no refusal
		return "", fmt.Errorf("git %s: %w: %s", r.command(), full, message)
	}
	return stdout.String(), &Error{r.command(), exit.ExitCode(), message}
}

// output holds what git prints, and knows whether it has seen the end of that.
type output struct {
	strings.Builder
	whole bool
}

// ReadFrom is what a Cmd copies with.
func (o *output) ReadFrom(r io.Reader) (n int64, err error) {
	n, err = io.Copy(&o.Builder, r)
	o.whole = err == nil
	return n, err
}

// NoRoom gives the error of a full disk, if that is why a git has failed. git does not always say so, so the folders that it writes to are tried.
func NoRoom(printed string, folders ...string) error {
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT} {
		if strings.Contains(strings.ToLower(printed), full.Error()) {
			return full
		}
	}
	for _, folder := range folders {
		if folder == "" {
			continue
		} else if full := proc.CheckRoom(folder); full != nil {
			return full
		}
	}
	return nil
}

func (r request) command() string {
	args := r.args
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// run gives git's output less its final newline.
func run(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := request{dir: dir, args: args}.run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// write is run for a command that takes locks.
func write(ctx context.Context, dir string, locks Locks, args ...string) error {
	_, err := request{dir: dir, args: args, locks: locks}.run(ctx)
	return err
}

// lookUp is run for a command that exits 1 to say "no".
func lookUp(ctx context.Context, dir string, args ...string) (out string, found bool, err error) {
	out, err = run(ctx, dir, args...)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == 1 {
		return "", false, nil
	}
	return out, err == nil, err
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Head gives the commit at HEAD, or "" where there is none.
func Head(dir string) string {
	commit, _ := run(context.Background(), dir, "rev-parse", "-q", "--verify", "HEAD")
	return commit
}

// Since gives the short name and subject of the last 20 commits that a revision has and an earlier commit had not, oldest first.
func Since(dir, revision, earlier string) []string {
	args := []string{"log", "-20", "--reverse", "--no-show-signature", "--format=%h %s", revision}
	if earlier != "" {
		args = append(args, "^"+earlier)
	}
	out, _ := run(context.Background(), dir, append(args, "--")...)
	return strings.FieldsFunc(strings.ToValidUTF8(out, "\uFFFD"), func(r rune) bool { return r == '\n' })
}
