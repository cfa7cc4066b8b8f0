package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

const (
	flushDelay = 25 * time.Millisecond
	longText   = 1024 // bytes from which a string is stored once, by its hash
)

// store batches writes to a Journal. A batch is all that was written since the
// last one, so the journal always holds a state that the walk has been in.
// Whoever is about to touch the world flushes first; a timer sees to the rest.
type store struct {
	journal Journal
	dry     bool        // never write to the journal
	onError func(error) // called once, with the lock held

	mu      sync.Mutex
	pending map[string]int // the index in records
	records []Record
	events  []Event
	timer   *time.Timer
	err     error // once set, nothing more is written
}

func newStore(j Journal) *store {
	return &store{journal: j, pending: map[string]int{}, onError: func(error) {}}
}

func (s *store) get(key string) record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.read(key)
}

// update changes a record, and logs the events with it.
func (s *store) update(key string, change func(*record), events ...Event) record {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.read(key)
	change(&r)
	value, err := workflow.EncodeJSON(r)
	if err != nil {
		s.fail(fmt.Errorf("cannot encode the journal's entry %q: %w", key, err))
	}
	if s.err != nil {
		return r
	}
	s.write(key, replaceLong(value, func(literal []byte) []byte {
		hash := hashOf(literal)
		if _, ok := s.raw(textKey + hash); !ok {
			s.write(textKey+hash, literal)
		}
		return []byte("\x00" + hash + "\x00") // JSON has no NUL of its own
	}))
	s.events = append(s.events, events...)
	if s.timer == nil && !s.dry {
		s.timer = time.AfterFunc(flushDelay, func() { _ = s.flush() }) // onError reports it
	}
	return r
}

// begin creates a record.
func (s *store) begin(key string, events ...Event) record {
	return s.update(key, func(r *record) { r.Started = now() }, events...)
}

func (s *store) raw(key string) ([]byte, bool) {
	if i, ok := s.pending[key]; ok {
		return s.records[i].Value, true
	}
	return s.journal.Get(key)
}

func (s *store) write(key string, value []byte) {
	if i, ok := s.pending[key]; ok {
		s.records[i].Value = value
		return
	}
	s.pending[key] = len(s.records)
	s.records = append(s.records, Record{key, value})
}

func (s *store) read(key string) (r record) {
	value, ok := s.raw(key)
	if !ok {
		return r
	}
	parts := bytes.Split(value, []byte{0})
	for i := 1; i < len(parts); i += 2 {
		parts[i], _ = s.raw(textKey + string(parts[i])) // a missing one breaks the JSON
	}
	if err := json.Unmarshal(bytes.Join(parts, nil), &r); err != nil {
		s.fail(fmt.Errorf("the journal's entry %q is damaged: %w", key, err))
	}
	return r
}

func (s *store) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put()
	return s.err
}

func (s *store) put() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	if s.err != nil || s.dry || len(s.records) == 0 {
		return
	}
	if err := s.journal.Put(s.records, s.events); err != nil {
		s.fail(err)
		return
	}
	s.pending, s.records, s.events = map[string]int{}, nil, nil
}

// close writes what is pending and then refuses more, with err as the reason.
// It returns the error that came before, if any.
func (s *store) close(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put()
	earlier := s.err
	s.fail(err)
	return earlier
}

func (s *store) fail(err error) {
	if s.err == nil {
		s.err = err
		s.onError(err)
	}
}

// Result returns the whole result of the effect step that a StepEnded event reports.
func Result(j Journal, e Event) (json.RawMessage, error) {
	s := newStore(j)
	r := s.get(stepKey + attemptName(e.Path, e.Attempt))
	if r.End == nil {
		return nil, s.err
	}
	return r.End.Result, nil
}
