package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/rkflow/rkflow/workflow"
)

func (w *walk) each(ctx context.Context, a *attempt) outcome {
	items, concurrency, err := a.items()
	keepGoing, badFlag := a.step.Each.KeepGoing.Bool(a.scope, "keep_going", false)
	if err := cmp.Or(err, badFlag); err != nil {
		return failed(a.path, err)
	}
	results, outcomes := make([]any, len(items)), make([]outcome, len(items))
	if a.step.Each.Serial {
		for i, item := range items {
			if !w.store.get(itemKey+a.indexed(i)).exists() && !w.admit(ctx, a.frame) {
				outcomes[i] = stopped(ctx)
				break
			}
			results[i], outcomes[i] = w.item(ctx, a, a.task, i, item, keepGoing)
			if outcomes[i].failure != nil && !keepGoing || outcomes[i].jump == "break" {
				break
			}
		}
	} else {
		w.overlap(ctx, a, items, concurrency, keepGoing, results, outcomes)
	}
	for i := range results {
		if results[i] == nil {
			unrun := map[string]any{}
			for s := range named(a.step.Steps) {
				unrun[s.ID] = s.Unrun()
			}
			results[i] = unrun
		}
	}
	a.result["results"] = results
	return combine(outcomes)
}

func (a *attempt) items() (items []any, concurrency int, err error) {
	each := a.step.Each
	if concurrency, err = each.Concurrency.Int(a.scope, "concurrency", 1); err != nil {
		return nil, 0, err
	}
	value, err := each.Items.Eval(a.scope)
	items, isList := value.([]any)
	switch {
	case err != nil:
	case concurrency < 1:
		err = fmt.Errorf("concurrency must be at least 1, not %d", concurrency)
	case !isList:
		err = fmt.Errorf("each needs a list, but %s is %q", each.Items, cut(cmp.Or(workflow.AsText(value), "empty"), 40))
	case len(items) > workflow.MaxItems:
		err = fmt.Errorf("each has %d items, more than the limit of %d", len(items), workflow.MaxItems)
	}
	return items, concurrency, err
}

// overlap runs items side by side, as their slots allow. After a failure the
// items under way finish, and without keepGoing no other starts.
func (w *walk) overlap(ctx context.Context, a *attempt, items []any, concurrency int, keepGoing bool, results []any, outcomes []outcome) {
	starting, halt, done := w.halter(ctx, a)
	defer done()
	keys := make([]string, len(items))
	for i := range keys {
		keys[i] = itemKey + a.indexed(i)
	}
	slots := &pool{free: concurrency, clock: a.clock}
	tasks := w.sched.fork(a.task, len(items))
	var group sync.WaitGroup
	for i, queued := range w.sched.seat(starting, slots, tasks, keys) {
		group.Go(func() {
			defer w.sched.finish(tasks[i])
			f := a.frame
			f.task = tasks[i]
			if queued != nil && (!w.sched.await(starting, queued, &slots.queue) || !w.admit(starting, f)) {
				outcomes[i] = stopped(starting)
				return
			}
			results[i], outcomes[i] = w.item(ctx, a, tasks[i], i, items[i], keepGoing)
			if !keepGoing {
				halt(outcomes[i])
			}
		})
	}
	group.Wait()
}

// item runs the steps of one item, and returns their results.
func (w *walk) item(ctx context.Context, a *attempt, t *task, index int, item any, keepGoing bool) (any, outcome) {
	s, path := a.step, a.indexed(index)
	key := itemKey + path
	if !w.store.get(key).exists() {
		title := cut(strings.Join(strings.Fields(workflow.AsText(item)), " "), 60)
		w.store.update(key, func(r *record) { r.Started, r.Slot = now(), true },
			Event{Kind: ItemStarted, Time: now(), Path: path, Parent: a.path, Verb: s.Verb, Title: title, Pos: s.Pos, Site: s.Site})
	}
	w.trace.item(key, path, item)

	f := a.inside(path).fork()
	f.task, f.item = t, path
	f.scope["index"], f.scope["item"], f.scope[cmp.Or(s.Each.As, "item")] = index, item, item
	f.reset(s.Steps)
	out := w.settle(ctx, key, func(ctx context.Context) outcome { return w.list(ctx, f, s.Steps) })
	if !f.keeps(out) {
		out = out.andThen(w.endAgents(f, path, true))
	}
	// An item whose failure halts the rest keeps its slot in the journal, so that a resume tries it again before any new one.
	if (out.failure == nil || keepGoing) && w.store.get(key).Slot {
		w.store.update(key, func(r *record) { r.Slot = false })
	}
	results := map[string]any{}
	for inner := range named(s.Steps) {
		results[inner.ID] = f.group("steps")[inner.ID]
	}
	return results, out
}

// andThen adds the outcome of a clean-up, which counts only if nothing failed before it.
func (o outcome) andThen(cleanup outcome) outcome {
	if o.failure == nil {
		o.failure, o.causes = cleanup.failure, cleanup.causes
	}
	return o
}
