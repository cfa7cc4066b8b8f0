package turn

import (
	"fmt"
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
