package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/workflow"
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
	var out outcome
	for round, limit := 1, most; ; round++ {
		if round > limit {
			more, end := w.exhausted(ctx, a, most, found)
			if limit += more; more == 0 {
				end.found = out.found
				return end
			}
		}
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
		out = w.list(ctx, f, s.Steps)
		found = append(found, out.found)

		jump, done := out.jump, out.jump == "break"
		if out.jump = ""; jump == "" && out.failure == nil && s.Loop.Until != nil {
			if done, err = s.Loop.Until.Test(f.scope); err != nil {
				return failed(a.path, err)
			}
		}
		if done || out.failure != nil {
			return out
		}
	}
}

// exhausted decides about a loop that has used up its rounds: how many more it
// gets, or else how it ends.
func (w *walk) exhausted(ctx context.Context, a *attempt, most int, found []finding) (int, outcome) {
	loop := a.step.Loop
	if loop.Until == nil && !loop.Breaks {
		return 0, outcome{}
	}
	message := fmt.Sprintf("the loop %s did not finish in %s", a.path, rounds(len(found)))
	giveUp := &failure{Message: message, Step: a.path, Exhausted: true}
	switch choice, err := loop.Exhausted.Text(a.scope); {
	case err != nil:
		return 0, failed(a.path, err)
	case choice == "continue":
		return 0, outcome{}
	case choice == "fail":
		return 0, outcome{failure: giveUp}
	case choice != "" && choice != "ask":
		return 0, failed(a.path, fmt.Errorf("exhausted must be ask, fail or continue, not %q", choice))
	}
	question := Question{
		Kind: "exhausted", Path: a.path, Choices: []string{"more", "stop"},
		Text: fmt.Sprintf("The %s. Answer \"more\" for another %s, \"more N\" for N, or \"stop\".%s", strings.TrimPrefix(message, "the "), rounds(most), summary(found)),
		Hold: func() func() { return w.hold(ctx, a.frame, true) },
	}
	return hostEffect(ctx, w, numbered(a.path, a.number), "after"+strconv.Itoa(len(found)), func(ctx context.Context, address string) (int, error) {
		answer, err := w.Host.Ask(ctx, address, question)
		if err != nil {
			return 0, err
		}
		words := append(strings.Fields(answer.Choice+" "+answer.Note), "", "")
		if !strings.EqualFold(words[0], "more") {
			return 0, giveUp
		}
		n, _ := strconv.ParseInt(words[1], 10, 31) // any other note leaves the default
		return cmp.Or(max(int(n), 0), most), nil
	})
}

func rounds(n int) string {
	if n == 1 {
		return "1 round"
	}
	return strconv.Itoa(n) + " rounds"
}

// finding is what a round is summed up by: its last verdict, or else its last failure or reply.
type finding struct {
	text    string
	verdict bool
}

func (f finding) then(next finding) finding {
	if next.text == "" || f.verdict && !next.verdict {
		return f
	}
	return next
}

func findingOf(s *workflow.Step, result map[string]any) finding {
	text := func(field string) string {
		return cut(strings.Join(strings.Fields(cut(workflow.AsText(result[field]), 1000)), " "), 200)
	}
	switch {
	case text("verdict") != "":
		return finding{strings.TrimSuffix(text("verdict")+": "+text("reply"), ": "), true}
	case text("rejection") != "":
		return finding{"the commit was rejected: " + text("rejection"), true}
	case text("error") != "":
		return finding{text: cmp.Or(s.ID, s.Title) + " failed: " + text("error")}
	}
	return finding{text: text("reply")}
}

func summary(found []finding) string {
	const shown = 20
	var b strings.Builder
	for i := max(0, len(found)-shown); i < len(found); i++ {
		if found[i].text != "" {
			fmt.Fprintf(&b, "\nround %d: %s", i+1, found[i].text)
		}
	}
	return b.String()
}
