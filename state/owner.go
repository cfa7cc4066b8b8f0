package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// ErrOwned means that another process is the run's runner.
var ErrOwned = errors.New("another rkflow is running it")

// Owner is the one process that may walk a run. Its lock dies with it.
type Owner struct {
	lock *flock.Flock
	*Bell
}

// Own makes the caller the run's runner.
func (r *Run) Own() (*Owner, error) {
	// HasRunner holds the lock for an instant, and a killed runner takes one to die.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	lock := flock.New(r.Path("runner.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrOwned
	} else if err != nil {
		return nil, &Error{lock.Path(), err}
	}
	_ = os.WriteFile(lock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600) // only an error's text needs it
	bell, err := listen(r.Path("bell"))
	if err != nil {
		_ = lock.Unlock()
		return nil, &Error{r.Path("bell"), err}
	}
	return &Owner{lock, bell}, nil
}

// Release gives the run up.
func (o *Owner) Release() {
	_ = o.fifo.Close()
	_ = o.lock.Unlock()
}

// HasRunner reports whether a runner is alive.
func (r *Run) HasRunner() bool { return held(r.Path("runner.lock")) }

func held(path string) bool {
	lock := flock.New(path)
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}

// stoppedError is the failure to lock a store whose runner is stopped.
type stoppedError int

func (pid stoppedError) Error() string {
	return fmt.Sprintf("its runner, process %d, is stopped and holds it: go on with `fg` or `kill -CONT %[1]d`", int(pid))
}

// Stopped marks the error for the lists of runs.
func (stoppedError) Stopped() {}

// stoppedRunner gives an error if the run in a folder has a runner that is stopped, as by Ctrl-Z.
func stoppedRunner(dir string) error {
	path := filepath.Join(dir, "runner.lock")
	data, _ := os.ReadFile(path)
	if pid, _ := strconv.Atoi(string(data)); pid > 0 && proc.Stopped(pid) && held(path) {
		return stoppedError(pid)
	}
	return nil
}
