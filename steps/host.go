package steps

import (
	"context"
	"errors"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Host gives what the engine's own steps need of the world.
func (w *World) Host() engine.Host { return host{w} }

type host struct{ *World }

func (h host) desk(step, address string) *desk.Desk {
	return &desk.Desk{Run: h.Crew.Run, Bell: h.Crew.Bell, Step: step, Address: address}
}

// holder is a clock made of one function.
type holder func() func()

func (h holder) HoldForPerson() func() { return h() }
func (h holder) HoldForTime() func()   { return h() }

func (h host) Ask(ctx context.Context, address string, q engine.Question) (engine.Answer, error) {
	d := h.desk(q.Path, address)
	d.Clock, d.Resumed = holder(q.Hold), true
	answer, err := d.Wait(ctx, "", state.Question{Kind: state.QuestionKind(q.Kind), Text: q.Text, Choices: q.Choices})
	return engine.Answer{Choice: answer.Text, Note: answer.Note, By: answer.By}, blame(err)
}

func (h host) EndAgents(_ context.Context, names []string) error {
	return blame(errors.Join(h.Crew.End(names...), h.EndGuests(append([]string{}, names...))))
}

func (h host) Checkpoint(ctx context.Context) error {
	rung, stop := h.Crew.Bell.Subscribe(state.Control)
	defer stop()
	for {
		// A run that is being stopped starts no step either: ctx is about to end.
		if summary, err := h.Crew.Run.Summary(); err != nil || !summary.Pause && !summary.Cancel && (h.Stop == nil || !h.Stop(summary)) {
			return blame(err)
		}
		select {
		case <-rung:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-state.Recheck():
		}
	}
}
