package state

import (
	"context"
	"errors"
	"time"

	"github.com/gofrs/flock"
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
func (r *Run) HasRunner() bool {
	lock := flock.New(r.Path("runner.lock"))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return err == nil && !free
}
