package turn

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Await is the machine for a flow's wait on one agent. The first of its conditions to hold ends it.
type Await struct {
	Exchange
	Until       []programs.State
	Match       *regexp.Regexp
	Quiet       time.Duration
	Started     bool // wait until the program has
	AfterActive bool

	Turn  bool   // the exchange is one that a Submit has left open, and idle is its end
	Sent  *Sent  // the last text that the agent was sent
	Alone bool   // it waits on no other agent, and so tells of a stall
	From  *Since // how far an earlier runner has followed the agent

	was programs.State // at the step before
}

// Sent is a text, and the pane's text before it. Neither is matched.
type Sent struct{ Text, History string }

// Since is where an await began, so that a resume misses no state in between.
type Since struct {
	Writes int  `json:"writes"`
	Active bool `json:"active,omitempty"` // the agent has been
}

// Actions of an Await.
type (
	// NoteSince stores how far it has followed the agent.
	NoteSince struct{ Since Since }
	// Report says what holds, and unless that is "gone" ends the machine.
	Report struct {
		Word, Reply string
		TurnEnded   bool   // it is the end of the exchange
		Saw         string // names what the agent asks, so that an answer can tell if that has changed
	}
)

func (NoteSince) action() {}
func (Report) action()    {}

// Step follows the open turn, and tests the conditions.
func (a Await) Step(o Observation, now time.Time) (Await, []Action) {
	next := a
	x, out := next.start(o, now), o.Journal.Outcome
	x.hurryAtNews()
	x.awaitsIdle = slices.Contains(a.Until, programs.Idle)
	if a.Turn && out == nil && !o.Agent.Ended || x.stop != nil {
		x.Over = false // an await's timeout does not stop the turn
		x.advance()
	}
	switch {
	case x.Phase == Ended && out == nil || x.Phase == Stopping:
		x.acted = now
	case x.Checking && out == nil:
	case a.Turn && out != nil && out.Ending != Died && x.awaitsIdle:
		x.do(Report{Word: "idle", Reply: next.reply(x), TurnEnded: true})
	case x.looked():
		if word := next.check(x); word == "idle" {
			x.do(Report{Word: word, Reply: next.reply(x), Saw: x.asked()})
		} else if word != "" {
			x.do(Report{Word: word, Saw: x.asked()})
		} else if a.Alone && out == nil && a.Quiet == 0 && !x.doubted {
			x.waitOrStall("", false)
		}
	}
	return finish(x.step, a, next)
}

// check gives the word for the first condition that holds, or "".
func (a *Await) check(x *exchangeStep) string {
	out := x.Journal.Outcome
	if a.matches(x) {
		return "match"
	} else if x.Pane.Gone || a.Turn && out != nil && out.Ending == Died {
		return "gone"
	}
	dialog := x.Pane.Reading.Dialog
	switch reached := a.reached(x); {
	case reached != programs.Unknown:
		return string(reached)
	case a.Quiet > 0 && (x.still(a.Quiet) || x.quiet(a.Quiet) && x.age(x.Journal.Mark.Time) >= a.Quiet):
		return "quiet"
	case a.Started && dialog != nil && dialog.Kind == screen.Wall:
		return "parked"
	case a.Started && x.started():
		return "ready"
	}
	return ""
}

// reached gives the state waited for that the agent is in, or has passed through.
func (a *Await) reached(x *exchangeStep) programs.State {
	now, since := x.state(), Since{Writes: x.Pane.Writes, Active: a.Turn}
	if a.From != nil {
		since = *a.From
	}
	since.Active = since.Active || now == programs.Active || strings.Contains(x.Pane.since(since.Writes), "a")
	if a.From == nil || *a.From != since {
		a.From = &since
		x.do(NoteSince{since})
	}
	if now == programs.Unknown && x.Ready == "" && !x.Readable && x.still(x.Timings.StillSilent) {
		now = programs.Idle
	}
	// What is read from a screen may be one frame of many.
	steady := x.lasted(steadyTimer, now == a.was, x.Timings.DialogSettle) || x.Pane.Option != "" && !x.Readable
	switch a.was = now; {
	case slices.Contains(a.Until, programs.Active) && since.Active:
		return programs.Active
	case !slices.Contains(a.Until, now) || !steady || a.AfterActive && !since.Active || x.deciding():
	case now == programs.Idle && a.Turn && x.Journal.Outcome == nil: // the turn's own evidence says when
	case now == programs.Waiting && x.Journal.Mark.Answer && x.Pane.Reading.Dialog == nil && !x.reacted() && !x.asking():
	default:
		return now
	}
	return programs.Unknown
}

func (a *Await) matches(x *exchangeStep) bool {
	if a.Match == nil || x.Pane.ID == "" {
		return false
	}
	text := x.scrollback()
	if a.Sent != nil {
		text = screen.Since(strings.Split(a.Sent.History, "\n"), strings.Split(text, "\n"), a.Sent.Text)
		if !screen.AtCursor(x.Pane.Screen, a.Sent.Text) && !x.Pane.Gone {
			text += "\n" + x.Pane.BeforeCursor()
		}
	}
	return matches(a.Match.String(), strings.Split(text, "\n"))
}

func (a *Await) reply(x *exchangeStep) string {
	switch out, n := x.Journal.Outcome, len(x.Hooks); {
	case out != nil && out.Ending == Replied:
		return out.Text
	case out == nil && n > 0 && x.Hooks[n-1].Kind == programs.Reply:
		return x.Hooks[n-1].Text
	}
	return ""
}
