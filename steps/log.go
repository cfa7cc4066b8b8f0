package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type logOptions struct {
	Text    string `flow:"log,required" doc:"The text"`
	Summary bool   `flow:"summary" doc:"Also show it in the run's summary, its status and the head of its report. Blank lines are left out"`
}

func (w *World) log() engine.Step {
	return engine.Define("log", "Writes a line to the run's log and progress.",
		func(ctx context.Context, c *engine.Call, o logOptions) (nothing, error) {
			if o.Summary { // its lines are often expressions that may be empty
				o.Text = strings.Join(slices.DeleteFunc(strings.Split(o.Text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
			}
			return w.say(ctx, c, state.Said, o.Text, o.Summary)
		})
}

// said holds the addresses of the effects that have written their entry.
const said state.Table[bool] = "said"

func (w *World) say(ctx context.Context, c *engine.Call, kind state.EntryKind, text string, summary bool) (nothing, error) {
	return effect(ctx, w, c, Request{Kind: string(kind), Text: text}, func(_ context.Context, at site) (nothing, error) {
		return nothing{}, w.Crew.Run.Update(func(tx *state.Tx) error {
			if _, done := said.Get(tx, at.Address); !done {
				said.Put(tx, at.Address, true)
				if summary {
					state.PutNote(tx, c.Path(), text)
				}
				if !summary || text != "" {
					state.Log(tx, state.Entry{Kind: kind, Step: c.Path(), Text: text})
				}
			}
			return nil
		})
	})
}
