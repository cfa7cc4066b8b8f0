package runner

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rkflow/rkflow/state"
)

// endedShown is how many of the runs that have ended an overview has.
const endedShown = 10

// Lookout gives an overview of a state folder's runs, again and again. A run that is done or cancelled can only be
// removed, so those are looked at again only when a run has come or gone.
type Lookout struct {
	Home state.Home

	mu      sync.Mutex
	listed  time.Time           // the folder's time at the last listing; zero if that must be made again
	final   map[string]finalRun // by id
	watched []string            // the ids of the rest, and of the final ones that are shown
}

type finalRun struct {
	row     Row
	written time.Time // tells it from a later run with its id
}

// Overview gives the status of every run that can go on, those that need a person
// first, and then the last few that have ended.
func (l *Lookout) Overview() ([]Status, error) {
	rows, err := l.rows()
	order := []state.Status{state.Waiting, state.Failed, state.Interrupted, state.Paused, state.Running}
	rank := func(r Row) int { return slices.Index(append(order, r.Status), r.Status) }
	slices.SortStableFunc(rows, func(a, b Row) int { return rank(a) - rank(b) })
	statuses, left := []Status{}, endedShown
	for _, row := range rows {
		s := Status{Row: row}
		if run, missing := l.Home.Run(row.Run); missing == nil && rank(row) < len(order) {
			s, _ = StatusOf(run) // rows has read it
		} else if left--; left < 0 {
			break
		}
		statuses = append(statuses, s)
	}
	slices.SortStableFunc(statuses, func(a, b Status) int { return min(len(b.Pending), 1) - min(len(a.Pending), 1) })
	return statuses, err
}

// rows gives the runs that an overview may show, newest first.
func (l *Lookout) rows() (rows []Row, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if changed := l.Home.RunsChanged(); l.listed.IsZero() || !changed.Equal(l.listed) {
		if err = l.list(); err == nil && settled(changed) {
			l.listed = changed
		} else {
			l.listed = time.Time{}
		}
	}
	for _, id := range l.watched {
		if row, exists := l.row(id); exists {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, newestFirst)
	return rows, err
}

// settled reports whether a further change would give a file another time. Some file systems count in seconds.
func settled(changed time.Time) bool { return time.Since(changed).Abs() > 2*time.Second }

// list finds out which runs are to be watched.
func (l *Lookout) list() error {
	ids, err := l.Home.RunFolders()
	earlier := l.final
	l.final, l.watched = map[string]finalRun{}, nil
	for _, id := range ids {
		if known, ok := earlier[id]; ok {
			l.final[id] = known
		}
		if row, _ := l.row(id); !row.Status.Final() { // or its store is yet to be made
			l.watched = append(l.watched, id)
		}
	}
	final := slices.SortedFunc(maps.Values(l.final), func(a, b finalRun) int { return newestFirst(a.row, b.row) })
	for _, f := range final[:min(len(final), endedShown)] {
		l.watched = append(l.watched, f.row.Run)
	}
	return err
}

// row reads a run, unless it is final and has not been written since.
func (l *Lookout) row(id string) (row Row, exists bool) {
	known, wasFinal := l.final[id]
	delete(l.final, id)
	run, missing := l.Home.Run(id)
	if missing != nil {
		return row, false
	}
	if written := run.Written(); !wasFinal || !written.Equal(known.written) || !settled(written) {
		known = finalRun{rowOf(run), written}
	}
	if known.row.Status.Final() {
		l.final[id] = known
	}
	return known.row, true
}
