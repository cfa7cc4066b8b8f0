package state

import (
	"cmp"
	"slices"
)

// Task is an item of an each that has a title.
type Task struct {
	Path    string `json:"path"`
	Title   string `json:"title"`
	State   string `json:"state"`             // waiting, running, done, failed, skipped or stopped
	Outcome string `json:"outcome,omitempty"` // what came of it, or why nothing has
	Order   uint64 `json:"order"`
}

// tasks is keyed by the item's path, without the marks of later attempts.
const tasks Table[Task] = "tasks"

// PutTask stores where a task stands.
func PutTask(tx *Tx, t Task) {
	earlier, known := tasks.Get(tx, unmarked(t.Path))
	if t.Order = earlier.Order; !known {
		t.Order = tasks.Next(tx)
	}
	tasks.Put(tx, unmarked(t.Path), t)
}

// Tasks lists a run's tasks, in the order of their lists.
func Tasks(tx *Tx) []Task {
	all := tasks.All(tx, "")
	slices.SortFunc(all, func(a, b Task) int { return cmp.Compare(a.Order, b.Order) })
	return all
}
