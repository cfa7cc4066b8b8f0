package engine

import (
	"context"
	"slices"
	"sync"
)

// scheduler knows what each branch of the walk is waiting for. It hands out
// agents and concurrency slots, and notices when only a person can help.
type scheduler struct {
	store     *store
	onBlocked func()
	root      *task

	mu      sync.Mutex
	waits   map[*wait]bool
	agents  map[string]*agentLock // those in use
	blocked bool
}

// task is a branch of the walk: the top, a step of a parallel, or an item.
type task struct {
	parent   *task
	slot     *slot // of an item that has to share its each's concurrency
	idle     int   // its reasons not to be running
	children int   // that have not finished

	// These count over the task and all below it.
	running, forPerson, forTime int
}

// wait is a task's stay in a hold or a queue.
type wait struct {
	task    *task
	ended   func() error // its context's Err
	granted chan struct{}
	slot    *slot  // that it queues for
	owner   string // the attempt that queues for an agent
}

func newScheduler(s *store, onBlocked func()) *scheduler {
	return &scheduler{store: s, onBlocked: onBlocked, root: &task{running: 1}, waits: map[*wait]bool{}, agents: map[string]*agentLock{}}
}

// unlock ends a change, and reports if it left the walk blocked. A wait whose
// context has ended is about to move, so it does not count as blocked.
func (s *scheduler) unlock() {
	was := s.blocked
	s.blocked = s.root.running == 0 && s.root.forTime == 0 && s.root.forPerson > 0
	if s.blocked && !was {
		for w := range s.waits {
			s.blocked = s.blocked && w.ended() == nil
		}
	}
	report := s.blocked && !was && s.onBlocked != nil
	s.mu.Unlock()
	if report && s.store.flush() == nil {
		s.onBlocked()
	}
}

func (t *task) add(running, forPerson, forTime int) {
	for ; t != nil; t = t.parent {
		t.running, t.forPerson, t.forTime = t.running+running, t.forPerson+forPerson, t.forTime+forTime
	}
}

// suspend also frees the slot of each item in which only holds are left.
func (s *scheduler) suspend(t *task) {
	if t.idle++; t.idle == 1 {
		t.add(-1, 0, 0)
	}
	for ; t != nil; t = t.parent {
		if t.slot != nil && t.running == 0 && t.forPerson+t.forTime > 0 {
			s.free(t.slot, true)
		}
	}
}

func (s *scheduler) resume(t *task) {
	if t.idle--; t.idle == 0 {
		t.add(1, 0, 0)
	}
}

// fork replaces a running task by n children, until the last has finished.
func (s *scheduler) fork(parent *task, n int) []*task {
	s.mu.Lock()
	defer s.unlock()
	children := make([]*task, n)
	for i := range children {
		children[i] = &task{parent: parent}
		children[i].add(1, 0, 0)
	}
	if parent.children = n; n > 0 {
		s.suspend(parent)
	}
	return children
}

func (s *scheduler) finish(t *task) {
	s.mu.Lock()
	defer s.unlock()
	if t.parent.children--; t.parent.children == 0 {
		s.resume(t.parent)
	}
	if t.slot != nil {
		s.leave(t.slot)
	}
	s.suspend(t)
}

// hold marks a task as waiting for a person, or else for a time.
func (s *scheduler) hold(ctx context.Context, t *task, person bool) (release func()) {
	forPerson, forTime := 0, 1
	if person {
		forPerson, forTime = 1, 0
	}
	s.mu.Lock()
	defer s.unlock()
	t.add(0, forPerson, forTime)
	w := s.enter(ctx, t)
	return func() {
		s.mu.Lock()
		defer s.unlock()
		t.add(0, -forPerson, -forTime)
		s.wake(w)
	}
}

func (s *scheduler) enter(ctx context.Context, t *task) *wait {
	w := &wait{task: t, ended: ctx.Err, granted: make(chan struct{})}
	s.waits[w] = true
	s.suspend(t)
	return w
}

func (s *scheduler) wake(w *wait) {
	delete(s.waits, w)
	s.resume(w.task)
	close(w.granted)
}

// await reports whether a wait in queue was granted before ctx ended.
func (s *scheduler) await(ctx context.Context, w *wait, queue *[]*wait) bool {
	select {
	case <-w.granted:
		return true
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.unlock()
	if !s.waits[w] {
		return true
	}
	*queue = slices.DeleteFunc(*queue, func(other *wait) bool { return other == w })
	s.wake(w)
	return false
}
