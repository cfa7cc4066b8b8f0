package engine

import "strings"

// Reopen voids a failed run's failure and the finally that followed it, so that
// the next [Run] tries the failed steps again, each as a new attempt. On a run
// that has not failed it does nothing.
func Reopen(j Journal) error {
	s := newStore(j)
	reopen(s)
	return s.close(ErrAbandoned)
}

// reopen writes in one batch: half a Reopen would be a state that no walk has been in.
func reopen(s *store) {
	end := s.get(runKey).End
	if end == nil || end.Failure == nil || end.Failure.Stopped {
		return
	}
	dry := s.dry
	s.dry = true
	defer func() { s.dry = dry }()
	for keys := end.Causes; len(keys) > 0; keys = keys[1:] {
		key, again := strings.CutPrefix(keys[0], againKey)
		s.update(key, func(r *record) {
			switch {
			case r.End == nil:
			case again:
				r.End.Whole, r.End.Void, r.End.Rewound = true, true, true
			case r.End.Whole:
				r.End.Void = true
			default:
				keys = append(keys, r.End.Causes...)
				*r = record{Started: r.Started, Slot: r.Slot, Generation: r.Generation + 1}
			}
		})
	}
	s.update(runKey, func(r *record) { *r = record{} }, Event{Kind: RunReopened, Time: now(), Path: end.Failure.Step})
}
