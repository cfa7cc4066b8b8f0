// Package turn decides all that rkflow does to an agent's pane. It does no I/O and reads no clock.
//
// Each machine has a method Step(observation, now), which gives its next value and the actions to
// perform, in order. What must outlive a crash is in the observation's Journal, and is written by an
// action that comes before the one that it guards. A machine's own fields hold only timers and
// caches, so a resumed turn is a new machine, and is like any other.
//
// Three invariants hold whenever the process dies:
//
//  1. A text is journalled before it is pasted, and a paste removes its buffer. So it goes at most once.
//  2. Nothing is pasted over a dialog or a draft, and an Enter goes only while the text shows in the input box.
//  3. A turn ends only on evidence that is newer than its Mark.
package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Machine is any of this package's machines.
type Machine[M any] interface {
	Step(Observation, time.Time) (M, []Action)
}

// Target is the agent that a machine works on. It does not change.
type Target struct {
	Name        string
	Run         string // the id of the run that it belongs to, if any
	Readable    bool   // rkflow can read its input box, its dialogs and its files
	Traits      programs.Traits
	Keys        Chooser
	Ready, Busy string         // for a program that reports nothing, the patterns of its screens
	Stall       time.Duration  // how long it may show no sign of life before a person is told
	Patience    *time.Duration // how long a request waits for a person before it is denied; nil for ever
	TrustDir    bool           // its question whether to trust its folder needs no person
	Timings     *Timings
}

// tracker is what every machine keeps from one observation to the next.
type tracker struct {
	Target
	delivery Delivery
	since    [timerCount]time.Time // when each condition began to hold; zero while it does not
	capture  string
	changed  time.Time // when the screen last did
	acted    time.Time // when something was done whose effect is due at once
	news     uint64    // counts what the agent has reported
	probe    probe
}

// step is one call of a machine's Step, on a copy of its tracker.
type step struct {
	*tracker
	Observation
	now     time.Time
	actions []Action
	need    Need
	inBox   *bool // what unsent has found
}

func (s *step) do(actions ...Action) { s.actions = append(s.actions, actions...) }

// finish gives what a Step returns. If the observation lacked something, the step counts for nothing,
// and is made again once that has been read.
func finish[M any](s *step, before, after M) (M, []Action) {
	if s.need != (Need{}) {
		return before, []Action{s.need}
	}
	return after, append(s.actions, Pause{Backoff(s.now.Sub(s.acted))})
}

// lacks notes the first thing that the observation lacks.
func (s *step) lacks(n Need) {
	if s.need == (Need{}) {
		s.need = n
	}
}

// looked reports whether the observation has the pane, and else asks for it.
func (s *step) looked() bool {
	if !s.Looked {
		s.lacks(Need{Pane: true})
	}
	return s.Looked
}

func (s *step) scrollback() string {
	if s.Scrollback == nil {
		s.lacks(Need{Scrollback: true})
		return ""
	}
	return *s.Scrollback
}

// question gives what has become of a question.
func (s *step) question(key string) Asked {
	asked, known := s.Questions[key]
	if !known {
		s.lacks(Need{Question: key})
	}
	return asked
}

// ask gives a question's answer, or else puts it to a person.
func (s *step) ask(key string, q Question) *Answer {
	answer := s.question(key).Answer
	if answer == nil {
		s.do(Ask{key, q})
	} else {
		s.do(Explain{})
	}
	return answer
}

// timer names a condition that is believed only once it has lasted.
type timer int

const (
	noDialogTimer timer = iota
	changedDialogTimer
	answeredDialogTimer
	untoldDialogTimer
	keyTimer
	crossedTimer
	recordedEndTimer
	unrecordedTimer
	unsentTimer
	doubtTimer
	stallTimer
	reasonTimer
	reportedIdleTimer
	noticeTimer
	returnedTimer
	editedTimer
	unendedTimer
	muteTimer
	steadyTimer
	restedTimer
	takenTimer
	loadingTimer
	wordTimer
	timerCount
)

// lasted reports whether a condition has held, each time that it was asked, for so long.
func (s *step) lasted(t timer, holds bool, long time.Duration) bool {
	if !holds {
		s.reset(t)
		return false
	}
	if s.since[t].IsZero() || s.since[t].After(s.now) {
		s.since[t] = s.now
	}
	return s.now.Sub(s.since[t]) >= long
}

func (s *step) reset(t timer) { s.since[t] = time.Time{} }

// age gives the time since a stored instant. One that lies ahead, because the clock has
// been set back, counts as that long ago, so that no wait grows.
func (s *step) age(t time.Time) time.Duration { return s.now.Sub(t).Abs() }

// begin starts a step. It notes whether the screen has changed.
func (t *tracker) begin(o Observation, now time.Time) *step {
	if t.acted.IsZero() {
		t.acted, t.changed = now, now
	}
	if o.Looked && o.Pane.Capture != t.capture {
		t.capture, t.changed = o.Pane.Capture, now
	}
	if o.Refused {
		t.delivery.Refused()
	}
	return &step{tracker: t, Observation: o, now: now}
}

// still reports whether the screen has been seen not to change for so long.
func (s *step) still(long time.Duration) bool { return s.now.Sub(s.changed) >= long }

// lookAgainIn sets the pace as if something had been done a while ago.
func (s *step) lookAgainIn(pause time.Duration) { s.acted = s.now.Add(-4 * pause) }

// hurryAtNews makes the next looks come soon if the agent has reported something, since its screen follows.
func (s *step) hurryAtNews() {
	if news := s.seq() + uint64(s.Pane.Writes); s.Looked && news != s.news {
		s.news, s.acted = news, s.now
	}
}

// Digest gives a short name for any texts.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		hash.Write([]byte(text))
		hash.Write([]byte{0})
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// LastLines gives the last lines of a text that are not blank.
func LastLines(text string, n int) string {
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \n\u00a0"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
