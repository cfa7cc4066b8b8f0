package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// What one host's outbox asks of another's.
const (
	opFind   = "msg.find"
	opAccept = "msg.accept"
	opStatus = "msg.status"
	opLast   = "msg.last"
	opInfo   = "msg.info"
)

// farEnd is an agent on another host.
type farEnd struct {
	Host   string `json:"host"`
	Server string `json:"server,omitempty"`
	To     string `json:"to"`
}

type farPost struct {
	farEnd
	ID     string `json:"id"`
	Text   string `json:"text"`
	Steer  bool   `json:"steer"`
	Sender sender `json:"sender"`
}

// farStatus asks for a message. With Seen, the answer waits a while for it to change.
type farStatus struct {
	ID   string  `json:"id"`
	Seen *string `json:"seen,omitempty"`
}

type farLast struct {
	farEnd
	N int `json:"n"`
}

func (m Message) sight() string { return string(m.Status) + m.Reason }

func splitHost(address string) farEnd {
	if host, to, ok := strings.Cut(address, "/"); ok && ssh.CheckName(host) == nil {
		return farEnd{Host: host, To: to}
	}
	return farEnd{}
}

// route gives the other host of an address, if it has one. A name here may hold a slash too, and comes first.
func (o Outbox) route(address string) farEnd {
	far := splitHost(address)
	if far.Host == "" {
		return far
	} else if _, err := Find(o.Server, address); err == nil {
		return farEnd{}
	}
	far.Server = o.FarServer
	return far
}

func (f farEnd) call(ctx context.Context, operation string, request, result any) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return mux.Remote(f.Host).Call(ctx, operation, request, result)
}

// addressFar refuses an address that its host does not know. A host that cannot be reached now may be later.
func (l *letter) addressFar(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	if err := l.Far.call(ctx, opFind, l.Far, &l.Pane); !errors.Is(err, ssh.ErrLink) {
		return err
	}
	return nil
}

// forward hands a letter to its host's outbox, which takes an id only once, or asks what has become of it.
func (l *letter) forward(ctx context.Context, text string) (err error) {
	var there Message
	if l.Handed {
		err = l.Far.call(ctx, opStatus, farStatus{l.ID, new(l.sight())}, &there)
	} else if l.Attempts > 0 && time.Since(l.Created) > keepSettled-time.Hour { // that host may soon forget the id
		return undelivered("its fate is unknown: " + l.Far.Host + " could not be reached for a day")
	} else {
		from := l.Sender
		from.Host, _ = os.Hostname()
		err = l.Far.call(ctx, opAccept, farPost{l.Far, l.ID, text, l.Steer, from}, &there)
	}
	switch link := errors.Is(err, ssh.ErrLink); {
	case err == nil:
		l.Handed, l.Status, l.Reason, l.Pane = true, there.Status, there.Reason, there.Pane
	case l.Handed && (!link || time.Since(l.Created) > 7*keepSettled):
		return undelivered(fmt.Sprintf("its fate is unknown: %s has stored it, but: %v", l.Far.Host, err))
	case !link:
		return undelivered(err.Error())
	}
	return err
}

// OutboxHandlers gives the far ends of what an outbox asks of another host's.
func OutboxHandlers(home state.Home) map[string]ssh.Handler {
	ctx := context.Background()
	server := func(f farEnd) mux.Server {
		if f.Server == "" {
			return mux.At(home, tmux.Ambient().Socket)
		}
		return mux.At(home, tmux.Named(f.Server).Socket)
	}
	return map[string]ssh.Handler{
		opFind: ssh.Function(func(f farEnd) (string, error) {
			var l letter
			err := l.address(server(f), f.To)
			return l.Pane, err
		}),
		opAccept: ssh.Function(func(p farPost) (Message, error) {
			l, err := readLetter(home, p.ID)
			if errors.Is(err, errNoMessage) {
				l = letter{Message: Message{ID: p.ID, To: p.To, Steer: p.Steer}, Sender: p.Sender}
				err = l.address(server(p.farEnd), p.To)
				l.Pair = l.pair()
			}
			if err == nil {
				err = l.enqueue(home, p.Text)
			}
			return l.Message, err
		}),
		opStatus: ssh.Function(func(q farStatus) (Message, error) {
			Revive(home)
			l, err := readLetter(home, q.ID)
			if err != nil || q.Seen == nil {
				return l.Message, err
			}
			return awaitLetter(ctx, home, l.Message, 30*time.Second, func(m Message) bool { return m.sight() != *q.Seen })
		}),
		opLast: ssh.Function(func(q farLast) (Replies, error) { return lastReplies(server(q.farEnd), q.To, q.N) }),
		opInfo: ssh.Function(func(f farEnd) (Info, error) { return infoOf(server(f), f.To) }),
	}
}
