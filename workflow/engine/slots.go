package engine

import (
	"context"
	"slices"
	"sort"
)

// pool is the concurrency of an each.
type pool struct {
	free  int
	queue []*wait // by item
	clock *clock  // the innermost one outside the items
}

// slot is an item's claim on its pool.
//
// An item gives its slot up in a hold, and takes it again before its next step,
// not when the hold ends. In a hold it may still own an agent that the item
// which got the slot is waiting for.
type slot struct {
	pool  *pool
	index int
	key   string // of the item's record
	held  bool

	needs      int     // how many items have yet to end before this one may queue
	dependents []*wait // of the items that need this one
}

// seat gives the items of an each their slots: at once to those that the
// journal says have one, and in order to those that have not started, for each
// of which it returns a wait. That joins the queue once the items that it needs have ended.
func (s *scheduler) seat(ctx context.Context, p *pool, tasks []*task, keys []string, needs [][]int) []*wait {
	s.mu.Lock()
	defer s.unlock()
	waits := make([]*wait, len(tasks))
	for i, t := range tasks {
		r := s.store.get(keys[i])
		if t.slot = (&slot{pool: p, index: i, key: keys[i], held: r.Slot}); r.Slot {
			p.free--
		} else if !r.exists() {
			waits[i] = s.enter(ctx, t)
			waits[i].slot, t.slot.needs = t.slot, len(needs[i])
		}
	}
	for i, w := range waits {
		if w == nil {
			continue
		} else if len(needs[i]) == 0 {
			w.enqueue()
		}
		for _, other := range needs[i] {
			tasks[other].slot.dependents = append(tasks[other].slot.dependents, w)
		}
	}
	s.grant(p)
	return waits
}

func (s *scheduler) queueFor(ctx context.Context, t *task, sl *slot) *wait {
	w := s.enter(ctx, t)
	w.slot = sl
	w.enqueue()
	return w
}

func (w *wait) enqueue() {
	p := w.slot.pool
	p.queue = slices.Insert(p.queue, sort.Search(len(p.queue), func(i int) bool { return p.queue[i].slot.index > w.slot.index }), w)
}

// leave gives up the slot of an item that has ended, and lets the items that have waited for it queue.
func (s *scheduler) leave(sl *slot) {
	for _, w := range sl.dependents {
		if w.slot.needs--; w.slot.needs == 0 && s.waits[w] {
			w.enqueue()
		}
	}
	s.free(sl, false)
	s.grant(sl.pool)
}

func (s *scheduler) grant(p *pool) {
	for len(p.queue) > 0 && (p.free > 0 || p.queue[0].slot.held) {
		w := p.queue[0]
		if p.queue = p.queue[1:]; !w.slot.held {
			w.slot.held = true
			p.free--
			s.saveSlot(w.slot)
		}
		s.wake(w)
	}
}

func (s *scheduler) free(sl *slot, save bool) {
	if !sl.held {
		return
	}
	sl.held = false
	sl.pool.free++
	if save {
		s.saveSlot(sl)
	}
	s.grant(sl.pool)
}

func (s *scheduler) saveSlot(sl *slot) {
	if s.store.get(sl.key).exists() {
		s.store.update(sl.key, func(r *record) { r.Slot = sl.held })
	}
}

// takeSlots waits until each item that encloses f has its slot, outermost first.
func (s *scheduler) takeSlots(ctx context.Context, f frame) {
	for ctx.Err() == nil {
		s.mu.Lock()
		var missing *slot
		for t := f.task; t != nil; t = t.parent {
			if t.slot != nil && !t.slot.held {
				missing = t.slot
			}
		}
		if missing == nil {
			s.unlock()
			return
		}
		w := s.queueFor(ctx, f.task, missing)
		s.grant(missing.pool)
		s.unlock()
		release := f.clock.hold(missing.pool.clock)
		s.await(ctx, w, &missing.pool.queue)
		release()
	}
}
