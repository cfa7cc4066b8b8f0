package turn

import (
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// maxClears is how often Ctrl-U is tried on an input box, as it takes a line at a time.
const maxClears = 10

// stopping is what is left to do before an exchange can end.
type stopping struct {
	outcome  Outcome
	keys     []string  // that interrupt the turn
	until    time.Time // up to when the turn may take to end
	takeBack bool      // clear the input box if the text is in it
	clear    bool      // clear it in any case
	clears   int
	pressed  time.Time
	draft    string // what the box held at the last Ctrl-U
}

// interrupt undoes what is under way: it ends a turn, and takes an unsent text back.
func (x *exchangeStep) interrupt(out Outcome) {
	phase := x.Journal.Parcel.phase(x.Pane)
	stop := stopping{outcome: out, takeBack: phase != Gated}
	// A paste that has yet to show, or shows on a screen that is not read, would go with the next prompt.
	stop.clear = phase == Pasted && !x.arrived() && !x.Pane.Drafted() && x.Pane.Reading.Dialog == nil
	// The keys mean something else to an idle program. One that reports only its replies says idle all through a turn.
	if phase == Entered && (x.doing() != programs.Idle || x.Agent.Hooked && !x.Agent.Prompts && !x.Readable) {
		stop.keys, stop.until = x.Traits.Interrupt, x.now.Add(x.Timings.Interrupt)
	}
	x.beginStopping(stop)
}

func (x *exchangeStep) beginStopping(stop stopping) {
	x.stop, x.Phase = &stop, Stopping
	x.goOnStopping()
}

func (x *exchangeStep) goOnStopping() {
	if !x.looked() {
		return
	}
	stop := *x.stop // the machine before this step keeps its own
	x.stop = &stop
	press := func(key string) {
		stop.pressed = x.now
		x.do(Press{key})
	}
	x.lookAgainIn(x.Timings.KeyGap)
	if x.Refused && stop.clears == 0 && len(stop.keys) < len(x.Traits.Interrupt) && x.now.Before(stop.until) {
		stop.keys = x.Traits.Interrupt[len(x.Traits.Interrupt)-len(stop.keys)-1:]
	}
	switch {
	case x.Pane.Gone:
	case x.age(stop.pressed) < x.Timings.KeyGap:
		return
	case len(stop.keys) > 0:
		press(stop.keys[0])
		stop.keys = stop.keys[1:]
		return
	case (x.doing() == programs.Active || stop.clears == 0 && x.mayReturn()) && x.now.Before(stop.until) && stop.until.Sub(x.now) <= x.Timings.Interrupt:
		return
	case stop.clears > 0 && x.Pane.Drafted() && x.Pane.Reading.Draft == stop.draft && x.age(stop.pressed) < x.Timings.Nudge: // it may not have read that yet
		return
	case stop.clears == 0 && (stop.clear || stop.takeBack && x.unsent()), stop.clears > 0 && stop.clears < maxClears && x.Pane.Drafted():
		x.returned = x.returned || stop.takeBack
		stop.clears, stop.draft = stop.clears+1, x.Pane.Reading.Draft
		press(clearLine + clearLine)
		return
	case stop.clears == maxClears && x.Pane.Drafted(): // Ctrl-C takes all, and is safe while the box holds something
		stop.clears++
		press("\x03")
		return
	}
	x.end(stop.outcome)
}

// mayReturn reports whether an interrupted program has yet to show either that its turn has ended, or that
// it has put the prompt back in the input box. Its status says idle before its screen does.
func (x *exchangeStep) mayReturn() bool {
	return x.Readable && !x.Pane.Drafted() && x.Pane.Reading.Ending == nil && x.latest().final == nil
}
