package agent

import (
	"cmp"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
)

// A program that says nothing of itself counts as started once its screen has
// been still for a while: for longer, if it is not reading the terminal yet.
const (
	stillRaw       = time.Second
	stillCanonical = 20 * time.Second
)

// take claims the pane, or gives who holds it. The run's own claim for a turn that is over gives way.
func (l *leg) take() (holder mux.Claim, err error) {
	claim, held := l.claim(l.Turn), mux.Claim(l.view.Claim)
	if _, live := l.claims.Load(held); !live && held != claim && strings.HasPrefix(string(held), string(mux.RunClaim(l.Run.ID, ""))) {
		if err := l.server.Release(l.agent.Pane, held); err != nil {
			return held, err
		}
		l.view.Claim = ""
	}
	taken, err := l.server.Take(&l.view.Pane, claim)
	if taken {
		return "", nil
	}
	return cmp.Or(held, "another sender"), err
}

// gate says why the prompt cannot be pasted now, and whether that is a person's doing.
func (l *leg) gate() (why string, person bool) {
	warm := l.warm()
	if why := l.unready(); why != "" && (!l.Force || l.doing() == program.Unknown) {
		return why, false
	}
	if why := l.courier.Obstacle(l.view); why != "" {
		return why, false
	}
	if !warm {
		return "it is starting", false
	}
	if !l.Force && (mux.Drafted(l.view) || l.drafted()) {
		return "its input box holds a draft; send or clear that", true
	}
	return "", false
}

// warm reports whether a program has shown its input box for long enough to take a paste. tmux
// does not tell whether the program has asked for pastes to be marked.
func (l *leg) warm() bool {
	warmup := l.agent.program().Traits().Warmup
	return warmup == 0 || l.agent.Warm || l.lasted("box", l.view.Reading.Box, warmup) || l.view.Quiet() >= warmup
}

// doing gives what the agent says it is doing, by the best source that it has.
func (l *leg) doing() program.State {
	shown, told := l.view.Reading.State, mux.StateOf(l.view.Pane).State
	if l.agent.Hooked && (l.agent.Prompts || mux.Known(l.agent.program()) || told == program.Unknown) {
		told = stateAfter(l.agent.Last)
	}
	if !mux.Known(l.agent.program()) {
		if l.agent.Cut && !l.agent.Prompts { // its reply to the prompt that was stopped is still to come
			return program.Active
		} else if l.asking() {
			return program.Waiting
		}
		return told
	}
	switch {
	case l.memory.State != program.Unknown && (shown != program.Unknown || l.view.Reading.Box):
		return l.memory.State
	case shown != program.Idle:
		return shown
	case told == program.Idle || told == program.Unknown || l.view.Reading.Ending != nil:
		return program.Idle
	case l.lasted("looks idle", l.still(0), 10*time.Second): // the hook for its end was lost
		return program.Idle
	}
	return program.Active
}

// unready says why the agent cannot take a prompt yet, or gives "".
func (l *leg) unready() string {
	switch doing := l.doing(); {
	case doing == program.Active:
		return "it is at work on something else"
	case doing == program.Waiting && (!l.follows && !(l.passive && l.asking()) || mux.Known(l.agent.program())):
		return "it waits for an answer in its pane"
	case doing != program.Unknown:
		return ""
	case mux.Known(l.agent.program()):
		return "it is starting"
	case l.showsBusy():
		return "its screen matches busy"
	case l.Agent.Ready != "" && !l.showsReady():
		return "its screen does not match ready"
	case l.Agent.Ready != "" || l.agent.Turns > 0:
		return ""
	}
	// The time counts from the launch, so that it passes however often the runner is replaced.
	still := stillRaw
	if proc.Canonical(l.view.TTY) && !l.agent.Adopted && !proc.Reading(l.view.PID) {
		still = stillCanonical
	}
	if !l.still(still) && l.view.Quiet() < still {
		return "it is starting"
	}
	return ""
}
