package turn

import (
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Post is the machine for a text that waits its turn and needs no reply: a message, or a job's command.
// It has nobody to ask, so a doubt that lasts is a failure. Its outcome is Replied once the agent has the text.
type Post struct {
	tracker
	post
}

type post struct {
	ID      string // letters, digits and dashes
	Text    string // as it is to be pasted
	Command bool   // the program is to take it as one of its own
	Steer   bool   // it may join a turn, where the program allows that

	JoinOnly bool // it is only for a flow's turn that is under way, and ends as Unsent if it cannot join that now
}

// NewPost gives a post at its start, or wherever its journal will say that it is.
func NewPost(t Target, id, text string, command, steer bool) Post {
	return Post{tracker{Target: t}, post{ID: id, Text: text, Command: command, Steer: steer}}
}

type postStep struct {
	*step
	*post
}

// Step does the one thing that the evidence calls for.
func (p Post) Step(o Observation, now time.Time) (Post, []Action) {
	next := p
	s := postStep{next.begin(o, now), &next.post}
	s.hurryAtNews()
	s.carry(p.Text)
	s.delivery.Reports = o.Pane.Told != programs.Unknown
	switch phase := o.Journal.Parcel.phase(o.Pane); {
	case !s.looked():
	case phase != Gated && s.recorded():
		s.do(Discard{[]string{o.Journal.Parcel.Enter}}) // a person may have pressed it
		s.end("")
	case o.Pane.Gone && phase != Gated:
		s.unknown("the agent in " + p.Name + " left during the delivery")
	case o.Pane.Gone:
		s.end("the agent in " + p.Name + " has left; nothing was sent")
	case phase == Gated:
		s.deliver()
	case !o.Pane.HeldByUs && !(p.Steer && o.Pane.Steered) && !p.JoinOnly:
		s.acted = now
		s.do(Claim{})
	case phase == Pasted:
		s.enter()
	default:
		s.confirm()
	}
	return finish(s.step, p, next)
}

func (s postStep) end(failure string) {
	out := Outcome{Ending: Replied}
	if failure != "" {
		out = Outcome{Ending: Errored, Text: failure}
	}
	s.do(Finish{Outcome: out})
}

func (s postStep) unknown(why string) {
	s.end("its fate is unknown: " + why + "; look at the pane before you send it again")
}

// recorded reports whether the program's own transcript has the text as a prompt.
func (s postStep) recorded() bool {
	mark := s.Journal.Mark
	return !s.Command && (mark.Transcript == "" || mark.Transcript == s.Files.Transcript) &&
		slices.ContainsFunc(s.Files.Recorded, func(e Event) bool { return e.Kind == programs.Prompt && programs.Same(s.delivery.Text, e.Text) })
}

func (s postStep) deliver() {
	doing, drafted := s.doing(), s.Pane.Occupied() || s.looksTyped()
	rested := s.lasted(restedTimer, doing == programs.Idle && !drafted, s.Timings.Rest)
	joins := doing == programs.Active && s.Steer && s.Traits.Steers
	why := s.delivery.Obstacle(s.Pane)
	if s.JoinOnly && (!joins || !s.Pane.Steered || drafted || why != "") {
		s.do(Finish{Outcome: Outcome{Ending: Unsent}})
		return
	}
	switch {
	case s.Pane.Reading.Dialog != nil:
	case doing == programs.Waiting:
		why = "it waits for an answer in its pane"
	case doing == programs.Active && !joins:
		why = "it is at work"
	case doing == programs.Unknown && s.Readable:
		why = "it is starting"
	case drafted:
		why = "its input box holds a draft"
	case doing == programs.Unknown && !s.still(s.Timings.StillSilent):
		why = "its screen is changing"
	case doing == programs.Idle && !rested:
		s.lookAgainIn(s.Timings.Rest / 4)
		return
	}
	joins = joins && s.Pane.Steered // the turn keeps its claim
	switch {
	case why != "":
		if s.do(Explain{Why: why}); s.Pane.HeldByUs {
			s.do(Release{})
		}
	case !s.Pane.HeldByUs && !joins:
		if s.Pane.Holder != "" {
			s.do(Explain{Why: "its pane is taken by " + s.Pane.Holder})
		} else {
			s.acted = s.now
		}
		s.do(Claim{})
	case s.listening():
		j, stage := s.pack("rkflow-"+s.ID+"-", s.Text, true)
		if s.do(Explain{}); stage != nil {
			s.do(*stage)
		}
		s.do(Write{Journal: j})
		s.paste()
	}
}

func (s postStep) enter() {
	echoed := s.echoed()
	switch {
	case s.lasted(doubtTimer, !echoed && s.Pane.Reading.Dialog == nil, s.Timings.Echo): // under a dialog, the text may yet be there
		s.unknown("it was pasted, but does not show in the input box")
	case echoed && !s.Journal.Echoed: // the Enter goes by the next look, which is fresh
		j := s.Journal
		j.Echoed, s.acted = true, s.now
		s.do(Write{Journal: j})
	case echoed:
		s.submit()
	}
}

// confirm waits for a sign that the Enter was taken.
func (s postStep) confirm() {
	unsent, open := s.unsent(), s.Pane.Reading.Dialog == nil
	reacted := s.Pane.Writes != s.Journal.Mark.Writes || s.Pane.Option != s.Journal.Mark.State
	switch {
	case !s.Journal.Echoed:
		s.unknown("its tmux buffers were removed")
	case !s.Readable && reacted, s.Readable && !unsent && (s.Pane.Reading.Box && open || s.Command):
		s.end("")
	case !s.Readable && !unsent && open:
		if s.lookAgainIn(s.Timings.LateReport / 8); s.lasted(takenTimer, true, s.Timings.LateReport) {
			s.end("")
		}
	case !s.nudge():
		s.unknown("it stays in the input box")
	case s.lasted(doubtTimer, true, s.Timings.PostTake):
		s.unknown("the agent shows no sign of having taken it")
	}
}
