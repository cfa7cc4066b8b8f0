package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/state"
)

func outboxLanes(tx *state.Tx) (lanes []string) {
	for _, s := range slots.Scan(tx, "") {
		if !slices.Contains(lanes, s.Lane) {
			lanes = append(lanes, s.Lane)
		}
	}
	return lanes
}

// maxAttempts bounds the tries at a pane whose server fails.
const maxAttempts = 10

// advanceOutbox makes one attempt at the first letter of a lane.
func advanceOutbox(ctx context.Context, home state.Home, lane string) error {
	var l letter
	var text string
	err := home.Shared().View(func(tx *state.Tx) error {
		for _, s := range slots.Scan(tx, "") {
			if s.Lane == lane {
				l, _ = letters.Get(tx, s.ID)
				text, _ = bodies.Get(tx, s.ID)
				break
			}
		}
		return nil
	})
	if err != nil || l.ID == "" {
		return err
	}
	if err := pause(ctx, min(time.Until(l.NotBefore), time.Minute)); err != nil {
		return err
	}
	if l.Far.Host != "" {
		err = l.forward(ctx, text)
	} else {
		err = l.deliver(ctx, home, text)
	}
	if final, ok := errors.AsType[undelivered](err); ok {
		l.Status, l.Reason = Failed, string(final)
	} else if err != nil {
		l.NotBefore, l.Reason = time.Now().Add(min(time.Second<<min(l.Attempts, 6), time.Minute)), "to be tried again: "+err.Error()
		if l.Attempts++; l.Attempts >= maxAttempts && l.Status == Queued && !errors.Is(err, ssh.ErrLink) {
			l.Status, l.Reason = Failed, "nothing was sent: "+err.Error()
		}
	}
	return l.save(home)
}

func (l *letter) deliver(ctx context.Context, home state.Home, text string) error {
	err := delivery{
		ID: l.ID, To: l.Recipient, Steer: l.Steer, Text: l.Sender.header(l.Recipient.Socket) + " " + text,
		Waiting: func(why string) {
			if l.Status, l.Reason = Queued, why; why == "" {
				l.Status = Delivering
			}
			_ = l.save(home) // only for show: the journal says how far it has come
		},
	}.run(ctx, home)
	if err == nil {
		l.Status, l.Reason = Delivered, ""
	}
	return err
}
