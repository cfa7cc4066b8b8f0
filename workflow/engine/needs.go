package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/workflow"
)

// Where an item stands.
const (
	waiting    = "waiting"
	running    = "running"
	succeeded  = "done"
	itemFailed = "failed"
	skipped    = "skipped"
	cutShort   = "stopped"
)

// arrange works out the items' titles, what each needs, and an order that meets those needs.
func (b *batch) arrange() (err error) {
	each := b.step.Each
	b.needs = make([][]int, len(b.items))
	wanted := make([]any, len(b.items))
	for i := 0; i < len(b.items) && (each.Title != nil || each.Needs != nil); i++ {
		scope := b.frameOf(i).scope
		if each.Title != nil {
			title, err := each.Title.Text(scope)
			if b.titles = append(b.titles, title); err != nil {
				return err
			}
		}
		if each.Needs != nil {
			if wanted[i], err = each.Needs.Eval(scope); err != nil {
				return err
			}
		}
	}
	for i, value := range wanted {
		list, isList := value.([]any)
		if !isList && workflow.AsText(value) != "" {
			list = []any{value}
		}
		for _, need := range list {
			other := b.find(need)
			if other < 0 {
				return fmt.Errorf("%q needs %q, which is neither the index nor the title of one item", b.title(i), workflow.AsText(need))
			} else if !slices.Contains(b.needs[i], other) {
				b.needs[i] = append(b.needs[i], other)
			}
		}
	}
	b.order, err = workflow.Order(b.needs, b.title)
	return err
}

// find gives the index of the one item that has a title or an index, or -1. A number is never a title.
func (b *batch) find(need any) int {
	name := workflow.AsText(need)
	if i := slices.Index(b.titles, name); need == any(name) && i >= 0 && !slices.Contains(b.titles[i+1:], name) {
		return i
	} else if i, err := strconv.Atoi(name); err == nil && i < len(b.items) {
		return i
	}
	return -1
}

func (b *batch) title(index int) string {
	if b.titles != nil {
		return cut(strings.Join(strings.Fields(b.titles[index]), " "), 100)
	}
	return cut(strings.Join(strings.Fields(workflow.AsText(b.items[index])), " "), 60)
}

// stateOf says where an item stands by itself, once it is no longer running.
func (b *batch) stateOf(index int) string {
	switch out := b.outcomes[index]; {
	case b.results[index] == nil:
		return waiting
	case out.stopped():
		return cutShort
	case out.failure != nil:
		return itemFailed
	}
	return succeeded
}

// states also tells which items are skipped.
func (b *batch) states() []any {
	states := make([]any, len(b.items))
	for _, i := range b.order {
		states[i] = b.stateOf(i)
		if states[i] == waiting && slices.ContainsFunc(b.needs[i], func(other int) bool { return states[other] == itemFailed || states[other] == skipped }) {
			states[i] = skipped
		}
	}
	return states
}

// skips reports whether an item cannot start, as one that it needs has not succeeded. All of those have ended.
func (w *walk) skips(b *batch, index int) bool {
	at := slices.IndexFunc(b.needs[index], func(other int) bool { return b.stateOf(other) != succeeded })
	if at >= 0 && !b.outcomes[b.needs[index][at]].stopped() {
		w.report(b, index, skipped, fmt.Sprintf("it needs %q, which has not succeeded", b.title(b.needs[index][at])))
	} else if at >= 0 {
		b.outcomes[index].failure = b.outcomes[b.needs[index][at]].failure
	}
	return at >= 0
}

// report logs where an item stands, if that is news. Only an each with a title has rows, but any says that it skips an item.
func (w *walk) report(b *batch, index int, state, outcome string) {
	path := b.indexed(index)
	if b.titles == nil && state != skipped {
		return
	}
	outcome = cut(strings.TrimSpace(outcome), longText/2)
	last := w.store.get(rowKey + path)
	// Every walk passes an item that was skipped. Only the each's reopening makes that wait again.
	again := state == waiting && (b.record.End != nil || last.Row != "" && last.Generation == b.record.Generation)
	if last.Row != state+outcome && !again {
		w.store.update(rowKey+path, func(r *record) { r.Row, r.Generation = state+outcome, b.record.Generation },
			Event{Kind: ItemChanged, Time: now(), Path: path, Parent: b.path, Title: b.title(index), State: state, Outcome: outcome})
	}
}
