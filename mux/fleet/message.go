package fleet

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/state"
)

// Status is how far a message has come.
type Status string

// The statuses. The last three are settled.
const (
	Queued     Status = "queued"
	Delivering Status = "delivering"
	Delivered  Status = "delivered"
	Held       Status = "held"
	Failed     Status = "failed"
)

// Settled reports whether nothing more will happen unless a person acts.
func (s Status) Settled() bool { return s != Queued && s != Delivering }

// Message is what became of a text that was sent.
type Message struct {
	ID       string    `json:"id"`
	Status   Status    `json:"status"`
	Reason   string    `json:"reason,omitempty"` // why it waits, is held or has failed
	To       string    `json:"to"`
	Pane     string    `json:"pane,omitempty"`
	From     string    `json:"from"`
	Summary  string    `json:"summary"` // the start of the text
	Steer    bool      `json:"steer"`
	Attempts int       `json:"attempts"` // that failed, and were made again
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// errNoMessage means that the outbox has no message with an id.
var errNoMessage = errors.New("no such message")

// keepSettled is how long a delivered or failed message stays. For so long its id also keeps a repeat from another host out.
const keepSettled = 24 * time.Hour

// letter is a message as it is stored.
type letter struct {
	Message
	Seq       uint64    `json:"seq"`
	Recipient recipient `json:"recipient,omitzero"`
	Far       farEnd    `json:"far,omitzero"`
	Sender    sender    `json:"sender"`
	Pair      string    `json:"pair,omitempty"`
	Handed    bool      `json:"handed,omitempty"` // the other host has stored it
	NotBefore time.Time `json:"not_before,omitzero"`
}

// slot is a letter's place in the queue.
type slot struct {
	ID   string `json:"id"`
	Lane string `json:"lane"`
}

const (
	letters state.Table[letter] = "outbox"       // by id
	bodies  state.Table[string] = "outbox/texts" // by id, until the letter is delivered or pruned
	slots   state.Table[slot]   = "outbox/queue" // by Seq, while the letter is not settled
)

func (l letter) lane() string {
	if l.Far.Host != "" {
		return fmt.Sprint(l.Far, l.Handed)
	}
	return fmt.Sprint(l.Recipient.Socket, l.Recipient.Pane)
}

// put stores a letter, and keeps the queue in step with its status.
func (l *letter) put(tx *state.Tx) {
	l.Updated = time.Now()
	letters.Put(tx, l.ID, *l)
	if !l.Status.Settled() {
		slots.Put(tx, state.Numbered(l.Seq), slot{l.ID, l.lane()})
		return
	}
	slots.Delete(tx, state.Numbered(l.Seq))
	if journals.Delete(tx, l.ID); l.Status == Delivered {
		bodies.Delete(tx, l.ID)
	}
}

func (l *letter) save(home state.Home) error {
	return home.Shared().Update(func(tx *state.Tx) error { l.put(tx); return nil })
}

func readLetter(home state.Home, id string) (letter, error) {
	l, found, err := letters.Read(home.Shared(), id)
	if err == nil && !found {
		err = fmt.Errorf("%w: %s; `rkflow msg status` lists those of the last day", errNoMessage, id)
	}
	return l, err
}

// prune forgets what has been settled for long. What is held stays.
func prune(tx *state.Tx, now time.Time) {
	for _, l := range letters.All(tx, "") {
		if l.Status.Settled() && l.Status != Held && now.Sub(l.Updated) > keepSettled {
			letters.Delete(tx, l.ID)
			bodies.Delete(tx, l.ID)
		}
	}
	for _, e := range exchanges.All(tx, "") {
		if e.Held == "" && now.Sub(e.Updated) > keepSettled {
			exchanges.Delete(tx, e.Pair)
		}
	}
}

func summary(text string) string {
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(text), " "))
}
