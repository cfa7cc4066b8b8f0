package engine

import (
	"maps"
	"slices"
	"sync"
)

// Memory is a Journal that lasts as long as the process. The zero value is empty and ready.
type Memory struct {
	mu      sync.Mutex
	records map[string][]byte
	events  []Event
}

// Get implements Journal.
func (m *Memory) Get(key string) ([]byte, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.records[key]
	return value, ok
}

// Keys implements Journal.
func (m *Memory) Keys() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.records))
}

// Put implements Journal.
func (m *Memory) Put(records []Record, events []Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records == nil {
		m.records = map[string][]byte{}
	}
	for _, r := range records {
		m.records[r.Key] = r.Value
	}
	m.events = append(m.events, events...)
	return nil
}

// Events returns the log so far.
func (m *Memory) Events() []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.events)
}
