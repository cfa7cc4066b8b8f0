package steps

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// shellJobs is keyed by the name of the job's folder, which stands for the effect's address and try.
const shellJobs state.Table[mux.ShellJob] = "shell_jobs"

// inShell runs a command in the pane of a shell agent.
type inShell struct {
	crew    *agent.Crew
	spec    agent.Spec
	command job.Command
	shown   string
}

func (s inShell) start(ctx context.Context, j job.Job) (<-chan error, error) {
	handle, err := s.handle(ctx, j)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.spec.Name, err)
	}
	done := make(chan error, 1)
	go func() {
		_, err := mux.At(s.crew.Run.Home, handle.Socket).Join(ctx, handle)
		if errors.Is(err, mux.ErrUnknownFate) {
			err = nil // supervisedCommand.run notices that there is no result
		}
		done <- err
	}()
	return done, nil
}

// handle gives the job's handle: the stored one, unless the job has yet to start and its shell has gone.
func (s inShell) handle(ctx context.Context, j job.Job) (mux.ShellJob, error) {
	run, key := s.crew.Run, filepath.Base(string(j))
	handle, found, err := shellJobs.Read(run.File, key)
	if err != nil || found && j.Started() {
		return handle, err
	}
	shell, err := s.crew.Start(s.spec)
	if err != nil || found && handle.Pane == shell.Pane {
		return handle, err
	}
	handle, err = mux.At(run.Home, shell.Socket).Prepare(ctx, shell.Pane, string(j), mux.ShellCommand{
		Script: s.command.Script, Shown: s.shown, Dir: s.command.Dir, Env: s.command.Env, Stdin: s.command.Stdin,
		Portable: true, Patience: 30 * time.Second,
	})
	if err != nil {
		return handle, err
	}
	return handle, shellJobs.Write(run.File, key, handle)
}

func (s inShell) stop(j job.Job) error {
	handle, found, err := shellJobs.Read(s.crew.Run.File, filepath.Base(string(j)))
	if err != nil || !found {
		return err
	}
	return mux.At(s.crew.Run.Home, handle.Socket).Interrupt(handle)
}
