package state

import (
	"github.com/gofrs/flock"
)

// Queued is the worker's topic: there is new work in the shared file.
const Queued = "!queued"

// OwnQueue makes the caller the one worker of the state folder. It gives
// ErrOwned if there is one, or if somebody is about to start one.
func (h Home) OwnQueue() (*Owner, error) {
	lock := flock.New(h.Path("worker.lock"))
	if taken, err := lock.TryLock(); err != nil {
		return nil, &Error{lock.Path(), err}
	} else if !taken {
		return nil, ErrOwned
	}
	bell, err := listen(h.Path("worker.bell"))
	if err != nil {
		_ = lock.Unlock()
		return nil, &Error{h.Path("worker.bell"), err}
	}
	return &Owner{lock, bell}, nil
}

// RingWorker tells the worker of new work.
func (h Home) RingWorker() { ring(h.Path("worker.bell"), Queued) }

// NeedsWorker reports whether no worker is alive. Asking can turn away one that
// is just starting, so whoever gets true must start another.
func (h Home) NeedsWorker() bool {
	lock := flock.New(h.Path("worker.lock"))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return free
}
