// Package desk is where a step puts its question to a person, and says what it
// is waiting for.
package desk

import (
	"context"

	"github.com/rkflow/rkflow/state"
)

// Clock stops a step's timeout while the step is not the one that is slow.
type Clock interface {
	HoldForPerson() (release func())
	HoldForTime() (release func())
}

// Desk serves one effect, which has at most one question open. Its methods can
// be called on every pass of a waiting loop: they write only what has changed.
type Desk struct {
	Run     *state.Run
	Bell    *state.Bell
	Clock   Clock // may be nil
	Step    string
	Address string
	Resumed bool // an earlier runner may have left a question open

	shown   notice
	release func()
}

// notice is what the store shows of the effect: a question's address, or a reason.
type notice struct {
	question, why string
	held          bool
}

func (d *Desk) address(key string) string { return d.Address + "?" + key }

// Knows reports whether the question with this key is open or answered.
func (d *Desk) Knows(key string) (known bool, err error) {
	known, _, err = d.Lookup(key)
	return known, err
}

// Lookup is Knows that also gives the answer, if there is one.
func (d *Desk) Lookup(key string) (known bool, answer *state.Answer, err error) {
	err = d.Run.View(func(tx *state.Tx) error {
		known, answer = state.Lookup(tx, d.address(key))
		return nil
	})
	return known || answer != nil, answer, err
}

// Ask makes q the open question, and returns its answer once it has one.
func (d *Desk) Ask(key string, q state.Question) (answer *state.Answer, err error) {
	q.Address, q.Step = d.address(key), d.Step
	err = d.Run.View(func(tx *state.Tx) error {
		_, answer = state.Lookup(tx, q.Address)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if answer != nil {
		return answer, d.Clear()
	}
	return nil, d.show(notice{question: q.Address, held: true}, func(tx *state.Tx) { state.Pose(tx, q) })
}

// Wait is Ask that blocks.
func (d *Desk) Wait(ctx context.Context, key string, q state.Question) (state.Answer, error) {
	rung, stop := d.Bell.Subscribe(state.Answered)
	defer stop()
	for {
		if known, err := d.Knows(key); err != nil {
			return state.Answer{}, err
		} else if !known && ctx.Err() != nil {
			return state.Answer{}, context.Cause(ctx)
		}
		answer, err := d.Ask(key, q)
		switch {
		case err != nil:
			return state.Answer{}, err
		case answer != nil:
			return *answer, nil
		case ctx.Err() != nil:
			if err := d.Clear(); err != nil {
				return state.Answer{}, err
			}
			// An answer that was accepted before the withdrawal stands.
			continue
		}
		select {
		case <-rung:
		case <-ctx.Done():
		case <-state.Recheck():
		}
	}
}

// Forget drops the answer to a question, so that it can be asked again.
func (d *Desk) Forget(key string) error {
	return d.Run.Update(func(tx *state.Tx) error {
		state.Forget(tx, d.address(key))
		return nil
	})
}

// Explain says what the step waits for, in place of any question.
func (d *Desk) Explain(why string) error { return d.show(notice{why: why}, nil) }

// Hold is Explain for a wait that does not count towards the step's timeout.
func (d *Desk) Hold(why string) error { return d.show(notice{why: why, held: true}, nil) }

// Clear withdraws the question and the explanation.
func (d *Desk) Clear() error { return d.show(notice{}, nil) }

func (d *Desk) show(n notice, pose func(*state.Tx)) error {
	if n == d.shown && !d.Resumed {
		return nil
	}
	if d.release != nil {
		d.release()
		d.release = nil
	}
	err := d.Run.Update(func(tx *state.Tx) error {
		state.Withdraw(tx, d.address(""), n.question)
		state.Explain(tx, d.Step, n.why)
		if pose != nil {
			pose(tx)
		}
		return nil
	})
	if err != nil {
		return err
	}
	d.shown, d.Resumed = n, false
	d.Bell.Wake(state.Logged)
	switch {
	case d.Clock == nil || !n.held:
	case n.question != "":
		d.release = d.Clock.HoldForPerson()
	default:
		d.release = d.Clock.HoldForTime()
	}
	return nil
}
