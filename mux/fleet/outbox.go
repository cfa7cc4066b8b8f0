package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
)

// Outbox sends messages to agents, and reads about them. An address is a target,
// an agent's name or its session id; with HOST/ before it, on that host.
type Outbox struct {
	Server    mux.Server
	FarServer string // the name of the tmux server on another host; "" for its default
}

// Post is a message to send.
type Post struct {
	To    string
	Text  string
	Steer bool          // deliver it during a turn, where the program allows that
	Wait  time.Duration // for it to settle, at most; 0 returns once it is stored
}

// Send stores a message, and gives its status after the wait. Once it has an id,
// it is delivered with no further call. A message that failed is not an error.
func (o Outbox) Send(ctx context.Context, p Post) (Message, error) {
	deadline := time.Now().Add(p.Wait)
	if _, err := mux.NewCourier(o.Server, mux.Custom(), p.Text); err != nil {
		return Message{}, err
	}
	l := letter{Message: Message{ID: "m-" + mux.Token()[:12], To: p.To, Steer: p.Steer}}
	var err error
	if l.Far = o.route(p.To); l.Far.Host == "" {
		err = l.address(o.Server, p.To)
	} else {
		err = l.addressFar(ctx)
	}
	if err != nil {
		return Message{}, err
	}
	var self Agent
	l.Sender, self = caller(o.Server)
	if l.Pair = l.pair(); l.Pair != "" {
		e, _, err := exchanges.Read(o.Server.Home.Shared(), l.Pair)
		if err != nil {
			return Message{}, err
		}
		from, _ := l.parties()
		l.Sender.Tools = tallied(self, e.Read[from])
	}
	if err := l.enqueue(o.Server.Home, p.Text); err != nil {
		return l.Message, err
	}
	return awaitLetter(ctx, o.Server.Home, l.Message, time.Until(deadline), func(m Message) bool { return m.Status.Settled() })
}

// address finds a letter's recipient on this host.
func (l *letter) address(s mux.Server, to string) error {
	a, err := Find(s, to)
	if err != nil {
		return err
	}
	l.Pane, l.Recipient = a.Pane, recipientOf(s, a)
	return takesMessages(s, a)
}

// enqueue stores a letter, unless its id is there already, and sees to a worker.
func (l *letter) enqueue(home state.Home, text string) error {
	err := home.Shared().Update(func(tx *state.Tx) error {
		if stored, found := letters.Get(tx, l.ID); found {
			*l = stored
			return nil
		}
		l.Status, l.From, l.Summary, l.Created = Queued, l.Sender.Name, summary(text), time.Now()
		if l.Seq = slots.Next(tx); l.Seq%20 == 0 || len(outboxLanes(tx)) == 0 {
			prune(tx, l.Created)
		}
		if l.Pair != "" {
			l.guard(tx, text)
		}
		bodies.Put(tx, l.ID, text)
		l.put(tx)
		return nil
	})
	if err != nil || l.Status.Settled() {
		return err
	}
	if err := wake(home); err != nil {
		return fmt.Errorf("the message %s is stored, and any later rkflow command delivers it: %w", l.ID, err)
	}
	return nil
}

// awaitLetter gives a message once done says so, or as it is when the wait is over.
func awaitLetter(ctx context.Context, home state.Home, m Message, wait time.Duration, done func(Message) bool) (Message, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for start := time.Now(); !done(m) && pause(ctx, max(mux.Backoff(time.Since(start))/2, 10*time.Millisecond)) == nil; {
		l, err := readLetter(home, m.ID)
		if err != nil {
			return m, err
		}
		if m = l.Message; time.Since(start) > time.Second {
			Revive(home)
		}
	}
	return m, nil
}

// Status gives a message by its id, or by HOST/ID from another host's outbox.
func (o Outbox) Status(ctx context.Context, id string) (m Message, err error) {
	if far := splitHost(id); far.Host != "" {
		err = far.call(ctx, opStatus, farStatus{ID: far.To}, &m)
		return m, err
	}
	l, err := readLetter(o.Server.Home, id)
	return l.Message, err
}

// Messages lists the outbox, oldest first.
func (o Outbox) Messages() ([]Message, error) {
	all, err := letters.List(o.Server.Home.Shared(), "")
	slices.SortFunc(all, oldestFirst)
	messages := make([]Message, len(all))
	for i, l := range all {
		messages[i] = l.Message
	}
	return messages, err
}

// Release lets a held message go, with all others between its two agents, in their order.
func (o Outbox) Release(id string) (released []Message, err error) {
	home := o.Server.Home
	held, err := readLetter(home, id)
	if err != nil {
		return nil, err
	}
	err = home.Shared().Update(func(tx *state.Tx) error {
		if held, _ = letters.Get(tx, id); held.Status != Held {
			return fmt.Errorf("the message %s is %s, not held", id, held.Status)
		}
		all := letters.All(tx, "")
		slices.SortFunc(all, oldestFirst)
		for _, l := range all {
			if l.Status == Held && l.Pair == held.Pair {
				// At the back: a letter that is half delivered must stay first in its lane.
				l.Status, l.Reason, l.Seq = Queued, "", slots.Next(tx)
				l.put(tx)
				released = append(released, l.Message)
			}
		}
		exchanges.Delete(tx, held.Pair)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return released, wake(home)
}

func oldestFirst(a, b letter) int { return cmp.Compare(a.Seq, b.Seq) }
