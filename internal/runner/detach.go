package runner

import (
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
)

// Detach hands the run to a runner in the background, and returns once that is at work.
func (r *Runner) Detach() error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	seq, err := r.Run.LogEnd()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(r.Run.Path("runner.log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, "resume", fmt.Sprint("--unattended=", r.Unattended), "--", r.Run.ID)
	cmd.Stdout, cmd.Stderr = log, log
	proc.Detach(cmd)
	r.Release()
	if err := cmd.Start(); err != nil {
		return err
	}
	for exited := wait(cmd); ; {
		var ended bool
		select {
		case err = <-exited:
			ended = true
		case <-time.After(5 * time.Millisecond):
		}
		if now, _ := r.Run.LogEnd(); now > seq && (ended || r.Run.HasRunner()) || ended && err == nil {
			return nil
		} else if ended {
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("the runner did not start: %s", mux.LastLines(string(said), 5))
		}
	}
}

func wait(cmd *exec.Cmd) <-chan error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited
}
