package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/rkflow/rkflow/workflow/engine"
)

// author makes up flows whose effects do not depend on a race.
type author struct {
	*rapid.T
	files map[string]string
	ids   int
}

type position struct {
	depth               int
	beside, loop, timed bool
}

func (a *author) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(a.T, "") }

func (a *author) flow(name string, at position) {
	at.loop = false
	steps, last := a.steps(at), a.steps(position{depth: 3, beside: true, timed: true})
	a.files[name] = fmt.Sprintf("agents: {a: {use: x}, p: {use: x, per_item: true}}\nvars: {n: 0}\nsteps: %s\nfinally: %s\noutputs: {steps: '${{ steps }}', n: '${{ vars.n }}'}", steps, last)
}

func (a *author) steps(at position) string {
	steps := make([]string, rapid.IntRange(1, 3).Draw(a.T, ""))
	for i := range steps {
		a.ids++
		id := a.ids
		steps[i] = fmt.Sprintf("{id: s%d, %s%s}", id, a.step(at), a.pick("", "", ", check: false", ", check: false", ", retry: 1", ", retry: {count: 1, delay: 1m}", ", if: vars.n % 2 == 0"))
	}
	return "[" + strings.Join(steps, ", ") + "]"
}

func (a *author) step(at position) string {
	kinds := []string{"act", "act", "act"}
	if at.depth++; at.depth < 4 {
		kinds = append(kinds, "do", "loop", "branch", "parallel", "each", "call")
	}
	for kind, allowed := range []bool{!at.beside, at.loop, !at.timed} {
		if allowed {
			kinds = append(kinds, []string{"set", "jump", "timeout"}[kind])
		}
	}
	switch a.pick(kinds...) {
	case "set":
		return "set: {n: '${{ vars.n + 1 }}'}"
	case "jump":
		return a.pick("break: ", "continue: ")
	case "timeout":
		return "timeout: 1h, " + a.pick("act: hang", "do: [act: x, act: hang, act: x]", "parallel: [act: hang, act: hang]",
			"fail_fast: true, parallel: [{act: hang, timeout: 1m}, act: hang]")
	case "do":
		return "do: " + a.steps(at)
	case "loop":
		at.loop = true
		return "max: 2, exhausted: " + a.pick("fail", "continue") + a.pick("", ", until: vars.n > 1") + ", loop: " + a.steps(at)
	case "branch":
		return "branch: [{when: vars.n == 1, then: " + a.steps(at) + "}, {else: " + a.steps(at) + "}]"
	case "parallel":
		at.beside, at.loop = true, false
		return "parallel: " + a.steps(at)
	case "each":
		if at.loop = false; a.pick("one", "two") == "one" {
			return "each: [1, 2], steps: " + a.steps(at)
		}
		at.beside = true
		if a.pick("caught", "kept") == "kept" {
			return "each: [1, 2, 3], concurrency: 2, keep_going: true, needs: '${{ index == 0 ? [2] : [] }}', title: x, steps: " + a.steps(at)
		}
		return "each: [1, 2, 3], concurrency: 2, steps: [{check: false, do: " + a.steps(at) + "}]"
	case "call":
		name := fmt.Sprintf("%d.yaml", a.ids)
		a.flow(name, position{depth: at.depth})
		return "call: " + name + a.pick("", ", worktree: true", ", agents: {a: p}")
	}
	return "act: " + a.pick("'n${{ vars.n }}'", "x, agent: a", "x, agent: p", "once", "bad", "flaky")
}

// TestCrashesChangeNothing runs a flow, and again after Reopen, with and without crashes.
func TestCrashesChangeNothing(t *testing.T) {
	flows := rapid.Custom(func(t *rapid.T) map[string]string {
		a := author{T: t, files: map[string]string{}}
		a.flow("flow.yaml", position{})
		return a.files
	})
	crashes := rapid.SliceOfN(rapid.IntRange(-6, 6), 5, 40)
	for seed := range 150 {
		files := flows.Example(seed)
		synctest.Test(t, func(t *testing.T) {
			if diff := cmp.Diff(history(t, files, nil), history(t, files, crashes.Example(seed))); diff != "" {
				t.Fatalf("seed %d: %v\n%s", seed, files, diff)
			}
		})
	}
}

func history(t *testing.T, files map[string]string, crashes []int) []string {
	t.Helper()
	w := newWorld()
	cfg, err := w.config(files, "flow.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for range 2 {
		var out engine.Outcome
		for i, err := 0, errCrash; err != nil; i++ {
			if w.crashAt = 0; i < len(crashes) {
				w.crashAt = crashes[i]
			}
			if out, err = w.run(cfg, false); err != nil && !errors.Is(err, errCrash) {
				t.Fatal(err, files)
			}
		}
		w.crashAt, w.broken = 0, false
		if err := errors.Join(engine.Compatible(cfg.Flow, cfg), engine.Reopen(w)); err != nil {
			t.Fatal(err, files)
		}
		lines = append(lines, fmt.Sprint(out.Status, string(out.Outputs), out.Step, out.Error))
	}
	for _, e := range w.Events() {
		lines = append(lines, fmt.Sprint(e.Kind, " ", e.Path, e.Attempt, e.Error))
	}
	slices.Sort(lines[2:])
	return append(lines, w.sortedActs()...)
}

// TestCancelSurvivesACrash stops the runner at each write of a cancel.
func TestCancelSurvivesACrash(t *testing.T) {
	files := map[string]string{"f": "steps: [{act: cancel, retry: 3}, act: never]\nfinally: [act: '${{ run.status }}', act: last]"}
	for crash := -8; crash <= 8; crash++ {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld()
			cfg, err := w.config(files, "f")
			if err != nil {
				t.Fatal(err)
			}
			w.crashAt = crash
			_, _ = w.run(cfg, false) // it may crash
			w.crashAt = 0
			out, err := w.run(cfg, false)
			want := []string{"act-1@1.1 cancel", "undo act-1@1.1", "finally.act-1@1.1 cancelled", "finally.act-2@1.1 last"}
			if err != nil || out.Status != engine.Cancelled || !cmp.Equal(w.acts, want) {
				t.Errorf("crash at %d: %+v, %v, %q", crash, out, err, w.acts)
			}
		})
	}
}
