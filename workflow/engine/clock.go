package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
)

// clock is the timeout of an attempt. While it runs the journal has its
// deadline, and while it is held the time that is left.
type clock struct {
	outer  *clock
	store  *store
	key    string
	expire func()

	mu       sync.Mutex
	holds    int
	deadline time.Time
	left     time.Duration
	timer    *time.Timer
	over     bool
}

// rejoinTime is how long a resumed step gets to take its hold up again before
// the journal says that its clock runs.
const rejoinTime = time.Second

func timedOut(d time.Duration) string {
	text := d.String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return fmt.Sprintf("%s after %s", ErrTimeout, text)
}

// startClock gives an attempt its context, and its clock if it has a timeout.
func (w *walk) startClock(outer context.Context, a *attempt) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(outer)
	if a.record.Stop != nil {
		cancel(a.record.Stop)
	}
	if a.timeout <= 0 || ctx.Err() != nil {
		return ctx, func() { cancel(nil) }
	}
	stop := &failure{Message: timedOut(a.timeout), Kind: kindTimeout}
	if !a.step.IsEffect() {
		stop = &failure{Message: fmt.Sprintf("stopped, because %s %s", a.path, stop), Kind: kindStopped, Caught: a.caught}
	}
	c := &clock{outer: a.clock, store: w.store, key: a.key, deadline: a.record.Deadline, expire: func() {
		w.store.update(a.key, func(r *record) { r.Stop = stop })
		_ = w.store.flush() // an error abandons the walk
		cancel(stop)
	}}
	a.clock = c

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case a.record.Left > 0:
		c.deadline = now().Add(a.record.Left)
		time.AfterFunc(min(rejoinTime, a.record.Left), c.rejoined)
	case c.deadline.IsZero(), time.Until(c.deadline) > a.timeout: // reopened, edited, or the machine's clock was set back
		c.deadline = now().Add(a.timeout)
		c.save()
	}
	c.run()
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.over = true
		c.timer.Stop()
		cancel(nil)
	}
}

func (c *clock) rejoined() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.over {
		c.save()
	}
}

// run looks at the wall clock at least once a minute, since timers stand still
// while the machine sleeps.
func (c *clock) run() {
	left := time.Until(c.deadline)
	c.timer = time.AfterFunc(min(left, time.Minute), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.over && c.holds == 0 {
			c.timer.Stop()
			c.run()
		}
	})
	if left <= 0 {
		c.over = true
		c.expire()
	}
}

func (c *clock) save() {
	c.store.update(c.key, func(r *record) {
		if r.Deadline, r.Left = c.deadline, 0; c.holds > 0 {
			r.Deadline, r.Left = time.Time{}, c.left
		}
	})
}

// hold stops this clock and those outside it, up to but not including until.
func (c *clock) hold(until *clock) (release func()) {
	change := func(by int) {
		for each := c; each != until && each != nil; each = each.outer {
			each.change(by)
		}
	}
	change(1)
	return func() { change(-1) }
}

func (c *clock) change(by int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.holds += by; {
	case c.over:
	case c.holds == 0:
		c.deadline = now().Add(c.left)
		c.save()
		c.run()
	case c.holds == 1 && by > 0:
		c.timer.Stop()
		c.left = max(time.Until(c.deadline), 1)
		c.save()
	}
}
