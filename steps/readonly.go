package steps

import (
	"context"
	"fmt"
	"strings"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

// readonly gives a function that runs an agent's turns, and shows a person any files that
// changed during those of a read-only one: its own settings may allow what the policy never sees.
func (w *World) readonly() func(context.Context, *engine.Call, agent.Spec, func() error) error {
	take := portable(w, "files", func(ctx context.Context, t agent.Turn, earlier fingerprint) (fingerprint, error) {
		return w.fingerprint(ctx, t.Agent.Dir, earlier)
	})
	return func(ctx context.Context, c *engine.Call, spec agent.Spec, turns func() error) error {
		if !spec.Readonly {
			return turns()
		}
		before, err := effect(ctx, w, c, Request{Kind: "files"}, func(ctx context.Context, at site) (fingerprint, error) {
			return take(ctx, agent.Turn{Agent: spec, Desk: at.desk}, nil)
		})
		if err != nil {
			return err
		}
		if err := turns(); err != nil {
			return err
		}
		changed, err := effect(ctx, w, c, Request{Kind: "files"}, func(ctx context.Context, at site) ([]string, error) {
			after, err := take(ctx, agent.Turn{Agent: spec, Desk: at.desk}, before)
			return before.changed(after), err
		})
		if err != nil || len(changed) == 0 {
			return err
		}
		return w.showChanged(ctx, c, spec, changed)
	}
}

func (w *World) showChanged(ctx context.Context, c *engine.Call, spec agent.Spec, changed []string) error {
	files := strings.Join(changed[:min(len(changed), 50)], "\n")
	answer, err := w.question(ctx, c, state.Question{
		Kind: state.Plain, Agent: spec.Name, Choices: []string{"continue", "stop"},
		Text: fmt.Sprintf("%s is read-only, but files changed during its turn (%d). Go on with them as they are now, or fail the step?\n%s", spec.Name, len(changed), files),
	})
	if err == nil && answer.Text == "stop" {
		err = fmt.Errorf("%s is read-only, but files changed during its turn:\n%s", spec.Name, files)
	}
	return err
}
