package turn

import (
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Send is the machine for mux send, whose caller waits: it pastes at once, and says soon if that has gone wrong.
// Its journal lives only in memory. Its outcome is Replied, or else Errored with the reason in Next.
type Send struct {
	tracker
	Sending

	staged Pane // just before the Enter
	moved  bool // the screen has changed since
}

// Sending is what a Send sends.
type Sending struct {
	Text       string // as it is to be pasted
	Enter      bool
	KeepLines  bool // a program that reads by lines is meant to get it line by line
	Force      bool // it goes into a draft
	OverDialog bool // a dialog does not hold the Enter back
}

// NewSend gives a send at its start.
func NewSend(t Target, s Sending) Send {
	t.Traits.Suggests = t.Traits.Suggests && s.Enter // a draft is left as it was given
	return Send{tracker: tracker{Target: t}, Sending: s}
}

// Why a Send fails after it has begun.
const (
	ProbeFailure     = "probe_failure"
	StagedFailure    = "staged_send_failure"
	SubmitUnverified = "submit_unverified"
)

// Step does the one thing that the evidence calls for.
func (m Send) Step(o Observation, now time.Time) (Send, []Action) {
	next := m
	if o.Refused && m.delivery.nudge == (nudge{}) { // the Enter did not go
		next.staged = Pane{}
	}
	if m.OverDialog {
		o.Pane.Reading.Dialog = nil
	}
	s := next.begin(o, now)
	s.carry(m.Text)
	end := func(reason, text string) {
		out := Outcome{Ending: Errored, Next: reason, Text: text}
		if text == "" {
			out.Ending = Replied
		}
		if p := o.Journal.Parcel; p != nil && (text != "" || !m.Enter) {
			s.do(Discard{[]string{p.Text, p.Enter}})
		}
		s.do(Finish{Outcome: out})
	}
	const advice = "; look at the pane before you send it again"
	switch phase := o.Journal.Parcel.phase(o.Pane); {
	case !s.looked():
	case o.Pane.Gone && next.staged.ID != "": // the text may have been "exit"
		end("", "")
	case o.Pane.Gone && o.Journal.Parcel != nil:
		end(StagedFailure, "the text was pasted, but its Enter was not sent: pane "+m.Name+" is gone")
	case o.Pane.Gone, o.Journal.Parcel != nil && phase == Gated:
		end("", "pane "+m.Name+" changed just before the paste, so nothing was sent")
	case o.Journal.Parcel == nil && s.Readable && !s.listening():
		if s.lasted(doubtTimer, true, s.Timings.Echo) {
			end("", m.Name+" does not read its input yet, so nothing was sent")
		}
	case o.Journal.Parcel == nil && !m.Force && (s.delivery.Obstacle(s.Pane) != "" || s.Pane.Drafted()): // it has come during the probe
		end("", "pane "+m.Name+" changed just before the paste, so nothing was sent")
	case o.Journal.Parcel == nil:
		j, stage := s.pack("rkflow-send-"+o.Nonce, m.Text, !m.KeepLines)
		s.delivery.Reports = o.Pane.Told != programs.Unknown
		s.reset(doubtTimer)
		s.do(*stage, Write{Journal: j})
		s.paste()
	case phase == Pasted && !m.Enter && s.echoed():
		end("", "")
	case phase == Pasted && s.submit():
		next.staged = o.Pane
	case phase == Pasted && s.lasted(doubtTimer, true, s.Timings.QuickEcho):
		end(ProbeFailure, "the text does not show in "+m.Name+", so no Enter was sent"+advice)
	case phase == Entered:
		if over, taken := next.verify(s); over && taken {
			end("", "")
		} else if over {
			end(SubmitUnverified, m.Name+" shows no sign of having taken the text"+advice)
		}
	}
	if Backoff(s.now.Sub(s.acted)) > s.Timings.SendLook {
		s.lookAgainIn(s.Timings.SendLook)
	}
	return finish(s, m, next)
}

// verify looks for a sign that the Enter was taken, and presses it again where it provably was not.
func (m *Send) verify(s *step) (over, taken bool) {
	d, mark := &s.delivery, s.Journal.Mark
	m.moved = m.moved || s.Pane.Capture != m.staged.Capture || s.Pane.Screen.CursorY != m.staged.Screen.CursorY
	switch {
	case s.Pane.Writes != mark.Writes || s.Pane.Option != mark.State || m.moved && !s.unsent():
		return true, true
	case d.nudge.count == 0 && d.nudge.moved.IsZero() && s.now.Sub(d.entered) > s.Timings.QuickTake:
		return true, m.moved // it is not reading; a changed screen is all there is to go by
	}
	return s.lasted(takenTimer, true, s.Timings.PostTake) || !s.nudge(), false
}
