package agent

import (
	"errors"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
)

// keyGap is the pause between two keys, without which a program takes them for a paste.
const keyGap = 60 * time.Millisecond

// stop ends a leg whose time is over.
func (l *leg) stop() error {
	if err := l.interrupt(); err != nil {
		return err
	}
	return l.finish(Outcome{Ending: Stopped, Text: "was stopped"})
}

// interrupt undoes what is under way: it takes an unsent prompt back, and ends a turn.
func (l *leg) interrupt() error {
	if l.Parcel == nil {
		return nil
	}
	phase := l.Parcel.Phase(l.view)
	if phase == mux.Staged {
		return nil
	}
	// The keys mean something else to an idle program.
	mute := l.agent.Hooked && !l.agent.Prompts && !mux.Known(l.agent.program()) // it says idle all through a turn
	if phase == mux.Entered && (l.doing() != program.Idle || mute) {
		for _, key := range l.agent.program().Traits().Interrupt {
			if err := l.press(key); err != nil {
				return err
			}
		}
		for deadline := time.Now().Add(2 * time.Second); l.doing() == program.Active && time.Now().Before(deadline); {
			if err := errors.Join(l.press(""), l.listen()); err != nil || l.view.Dead || l.view.ID == "" {
				return err
			}
			l.recall(true)
		}
	}
	if !l.courier.Unsent(l.view) {
		return nil
	}
	l.returned = true
	return l.clearBox()
}

// clearBox removes the prompt from the input box, where it would pass for a person's draft.
func (l *leg) clearBox() error {
	for range 10 {
		if err := l.press(strings.Repeat("\x15", 2)); err != nil || !mux.Drafted(l.view) {
			return err
		}
	}
	// Ctrl-U takes a line at a time. Ctrl-C takes all, and is safe while the box holds something.
	return l.press("\x03")
}

// press sends a key, or none, and looks again once it has had time to act.
func (l *leg) press(key string) (err error) {
	if key != "" && !l.view.Dead && l.view.ID != "" {
		if _, err := l.server.Press(l.view, key); err != nil {
			return err
		}
	}
	time.Sleep(keyGap)
	if l.view, err = l.agent.view(l.server); errors.Is(err, mux.ErrGone) {
		return nil
	}
	return err
}
