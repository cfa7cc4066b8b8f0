package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// Two agents are held after so many replies with no work between, or when one has said the same so often.
const (
	maxBounces = 6
	maxRepeats = 3
	lull       = 10 * time.Minute // a reply that took so long is no bounce
)

// tally is how many tools an agent has called, as far as its transcript has been read.
type tally struct {
	Transcript string `json:"transcript,omitempty"`
	Offset     int64  `json:"offset,omitempty"`
	Worked     bool   `json:"worked,omitempty"` // since its last message to the same agent, it called a tool other than to send
}

// exchange is the recent traffic between two agents.
type exchange struct {
	Pair    string           `json:"pair"`
	Last    string           `json:"last"`  // who spoke last
	Turns   [][]string       `json:"turns"` // the words of each change of speaker since either worked
	Read    map[string]tally `json:"read"`
	Held    string           `json:"held,omitempty"` // why
	Updated time.Time        `json:"updated"`
}

const exchanges state.Table[exchange] = "outbox/pairs"

// parties names a letter's two ends. Two hosts know each other by different names, so those are left out.
func (l letter) parties() (from, to string) {
	from, to = l.Sender.Socket+l.Sender.Pane, l.Recipient.Socket+l.Pane
	if l.Sender.Host != "" {
		from = l.Sender.Pane
	}
	return from, to
}

// pair names the two agents, in either direction. It is "" unless both ends are agents.
func (l letter) pair() string {
	from, to := l.parties()
	if l.Sender.Pane == "" || l.Pane == "" {
		return ""
	}
	return min(from, to) + " " + max(from, to)
}

// tallied reads on in a sender's transcript.
func tallied(a Agent, before tally) tally {
	now := tally{Transcript: a.Memory.Transcript, Offset: a.Memory.Size}
	if now.Transcript != "" && now.Transcript == before.Transcript {
		now.Worked = program.Worked(now.Transcript, before.Offset)
	}
	return now
}

// add notes a message, and sets Held if the two only bounce.
func (e *exchange) add(from, text string, worked bool, now time.Time) {
	if worked || now.Sub(e.Updated) > lull {
		e.Turns, e.Last = nil, ""
	}
	if e.Updated = now; e.Held != "" || e.Last == from {
		return
	}
	said := wordSet(text)
	e.Last, e.Turns = from, append(e.Turns, said)
	repeats := 0
	for i := len(e.Turns) - 1; i >= 0 && alike(e.Turns[i], said); i -= 2 {
		repeats++
	}
	if len(e.Turns) > maxBounces {
		e.Held = fmt.Sprintf("the two agents have replied to each other %d times with no work between", maxBounces)
	} else if repeats >= maxRepeats {
		e.Held = fmt.Sprintf("one agent has given the other the same reply %d times", maxRepeats)
	}
}

func wordSet(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(fmt.Sprintf("%.4000s", text)), func(r rune) bool { return !unicode.IsLetter(r) })
	slices.Sort(words)
	return slices.Compact(words)
}

// alike reports whether two sorted sets share nine in ten of their words.
func alike(a, b []string) bool {
	shared := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			shared++
		}
	}
	return 10*shared >= 9*(len(a)+len(b)-shared)
}

// guard holds a letter between two agents that only bounce messages. The sender's host decides that.
func (l *letter) guard(tx *state.Tx, text string) {
	from, _ := l.parties()
	e, found := exchanges.Get(tx, l.Pair)
	if !found {
		e = exchange{Pair: l.Pair, Read: map[string]tally{}}
	}
	held := e.Held
	e.Read[from] = l.Sender.Tools
	if e.add(from, text, l.Sender.Tools.Worked, l.Created); l.Sender.Host != "" && held == "" && e.Held != "" {
		e.Held, e.Turns = "", nil // it got here, so a person has released it there
	} else if l.Sender.Host == "" && e.Held != "" {
		l.Status, l.Reason = Held, e.Held+"; a person can let them go on with `rkflow msg release "+l.ID+"`"
	}
	exchanges.Put(tx, l.Pair, e)
}
