package agent

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/state"
)

// takePatience is how long an idle agent may not know of a prompt whose Enter has gone.
const takePatience = 30 * time.Second

// await is a pass of a leg whose Enter has gone and whose end has not come.
func (l *leg) await() error {
	known := mux.Known(l.agent.program())
	if !known && l.doing() == program.Waiting && (l.stirred() || l.asking()) {
		return l.relayQuestion()
	}
	if l.doubtful() {
		return l.confirm()
	}
	if !l.arrived() && l.courier.Unsent(l.view) {
		return l.idle(l.Agent.Name+" has not taken the prompt in its input box, and does not seem to be reading", false)
	}
	if known && l.deferred() {
		return l.idle(l.Agent.Name+" has work under way in the background, or is trying again", false)
	}
	return l.idle("", false)
}

// doubtful reports whether the agent may not have the prompt.
func (l *leg) doubtful() bool {
	untaken := mux.Known(l.agent.program()) && l.agent.Hooked && l.doing() == program.Idle
	unsent := l.courier.Unsent(l.view) // if that lasts, the program is not reading, and has stalled
	return l.early() || !l.arrived() && (untaken && !unsent || unsent && !l.lasted("unsent", true, takePatience))
}

// confirm sees to a prompt whose Enter has gone and which the agent may not have.
func (l *leg) confirm() error {
	switch {
	case !l.doubtful():
		return nil
	case l.early():
		return l.doubt("early", 5*time.Second, "it finished starting only after its prompt was sent, and may have dropped that")
	case !l.courier.Unsent(l.view):
		return l.doubt("untaken", takePatience, "its prompt was sent, but it is idle and has no record of it")
	}
	l.busy = time.Now().Add(-400 * time.Millisecond)
	hopeful, err := l.courier.Nudge(l.view)
	if !hopeful {
		delete(l.timers, "unsent")
		return l.doubt("refused", 0, "its prompt stands in its input box, and Enter does not send it")
	}
	return err
}

// relayQuestion puts the question of a program without dialogs to a person. The answer is the next leg.
func (l *leg) relayQuestion() error {
	text, key := l.view.Tail(12), fmt.Sprint("asks/", digest(l.key), l.view.Writes)
	if n := len(l.heard); n > 0 && l.heard[n-1].Kind == program.Question {
		text, key = cmp.Or(l.heard[n-1].Text, text), fmt.Sprint("asks/", l.seq)
	} else if l.agent.Prompts {
		return nil // the event is on its way
	}
	answer, err := l.Desk.Ask(key, state.Question{Kind: state.Plain, Agent: l.Agent.Name, Text: text, Free: true})
	if answer == nil {
		return err
	}
	return l.finish(Outcome{Ending: asked, Next: strings.TrimSpace(answer.Text + " " + answer.Note)})
}

// idle is a pass with nothing to do but wait. It says why, if that is not plain,
// and tells a person once the agent has shown no sign of life for the stall time.
func (l *leg) idle(why string, person bool) error {
	// A clock or a spinner is no sign of life.
	life := digest(l.key, screen.Words(l.view.Screen.Lines), fmt.Sprint(l.seq, l.memory.Size, l.view.Writes))
	key := "stalled/" + life
	if life != l.life {
		l.life = life
		delete(l.timers, "stall")
		if known, err := l.Desk.Knows(key); err != nil {
			return err
		} else if known {
			l.timers["stall"] = time.Now().Add(-l.Stall)
		}
	}
	if !l.lasted("stall", true, l.Stall) {
		switch {
		case !l.lasted("why", why != "", time.Second): // most reasons pass sooner
			return l.Desk.Clear()
		case person:
			return l.Desk.Hold(why)
		}
		return l.Desk.Explain(why)
	}
	answer, err := l.Desk.Ask(key, state.Question{
		Kind: state.Stalled, Agent: l.Agent.Name, Choices: []string{"wait", "stop"},
		Text: fmt.Sprintf("%s has shown no sign of life for %s. Wait on, or stop it and fail the step?\n%s",
			l.Agent.Name, l.Stall, strings.TrimLeft(why+"\n"+l.view.Tail(12), "\n")),
	})
	switch {
	case answer == nil:
		return err
	case answer.Text == "wait":
		delete(l.timers, "stall")
		return l.Desk.Forget(key)
	}
	if err := l.interrupt(); err != nil {
		return err
	}
	return l.finish(Outcome{Ending: Stalled, Text: "stalled, and was stopped"})
}

// mourn is a pass of a leg whose agent is gone.
func (l *leg) mourn(over bool) error {
	staged := l.Parcel == nil || l.view.ID != "" && l.Parcel.Phase(l.view) != mux.Entered
	words := ""
	if l.view.ID != "" {
		capture, _ := l.server.Tmux.Capture(l.view.ID, 50, true)
		words = "; its pane ends with:\n" + mux.LastLines(capture, 15)
	}
	switch {
	case over:
		return l.finish(Outcome{Ending: Stopped, Text: "is gone"})
	case l.Parcel == nil && !l.seen: // it died between turns
		agent, err := l.Start(l.Agent)
		if err == nil {
			l.agent, l.courier, l.seen, l.busy = agent, nil, true, time.Now()
		}
		return err
	case staged && !l.seen:
		return l.finish(Outcome{Ending: unsent})
	case staged:
		return l.finish(Outcome{Ending: Died, Text: "exited before it took its prompt" + words})
	case l.seen:
		return l.finish(Outcome{Ending: Died, Text: "died in the middle of its turn" + words})
	}
	// It went while no runner was looking, as in a reboot.
	what := "it is gone, and there is no record of whether it took its prompt"
	if l.arrived() {
		what = "it took its prompt, and was gone before it had answered"
	}
	l.busy = time.Time{}
	return l.doubt("gone", 0, what)
}

// early reports whether all that an agent has said since its first prompt is that it has started,
// with nothing else to show what became of the prompt.
func (l *leg) early() bool {
	if mux.Known(l.agent.program()) && (l.written.taken || l.courier.Unsent(l.view)) {
		return false
	}
	if len(l.heard) > 0 {
		return !l.stirred()
	}
	first := !l.agent.Hooked && l.Mark.State == "" && l.view.Since(l.Mark.Writes) == "i"
	return first && l.Mark.Lines && !proc.ByLines(l.view.TTY)
}
