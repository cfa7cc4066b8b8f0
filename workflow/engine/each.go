package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/rkflow/rkflow/workflow"
)

// batch is the items of an each.
type batch struct {
	*attempt
	items       []any
	titles      []string // nil without a title
	needs       [][]int
	order       []int // each item after those that it needs
	concurrency int

	results  []any // nil for an item that has not started
	outcomes []outcome
}

func (w *walk) each(ctx context.Context, a *attempt) outcome {
	b, err := a.batch()
	if err != nil {
		a.keepsGoing = false
		return failed(a.path, err)
	}
	for i := range b.items {
		if !w.store.get(itemKey + a.indexed(i)).exists() {
			w.report(b, i, waiting, "")
		}
	}
	if a.step.Each.Serial {
		w.inTurn(ctx, b)
	} else {
		w.overlap(ctx, b)
	}
	a.result["states"] = b.states()
	for i := range b.results {
		if b.results[i] == nil {
			unrun := map[string]any{}
			for s := range named(a.step.Steps) {
				unrun[s.ID] = s.Unrun()
			}
			b.results[i] = unrun
		}
	}
	a.result["results"] = b.results
	return combine(b.outcomes)
}

func (a *attempt) batch() (b *batch, err error) {
	each := a.step.Each
	b = &batch{attempt: a}
	if b.concurrency, err = each.Concurrency.Int(a.scope, "concurrency", 1); err != nil {
		return nil, err
	}
	if a.keepsGoing, err = each.KeepGoing.Bool(a.scope, "keep_going", false); err != nil {
		return nil, err
	}
	value, err := each.Items.Eval(a.scope)
	items, isList := value.([]any)
	switch {
	case err != nil:
	case b.concurrency < 1:
		err = fmt.Errorf("concurrency must be at least 1, not %d", b.concurrency)
	case !isList:
		err = fmt.Errorf("each needs a list, but %s is %q", each.Items, cut(cmp.Or(workflow.AsText(value), "empty"), 40))
	case len(items) > workflow.MaxItems:
		err = fmt.Errorf("each has %d items, more than the limit of %d", len(items), workflow.MaxItems)
	default:
		b.items, b.results, b.outcomes = items, make([]any, len(items)), make([]outcome, len(items))
		err = b.arrange()
	}
	return b, err
}

// frameOf gives the frame of an item's steps.
func (b *batch) frameOf(index int) frame {
	f := b.inside(b.indexed(index)).fork()
	f.scope["index"], f.scope["item"], f.scope[cmp.Or(b.step.Each.As, "item")] = index, b.items[index], b.items[index]
	f.reset(b.step.Steps)
	return f
}

// inTurn runs the items one after the other.
func (w *walk) inTurn(ctx context.Context, b *batch) {
	for _, i := range b.order {
		if w.skips(b, i) {
			continue
		}
		if !w.store.get(itemKey+b.indexed(i)).exists() && !w.admit(ctx, b.frame) {
			b.outcomes[i] = stopped(ctx)
			break
		}
		if w.item(ctx, b, b.task, i); b.outcomes[i].failure != nil && !b.keepsGoing || b.outcomes[i].jump == "break" {
			break
		}
	}
}

// overlap runs items side by side, as their slots and their needs allow. After a failure
// the items under way finish, and unless the each keeps going no other starts.
func (w *walk) overlap(ctx context.Context, b *batch) {
	starting, halt, done := w.halter(ctx, b.attempt)
	defer done()
	keys := make([]string, len(b.items))
	for i := range keys {
		keys[i] = itemKey + b.indexed(i)
	}
	slots := &pool{free: b.concurrency, clock: b.clock}
	tasks := w.sched.fork(b.task, len(b.items))
	var group sync.WaitGroup
	for i, queued := range w.sched.seat(starting, slots, tasks, keys, b.needs) {
		group.Go(func() {
			defer w.sched.finish(tasks[i])
			f := b.frame
			f.task = tasks[i]
			granted := queued == nil || w.sched.await(starting, queued, &slots.queue)
			if queued != nil && granted && w.skips(b, i) {
				return
			} else if queued != nil && (!granted || !w.admit(starting, f)) {
				b.outcomes[i] = stopped(starting)
				return
			}
			if w.item(ctx, b, tasks[i], i); !b.keepsGoing {
				halt(b.outcomes[i])
			}
		})
	}
	group.Wait()
}

// item runs the steps of one item.
func (w *walk) item(ctx context.Context, b *batch, t *task, index int) {
	s, path := b.step, b.indexed(index)
	key := itemKey + path
	if !w.store.get(key).exists() {
		w.store.update(key, func(r *record) { r.Started, r.Slot = now(), true },
			Event{Kind: ItemStarted, Time: now(), Path: path, Parent: b.path, Verb: s.Verb, Title: b.title(index), Pos: s.Pos, Site: s.Site})
	}
	w.trace.item(key, path, b.items[index])
	if w.store.get(key).End == nil {
		w.report(b, index, running, "")
	}

	f := b.frameOf(index)
	f.task, f.item = t, path
	out := w.settle(ctx, key, func(ctx context.Context) outcome { return w.list(ctx, f, s.Steps) })
	if !f.keeps(out) {
		out = out.andThen(w.endAgents(f, path, true))
	}
	// An item whose failure halts the rest keeps its slot in the journal, so that a resume tries it again before any new one.
	if (out.failure == nil || b.keepsGoing) && w.store.get(key).Slot {
		w.store.update(key, func(r *record) { r.Slot = false })
	}
	results := map[string]any{}
	for inner := range named(s.Steps) {
		results[inner.ID] = f.group("steps")[inner.ID]
	}
	b.results[index], b.outcomes[index] = results, out
	said, err := s.Each.Outcome.Text(f.scope)
	if out.failure != nil {
		said = out.failure.Message
	} else if err != nil {
		said = err.Error()
	}
	w.report(b, index, b.stateOf(index), said)
}

// andThen adds the outcome of a clean-up, which counts only if nothing failed before it.
func (o outcome) andThen(cleanup outcome) outcome {
	if o.failure == nil {
		o.failure, o.causes = cleanup.failure, cleanup.causes
	}
	return o
}
