package turn

import (
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

// Check is the question to an agent that has stopped with work in the background, and that nothing has woken.
// Only the agent knows whether it waits for that work, as for tests, or has left it running, as a server.
type Check struct {
	Earlier string `json:"earlier"` // its last message, which is the reply unless it waits
	Count   int    `json:"count"`   // how many checks in a row it has had

	Wakeups []string `json:"wakeups,omitempty"` // the prompts that it has scheduled for itself
}

const checkPrompt = "You have stopped with work still running in the background. If you are waiting for that work before you can give " +
	"your final answer, reply with the single word WAITING. Otherwise reply DONE, and your previous message will be taken as your answer."

// pause gives the stop with background work at which the agent stands, or nil.
func (x *exchangeStep) pause() *Event {
	if x.Goal != Converse && x.Goal != Watch || x.told.crossed || x.Journal.Parcel.phase(x.Pane) == Pasted || x.checkUntaken() {
		return nil
	}
	return x.latest().paused
}

// checkUntaken reports whether a check has been pasted, and the agent has yet to take it.
func (x *exchangeStep) checkUntaken() bool {
	return x.Journal.Check != nil && !x.told.taken && !x.recorded.taken && !x.Pane.Gone && x.Journal.Parcel.phase(x.Pane) != Gated
}

// awaitWake waits for the background work to wake the agent, and in time asks whether it still waits.
func (x *exchangeStep) awaitWake() {
	stop := x.pause()
	next := Check{Earlier: stop.Text, Count: 1, Wakeups: stop.Wakeups}
	if x.Journal.Check != nil && x.latest().waits {
		next.Count += x.Journal.Check.Count
	}
	patience := x.Timings.Wake << min(next.Count-1, 10)
	wanted := x.Goal == Converse || x.awaitsIdle // a check costs the agent a turn, so it goes only if something waits for the reply
	switch x.Phase = Paused; {
	case x.now.Before(stop.Until) && x.Goal != Watch:
		x.do(Explain{Why: fmt.Sprintf("%s has set itself a wake-up for %s", x.Name, stop.Until.Format(time.TimeOnly))})
	case !wanted || x.age(stop.Time) < patience || x.now.Sub(stop.Until) < patience || x.doing() != programs.Idle:
		x.wait(x.Name+" has work under way in the background", false)
	default:
		x.deliver(&next)
	}
}
