package turn

import (
	"fmt"
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Ready is the machine for mux await --ready, which waits for any program to finish starting. Where neither its state
// nor its screen tells, it pastes a word, sees whether that shows, and takes it back. It never presses Enter.
// It ends with a Leave, and its journal lives only in memory.
type Ready struct {
	tracker
	Found Readiness // once it has ended

	stage  readyStage
	clears int  // how often Ctrl-U has been pressed for this word
	shown  bool // the word has shown
}

// Readiness is what a Ready has found.
type Readiness struct {
	Word   string // ready, parked, narrow or gone; empty if the time was up first
	Detail string
	Screen string // of a parked pane
}

type readyStage int

const (
	watching    readyStage = iota
	wordPasted             // the word is to show
	wordCleared            // the word is to go
)

const (
	readyWord     = "#rk-ready-probe" // a comment, to a shell
	maxWordClears = 4

	// In a smaller pane an input box is folded, or not drawn.
	leastWidth, leastHeight = 80, 20
)

// Probing reports whether the word is in the pane. At any other time the Target may change, as one program starts another.
func (m Ready) Probing() bool { return m.stage != watching }

// Step judges one look. The end of the time does not end a probe, which would leave its word in the pane.
func (m Ready) Step(o Observation, now time.Time) (Ready, []Action) {
	next := m
	s := next.begin(o, now)
	s.carry(readyWord)
	switch {
	case !s.looked():
	case o.Pane.Gone:
		next.Found = Readiness{Word: "gone"}
	case m.Probing():
		next.followWord(s)
	default:
		next.watch(s)
	}
	if next.Found.Word != "" || o.Over && !next.Probing() {
		s.do(Leave{})
	} else if !next.Probing() {
		s.lookAgainIn(s.Timings.ReadyLook)
	}
	return finish(s, m, next)
}

func (m *Ready) watch(s *step) {
	switch p, dialog := s.Pane, s.Pane.Reading.Dialog; {
	case p.Told != programs.Unknown && (dialog == nil || dialog.Kind != screen.Wall):
		m.Found = Readiness{Word: "ready", Detail: "state"}
	case !s.still(s.Timings.ReadyStill) || p.tail(1) == "":
	case p.Width < leastWidth || p.Height < leastHeight:
		m.Found = Readiness{Word: "narrow", Detail: fmt.Sprintf("%dx%d", p.Width, p.Height)}
	case dialog != nil:
		m.Found = parked(p)
	case p.Reading.Box: // its input box is known by sight
		m.Found = Readiness{Word: "ready", Detail: "echo"}
	case s.Readable: // it has drawn neither its input box nor a dialog yet
	case !s.Over:
		s.Journal = Journal{} // each word has a parcel of its own
		j, stage := s.pack("rkflow-ready-"+s.Nonce, readyWord, false)
		s.do(*stage, Write{Journal: j}, Discard{[]string{j.Parcel.Enter}})
		s.paste()
		m.stage, m.clears = wordPasted, 0
		s.reset(wordTimer)
	}
}

// followWord waits for the word to show, and then for it to go.
func (m *Ready) followWord(s *step) {
	parcel, echoed := s.Journal.Parcel, s.echoed()
	late := s.lasted(wordTimer, true, s.Timings.ReadyEcho)
	switch {
	case m.stage == wordPasted && s.Refused:
		s.do(Discard{[]string{parcel.Text}})
		m.stage = watching
	case m.stage == wordPasted && (echoed || late):
		m.shown = echoed
		m.clear(s)
	case m.stage == wordPasted, echoed && !late:
	case echoed && m.clears < maxWordClears:
		m.clear(s)
	case echoed:
		s.do(Leave{fmt.Sprintf("the probe %s stands in %s, and Ctrl-U does not clear it", readyWord, m.Name)})
	case m.shown:
		m.Found = Readiness{Word: "ready", Detail: "echo"}
	case slices.Equal(s.Pane.Screen.Lines, parcel.Before.Lines):
		m.Found = parked(s.Pane)
	default: // it has printed something else, and so may still be starting
		m.stage = watching
	}
}

func (m *Ready) clear(s *step) {
	s.do(Press{clearLine})
	s.reset(wordTimer)
	m.stage, m.clears, s.acted = wordCleared, m.clears+1, s.now
}

func parked(p Pane) Readiness { return Readiness{Word: "parked", Screen: p.tail(12)} }
