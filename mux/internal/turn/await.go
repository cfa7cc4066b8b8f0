package turn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Sight is what a step that only looks can learn of a run's agent.
type Sight struct {
	Doing    programs.State // by its own word
	State    programs.State // for a flow: a dialog is waiting, and the patterns have a say
	Started  bool
	Question string // names what it asks now, or is ""
	Moment   string // differs between any two things that it waits for
	Request  approve.Request
	Deciding bool // its dialog may be one that its hook is about to answer
	Settled  bool // it has been looked at for as long as a dialog needs before it takes keys
}

// See gives what an observation with a pane shows.
func (e Exchange) See(o Observation, now time.Time) (Exchange, Sight) {
	x := e.start(o, now)
	sight := Sight{
		Doing: x.doing(), State: x.state(), Started: x.started(), Question: x.asked(), Moment: x.moment(), Deciding: x.deciding(),
		Settled: x.lasted(steadyTimer, true, x.Timings.DialogSettle),
	}
	if d := x.Pane.Reading.Dialog; d != nil {
		sight.Request, _ = x.requested(*d, x.Agent.Dialog.Done)
	}
	return e, sight
}

func (x *exchangeStep) started() bool { return x.doing() != programs.Unknown || x.unready() == "" }

func (x *exchangeStep) state() programs.State {
	switch doing := x.doing(); {
	case x.Pane.Reading.Dialog != nil:
		return programs.Waiting
	case doing == programs.Waiting && (x.Readable || x.Agent.Answered == x.moment()):
		return programs.Active // nothing reports that an answer was taken
	case doing != programs.Unknown || x.Readable:
		return doing
	case x.showsBusy():
		return programs.Active
	case x.Ready != "" && x.showsReady(), x.Agent.Shell && x.Pane.AtShell:
		return programs.Idle
	case x.Agent.Shell:
		return programs.Active
	}
	return programs.Unknown
}

func (x *exchangeStep) moment() string {
	if x.Pane.Option != "" {
		return Digest(fmt.Sprint(x.Pane.Writes), x.Pane.Option)
	}
	return Digest(screen.Words(x.Pane.Screen.Lines), fmt.Sprint(x.Pane.Screen.CursorY))
}

func (x *exchangeStep) asked() string {
	if d := x.Pane.Reading.Dialog; d != nil {
		request, seq := x.requested(*d, x.Agent.Dialog.Done)
		return fingerprint(*d, request, seq)
	}
	found := screen.Classify(x.lastRows())
	if state := x.state(); state != programs.Waiting && (found.Reason != "" || state == programs.Active) {
		return ""
	}
	return Digest(found.Snippet, x.Pane.BeforeCursor(), fmt.Sprint(x.Pane.Writes))
}

func (x *exchangeStep) deciding() bool {
	d := x.Pane.Reading.Dialog
	untold := d != nil && d.Kind == screen.Permission && x.Agent.Hooked && x.Readable
	if untold {
		_, seq := x.requested(*d, x.Agent.Dialog.Done)
		untold = seq == 0
	}
	return !x.lasted(untoldDialogTimer, untold, x.Timings.DialogHook) && untold
}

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

// Follow tracks one pane's state option from look to look for mux await, the values in between included.
type Follow struct {
	Last    Pane
	Active  bool // it has been active
	Written bool // its state has been written
}

// Advance takes a later look, and gives the first state since the last one that is among until.
// The state that the agent is in now comes last.
func (f *Follow) Advance(p Pane, now programs.State, until []programs.State, afterActive bool) programs.State {
	var passed []programs.State
	written := p.since(f.Last.Writes)
	f.Written, f.Last = f.Written || written != "" || p.Option != f.Last.Option, p
	if p.Told != programs.Unknown && written != "" && (p.Told != programs.Active || now != programs.Idle) { // the last is weighed in now
		written = strings.TrimSuffix(written, string(p.Told[:1]))
	}
	for _, letter := range written {
		passed = append(passed, map[rune]programs.State{'i': programs.Idle, 'a': programs.Active, 'w': programs.Waiting}[letter])
	}
	for _, s := range append(passed, now) {
		if f.Active = f.Active || s == programs.Active; slices.Contains(until, s) && (f.Active || !afterActive) {
			return s
		}
	}
	return programs.Unknown
}

// AwaitedState is StateOf for a wait on the end of a turn outside any run. Nobody can ask an agent
// there whether it waits for its background work, so that has a while to wake it before it counts as idle.
func AwaitedState(t Target, o Observation, now time.Time) programs.State {
	state, patience := StateOf(t, o, now), t.Timings.Wake
	if n := len(o.Files.Recorded); n > 0 && o.Files.Recorded[n-1].Kind == programs.Prompt { // Esc has taken it back, or its status lags
		patience = t.Timings.Unrecorded
	}
	if state == programs.Idle && o.Pane.Told == programs.Active && o.Pane.Reading.Ending == nil && now.Sub(o.Pane.ToldAt).Abs() < patience {
		return programs.Active
	}
	return state
}
