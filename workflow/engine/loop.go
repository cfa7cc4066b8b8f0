package engine

import (
	"context"
	"fmt"
	"maps"
	"strings"
)

func (w *walk) loop(ctx context.Context, a *attempt) outcome {
	s := a.step
	most, err := s.Loop.Max.Int(a.scope, "max", 0)
	if err == nil && most < 1 {
		err = fmt.Errorf("max must be at least 1, not %d", most)
	}
	if err != nil {
		return failed(a.path, err)
	}
	var found []finding
	for round, limit := 1, most; ; round++ {
		path := a.indexed(round)
		if end := w.mark(ctx, a.frame, roundKey+path, path, func() Event {
			return Event{Kind: RoundStarted, Time: now(), Path: path, Parent: a.path, Verb: s.Verb, Title: fmt.Sprintf("round %d of %d", round, limit), Pos: s.Pos, Site: s.Site}
		}); end.failure != nil {
			return end
		}
		if a.result["count"] = round; s.ID != "" {
			a.group("steps")[s.ID] = maps.Clone(a.result)
		}
		f := a.inside(path).with("loop", map[string]any{"round": round})
		f.reset(s.Steps)
		out := w.list(ctx, f, s.Steps)
		found = append(found, out.found)
		a.heard(ruling{})

		jump, done := out.jump, out.jump == "break"
		if out.jump = ""; jump == "" && out.failure == nil && s.Loop.Until != nil {
			if done, err = s.Loop.Until.Test(f.scope); err != nil {
				return failed(a.path, err)
			}
		}
		if done || out.failure != nil {
			return out
		}
		stuck, err := s.Loop.Stuck.Text(f.scope)
		if err != nil {
			return failed(a.path, err)
		}
		if stuck = strings.TrimSpace(stuck); stuck != "" || round >= limit {
			r, end := w.exhausted(ctx, a, f.scope, most, stuck, found)
			if limit = round + r.More; end.failure == nil {
				a.heard(r)
			}
			if r.More == 0 {
				end.found = out.found
				return end
			}
		}
	}
}
