// Package job runs a command at most once, in a wrapper process that outlives
// whoever started it.
//
// A job is a folder. Its wrapper takes the lock, claims the job by linking the
// file "started" into place, and renames the result into place at the end. So
// anyone can start the wrapper again, and a job's fate is unknown only if it
// was started, its lock is free and it has no result.
package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
)

// MaxOutput is how much of the end of a command's output its result holds.
const MaxOutput = 1 << 20

// Job is the folder of one command.
type Job string

// Command is what to run.
type Command struct {
	Script string
	Dir    string
	Env    []string // on top of the caller's
	Stdin  string
}

// Result is how a command ended.
type Result struct {
	ExitCode  int    `json:"exit_code"`
	Output    string `json:"output"`
	Stdout    string `json:"stdout"`
	Truncated bool   `json:"truncated"`
	Loss      string `json:"loss,omitempty"` // what is missing of the output, and why
}

func (j Job) path(name string) string { return filepath.Join(string(j), name) }

// OutputFile holds what the command has printed, up to MaxFile.
func (j Job) OutputFile() string { return j.path("output") }

// Started reports whether the job has been claimed.
func (j Job) Started() bool {
	_, err := os.Stat(j.path("started"))
	return err == nil
}

// Start starts the command unless it has been started, and gives a channel that
// closes when its wrapper is done with it.
func (j Job) Start(c Command) (<-chan error, error) {
	var wrapper io.ReadCloser
	if !j.Started() {
		var err error
		if wrapper, err = j.spawn(c); err != nil {
			return nil, err
		}
	}
	done := make(chan error)
	go func() {
		defer close(done)
		if wrapper != nil {
			_, _ = io.Copy(io.Discard, wrapper)
			_ = wrapper.Close()
		}
		lock := flock.New(j.path("lock"))
		_ = lock.RLock()
		_ = lock.Unlock()
	}()
	return done, nil
}

// spawn starts a wrapper, which closes the pipe returned once it is done.
func (j Job) spawn(c Command) (io.ReadCloser, error) {
	if info, err := os.Stat(c.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the directory %s does not exist", c.Dir)
	}
	if err := proc.CheckEnv(c.Env); err != nil {
		return nil, err
	}
	self, err := proc.Self()
	err = errors.Join(err, os.MkdirAll(string(j), 0o700), j.put("script", []byte(c.Script), os.Rename))
	if c.Stdin != "" {
		err = errors.Join(err, j.put("stdin", []byte(c.Stdin), os.Rename))
	}
	if err != nil {
		return nil, err
	}
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	cmd := exec.Command(self, "wrap", string(j))
	cmd.Dir, cmd.Stdout = c.Dir, in
	cmd.Env = append(cmd.Environ(), c.Env...)
	proc.Detach(cmd)
	fault.Point("before a command")
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, out.Close())
	}
	fault.Point("after a command's start")
	go func() { _ = cmd.Wait() }()
	return out, nil
}

// put writes a file whole and durably, and then gives it its name with os.Rename or os.Link.
func (j Job) put(name string, data []byte, place func(from, to string) error) error {
	defer fault.Write("a command's " + name)()
	temp, err := os.CreateTemp(string(j), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return place(temp.Name(), j.path(name))
}

// putResult keeps at least the exit code. On a full disk that is the target of a symbolic link, which takes no block.
func (j Job) putResult(r Result) error {
	data, _ := json.Marshal(r)
	err := j.put("result", data, os.Rename)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return os.Symlink(fmt.Sprintf("%d %.50s", r.ExitCode, failed.Err), j.path("result"))
	}
	return err
}

// Result gives the result, if the command has ended.
func (j Job) Result() (r Result, ended bool, err error) {
	data, err := os.ReadFile(j.path("result"))
	if errors.Is(err, fs.ErrNotExist) {
		target, err := os.Readlink(j.path("result"))
		if err != nil {
			return r, false, nil //nolint:nilerr // there is none yet
		}
		code, cause, _ := strings.Cut(target, " ")
		r = Result{Truncated: true, Loss: "its output could not be stored: " + cause}
		r.ExitCode, err = strconv.Atoi(code)
		return r, true, err
	}
	return r, true, errors.Join(err, json.Unmarshal(data, &r))
}

// DropResult makes it as if the job's wrapper had died. That takes no room on the disk.
func (j Job) DropResult() error { return os.Remove(j.path("result")) }

// Begun gives when the job was claimed, or zero.
func (j Job) Begun() time.Time {
	if info, err := os.Stat(j.path("started")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Ended gives when the command ended, or zero.
func (j Job) Ended() time.Time {
	if info, err := os.Lstat(j.path("result")); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Printed gives when the command last printed anything, or else when it started.
func (j Job) Printed() time.Time {
	if info, err := os.Stat(j.OutputFile()); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

// claim is what the file "started" holds.
type claim struct {
	Session int   `json:"session"` // the wrapper's pid; 0 if a shell runs the job, or it was stopped before it started
	Boot    int64 `json:"boot"`    // when process 1 started
}

func (j Job) claimed() (c claim, err error) {
	data, err := os.ReadFile(j.path("started"))
	return c, errors.Join(err, json.Unmarshal(data, &c))
}

// Outwait gives a command whose wrapper has died so long to end by itself.
func (j Job) Outwait(ctx context.Context, most time.Duration) {
	c, _ := j.claimed() // Stop reports a claim that cannot be read
	for end := time.Now().Add(most); c.Session != 0 && ctx.Err() == nil && time.Now().Before(end) && len(proc.Followers(c.Session)) > 0; {
		time.Sleep(20 * time.Millisecond)
	}
}

// Stop ends the command and all that it has started, or keeps it from ever starting.
func (j Job) Stop() error {
	if !j.Started() { // or else nothing is written, so that it works on a full disk
		if err := os.MkdirAll(string(j), 0o700); err != nil {
			return err
		}
		if err := j.put("started", []byte("{}"), os.Link); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	c, err := j.claimed()
	if err != nil || c.Session == 0 {
		return err
	}
	lock := flock.New(j.path("lock"))
	defer func() { _ = lock.Unlock() }()
	for {
		free, err := lock.TryRLock()
		if err != nil {
			return err
		}
		// With the wrapper dead, its id may be a stranger's by now.
		sameBoot := (time.Duration(proc.Started(1)-c.Boot) * time.Millisecond).Abs() < 5*time.Second
		if !free || sameBoot && proc.Dead(c.Session) {
			proc.EndSession(c.Session)
		}
		if free {
			return nil
		}
		time.Sleep(10 * time.Millisecond)
	}
}
