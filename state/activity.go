package state

import "time"

// Activity is a step that has started and not ended.
type Activity struct {
	Step   string    `json:"step"`
	Parent string    `json:"parent,omitempty"`
	Verb   string    `json:"verb"`
	Title  string    `json:"title"`
	Since  time.Time `json:"since"`
	Why    string    `json:"why,omitempty"` // what holds it up, where that is not its own work
}

// Activities is keyed by the step's path. It keeps `status` from reading the log.
const Activities Table[Activity] = "activities"

// Explain records what holds a step up, or with "" that nothing does.
func Explain(tx *Tx, step, why string) {
	a, ok := Activities.Get(tx, step)
	if !ok || a.Why == why {
		return
	}
	a.Why = why
	Activities.Put(tx, step, a)
	if why != "" {
		Log(tx, Entry{Kind: Delayed, Step: step, Text: why})
	} else {
		Log(tx, Entry{Kind: Proceeded, Step: step})
	}
}
