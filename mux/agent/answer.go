package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/state"
)

// Response is an answer to what an agent asks: one of its fields.
type Response struct {
	Choose string // policy, allow, always, deny, or an option's text
	Text   string
	Keys   []string
}

// answering holds, by an answer's address, the number of the dialog that it is for.
const answering state.Table[int] = "answering"

// Answer answers an agent's dialog or plain question. It looks again first, and
// fails if that is gone or is not the one that the flow has seen.
func (c *Crew) Answer(ctx context.Context, t Turn, r Response) error {
	defer c.keepAwake(t.Agent)()
	if r.Keys != nil {
		return c.keys(ctx, t, r.Keys, func(w watcher, sight turn.Sight) (bool, error) { return sight.Settled, w.stillAsks(sight) })
	}
	count, begun, err := answering.Read(c.Run.File, t.Desk.Address)
	if err != nil {
		return err
	}
	w, err := c.watcher(t)
	if err == nil && !begun {
		count, err = w.beginAnswer(r)
	}
	if err != nil {
		return err
	} else if count == 0 {
		t.Prompt, t.Force = r.Text, true
		return c.send(ctx, t, turn.Prompt{Goal: turn.Submit, Follows: true})
	}
	reply := turn.Reply{Exchange: w.machine, Response: turn.Response{Dialog: count, Choose: r.Choose, Text: r.Text}}
	return w.drive(ctx, func() (time.Duration, bool, error) {
		if w.over {
			return 0, true, context.Cause(ctx)
		}
		return pane.Pass(&reply, w)
	})
}

// beginAnswer checks that a response fits what the agent asks, and stores the number of its dialog, or 0 for a plain question.
func (w watcher) beginAnswer(r Response) (count int, err error) {
	sight, err := w.see()
	if err != nil {
		return 0, err
	}
	if err := errors.Join(w.stillAsks(sight), r.fits(w.pane.Reading.Dialog)); err != nil {
		return 0, err
	}
	if w.pane.Reading.Dialog != nil {
		if _, _, err := pane.Pass(&turn.Reply{Exchange: w.machine, Response: turn.Response{Dialog: -1}}, w); err != nil {
			return 0, err
		}
		// That was a look of its own, so the dialog that it has numbered may be another.
		now, err := w.see()
		if count = w.agent.Dialog.Count; err != nil || now.Question != sight.Question || count == 0 {
			return 0, cmp.Or(err, fmt.Errorf("what %s asks has changed since the flow looked; nothing was pressed", w.Agent.Name))
		}
	}
	return count, errors.Join(w.noteAnswered(sight), answering.Write(w.Run.File, w.Desk.Address, count))
}

// stillAsks fails unless the agent still asks what the flow last saw it ask.
func (w watcher) stillAsks(sight turn.Sight) error {
	switch {
	case sight.Question == "":
		return fmt.Errorf("%s is not asking anything now; nothing was pressed", w.Agent.Name)
	case w.agent.Saw != "" && w.agent.Saw != sight.Question:
		return fmt.Errorf("what %s asks has changed since the flow looked; nothing was pressed", w.Agent.Name)
	}
	return nil
}

func (w watcher) noteAnswered(sight turn.Sight) (err error) {
	w.agent, err = records.Change(w.Run.File, w.Agent.Name, func(r *Record) { r.Answered, r.Saw = sight.Moment, "" })
	return err
}

// fits refuses a response that the dialog, or its absence, cannot take.
func (r Response) fits(d *screen.Dialog) error {
	switch {
	case d == nil && r.Choose != "":
		return errors.New("choose needs a dialog, and there is none; answer a plain question with text or keys")
	case d == nil || r.Choose == "policy":
		return nil
	case r.Choose == "":
		if _, ok := program.FreeText(*d); !ok {
			return errors.New("the dialog takes no text, and the Enter would pick an option; use choose or keys")
		}
	case (turn.Response{Choose: r.Choose}).Option(*d) < 0:
		return fmt.Errorf("the dialog has no one option for %q; it has: %s", r.Choose, strings.Join(d.Options, " | "))
	}
	return nil
}
