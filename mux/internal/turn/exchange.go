package turn

import (
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Goal is what an exchange is for.
type Goal int

// The goals.
const (
	Converse Goal = iota // see a prompt through to its reply, dialogs and all
	Submit               // leave once the agent has the prompt; its flow sees to the rest
	Draft                // end once the text stands in the input box
	Watch                // follow a prompt that a Submit has left, and touch no dialog
	Command              // end once the program has taken one of its own commands
	Compact              // end once it has compacted its conversation
)

// passive reports whether the flow, and not the exchange, sees to dialogs and questions once the Enter has gone.
func (g Goal) passive() bool { return g == Submit || g == Draft || g == Watch }

// Prompt is what an exchange sends.
type Prompt struct {
	Goal       Goal
	Key        string // names the exchange in its run
	Text       string // as it is to be pasted
	Follows    bool   // it continues the step's first prompt, as a re-ask or a go-on does
	AfterEmpty bool   // an earlier exchange of the turn has ended with no words
	Failures   int    // how many exchanges in a row have just ended as Failing
	Force      bool   // it goes although the agent is busy
	Knows      string // the Agent.Memory without which it makes no sense
}

// Exchange is the machine for one text to a run's agent, and the wait for its end.
// A turn is one or more of them: a new one follows a person's answer, a denial, an error or a usage limit.
type Exchange struct {
	tracker
	exchange
}

// exchange is what an Exchange keeps beside its tracker.
type exchange struct {
	Prompt
	Phase    Phase // as of the last step
	Checking bool  // a check is in the input box, and the machine must go on until its Enter has gone

	marked         time.Time // the Mark that the accounts are about
	told, recorded account   // of the hooks' events, and of the transcript's
	seen           bool      // this machine has seen the agent alive
	worked         bool      // its screen has matched busy
	returned       bool      // the prompt was put back in the input box
	life           string    // a digest of its last sign of life
	doubting       string    // the key of the doubt that doubtTimer is about
	stop           *stopping
	compaction     Compaction
}

// NewExchange gives an exchange at its start, or wherever its journal will say that it is.
func NewExchange(t Target, p Prompt) Exchange {
	return Exchange{tracker{Target: t}, exchange{Prompt: p, Phase: Starting}}
}

// exchangeStep is one Step of an exchange.
type exchangeStep struct {
	*step
	*exchange
	doubted    bool // in this step
	awaitsIdle bool // the step is that of an Await which ends with the turn
}

func (e *Exchange) start(o Observation, now time.Time) *exchangeStep {
	x := &exchangeStep{step: e.begin(o, now), exchange: &e.exchange}
	if o.Journal.Check != nil {
		x.carry(checkPrompt)
	} else {
		x.carry(e.Text)
	}
	if o.Looked && o.Journal.Parcel != nil && o.Journal.Token != o.Agent.Token { // the text went to an earlier launch
		x.Pane = Pane{Gone: true}
	}
	e.seen = e.seen || o.Agent.Launched || o.Looked && !x.Pane.Gone
	e.delivery.Reports = o.Agent.Prompts || strings.Contains(o.Pane.Trail, "a") || e.Busy != "" ||
		o.Agent.Turns <= 1 && (o.Agent.Hooked || o.Pane.Option != "")
	x.read()
	return x
}

// Step does the one thing that the evidence calls for.
func (e Exchange) Step(o Observation, now time.Time) (Exchange, []Action) {
	next := e
	x := next.start(o, now)
	x.advance()
	return finish(x.step, e, next)
}

func (x *exchangeStep) advance() {
	x.Checking = x.Journal.Check != nil && x.Looked && x.Journal.Parcel.phase(x.Pane) == Pasted
	defer func() {
		if !x.doubted && x.Looked { // a doubt counts only while it lasts without a break
			x.reset(doubtTimer)
		}
	}()
	if x.stop != nil {
		x.goOnStopping()
		return
	}
	if out := x.reported(); out != nil {
		x.end(*out)
		return
	}
	if !x.looked() {
		return
	}
	if x.Pane.Gone {
		x.handleExit()
		return
	}
	switch entered := x.entered(); {
	case entered && x.endOnScreen():
	case x.Over:
		x.interrupt(Outcome{Ending: Stopped, Text: "was stopped"})
	case x.goalReached():
	case x.Goal.passive() && entered && x.pause() == nil && (x.Goal == Watch || x.doubtful()):
		x.confirm()
	case x.Goal != Watch && x.handleDialog(Response{}):
		x.Phase = Asking
	case x.pause() != nil:
		x.awaitWake()
	case entered:
		x.awaitEnd()
	case x.Journal.Parcel.phase(x.Pane) == Pasted:
		x.enter()
	case x.Journal.Check != nil && len(x.latest().stops) > 0: // it has woken before the check could go, and a new mark would hide what it said
		x.wait("", false)
	default:
		x.deliver(x.Journal.Check)
	}
}

// end finishes the exchange.
func (x *exchangeStep) end(out Outcome) {
	if out.Ending == Interrupted && x.Journal.Denial != "" {
		out = Outcome{Ending: Denied, Next: x.Journal.Denial}
	}
	if out.Memory = x.Journal.Memory; x.Files.Tokens != nil {
		out.Tokens = *x.Files.Tokens
	}
	arrived := x.Journal.Check != nil || x.arrived() && !x.returned || out.Ending == Replied
	x.Phase, x.stop = Ended, nil
	x.do(Finish{Outcome: out, Arrived: arrived, Entered: x.entered() || !x.Looked && x.told.taken})
}

// goalReached ends an exchange that does not wait for a reply, and reports whether it has.
func (x *exchangeStep) goalReached() bool {
	phase := x.Journal.Parcel.phase(x.Pane)
	hidden := x.Readable && x.Agent.Hooked && !x.Pane.Reading.Box // the text may still be in the box
	left := phase == Entered && !x.unsent()
	switch {
	case x.Goal == Draft && (phase == Entered || phase == Pasted && x.echoed()):
		x.end(Outcome{Ending: Skipped})
	case x.Goal == Submit && x.Journal.Parcel != nil && (x.arrived() || left && !hidden):
		x.do(Explain{}, Leave{})
	case x.Goal == Command && x.Journal.Parcel != nil && (x.arrived() || left):
		x.end(Outcome{Ending: Replied})
	case x.Goal == Compact && left:
		over, failure := x.compaction.Over(x.Compaction, x.doing() == programs.Idle, x.Pane, x.Timings, x.now)
		if failure != "" && over {
			x.end(Outcome{Ending: Errored, Text: failure})
		} else if over {
			x.end(Outcome{Ending: Replied})
		}
		return over
	default:
		return false
	}
	return true
}

// deliver pastes the prompt, or a check, once nothing stands in its way.
func (x *exchangeStep) deliver(check *Check) {
	if x.Raced {
		x.acted = x.now
		return
	}
	why, person := x.gate(check == nil && x.Force)
	if why == "" && x.Pane.Holder == "" && !x.listening() {
		why = "it is starting"
	}
	if x.Phase = Gated; why == "it is starting" {
		x.Phase = Starting
	}
	if x.Pane.Holder != "" {
		why, person = "its pane is taken by "+x.Pane.Holder, false
	}
	if why != "" {
		x.wait(fmt.Sprintf("the prompt for %s is held back: %s", x.Name, why), person)
		if !x.Pane.HeldByUs && x.stop == nil { // so that it is the next to go
			x.do(Claim{})
		}
		return
	}
	if x.Knows != "" && x.Knows != x.Agent.Memory {
		x.end(Outcome{Ending: Died, Text: "had to be started again, and no longer knows its task"})
		return
	}
	text := x.Text
	if check != nil {
		text = checkPrompt
	}
	j, stage := x.pack("rkflow-"+Digest(x.Run, x.Key), text, !x.Agent.Shell && !x.Goal.passive())
	if j.Check = check; check == nil && (!x.Agent.Hooked || x.Ready != "" || x.Goal.passive()) {
		j.History = x.scrollback()
	}
	x.reset(reasonTimer)
	x.Checking = check != nil
	x.do(Claim{stage}, Explain{}, Write{j, x.Journal.Parcel == nil})
	x.paste()
}

// gate says why a text cannot be pasted now, and whether that is a person's doing.
func (x *exchangeStep) gate(force bool) (why string, person bool) {
	if why := x.unready(); why != "" && (!force || x.doing() == programs.Unknown) {
		return why, false
	}
	if why := x.delivery.Obstacle(x.Pane); why != "" {
		return why, false
	}
	if !force && (x.Pane.Occupied() || !x.Follows && x.typed()) {
		return "its input box holds a draft; send or clear that", true
	}
	return "", false
}

// unready says why the agent cannot take a prompt yet, or gives "".
func (x *exchangeStep) unready() string {
	answers := !x.Readable && (x.Follows || x.Goal.passive() && x.asking())
	switch doing := x.doing(); {
	case doing == programs.Active:
		return "it is at work on something else"
	case doing == programs.Waiting && !answers:
		return "it waits for an answer in its pane"
	case doing != programs.Unknown:
		return ""
	case x.Readable:
		return "it is starting"
	case x.showsBusy():
		return "its screen matches busy"
	case x.Ready != "" && !x.showsReady():
		return "its screen does not match ready"
	case x.Ready == "" && x.Agent.Turns == 0 && x.starting():
		return "it is starting"
	}
	return ""
}

// enter sends the Enter once the echo shows. If it never does, a dialog may have dropped the paste.
func (x *exchangeStep) enter() {
	switch x.Phase = Pasted; {
	case x.arrived(): // a person has pressed Enter
		x.do(Discard{[]string{x.Journal.Parcel.Enter}})
	case x.Pane.InputOff:
		x.wait("the prompt for "+x.Name+" is held back: its pane has input switched off", false)
	case x.echoed():
		if x.do(Explain{}); x.submit() && x.Agent.Prompts {
			x.lookAgainIn(x.Timings.HookLook)
		}
	case x.Pane.Drafted():
		x.doubt("unseen", x.Timings.Echo, "its prompt was pasted, but its input box holds something else, which either answer clears")
	default:
		x.doubt("unseen", x.Timings.Echo, "its prompt was pasted, but does not show in its input box")
	}
}

// awaitEnd is a step of an exchange whose Enter has gone and whose end has not come.
func (x *exchangeStep) awaitEnd() {
	if x.Phase = Entered; x.arrived() {
		x.Phase = Working
	}
	switch {
	case !x.Readable && x.doing() == programs.Waiting && (x.reacted() || x.asking()):
		x.relayQuestion()
	case x.doubtful():
		x.confirm()
	case !x.arrived() && x.unsent():
		x.wait(x.Name+" has not taken the prompt in its input box, and does not seem to be reading", false)
	case x.Readable && x.retrying():
		x.wait(x.Name+" is trying again", false)
	default:
		x.wait("", false)
	}
}

// doubtful reports whether the agent may not have a text whose Enter has gone.
func (x *exchangeStep) doubtful() bool {
	// A program that takes no hooks from a launch has a transcript, which would have the prompt.
	untaken := x.Readable && (x.Agent.Hooked || x.Traits.Unhooked && x.Goal == Converse) && x.doing() == programs.Idle
	unsent := x.unsent() // if that lasts, the program is not reading, and has stalled
	return x.startedLate() || !x.arrived() && (untaken && !unsent || unsent && !x.lasted(unsentTimer, true, x.Timings.Take))
}

// confirm sees to such a text.
func (x *exchangeStep) confirm() {
	switch {
	case !x.doubtful():
	case x.startedLate():
		x.doubt("early", x.Timings.LateStart, "it finished starting only after its prompt was sent, and may have dropped that")
	case !x.unsent():
		x.doubt("untaken", x.Timings.Take, "its prompt was sent, but it is idle and has no record of it")
	case !x.nudge():
		x.reset(unsentTimer)
		x.doubt("refused", 0, "its prompt stands in its input box, and Enter does not send it")
	}
}

// startedLate reports whether all that an agent has said since its first prompt is that it has started,
// with nothing else to show what became of the prompt.
func (x *exchangeStep) startedLate() bool {
	mark := x.Journal.Mark
	switch {
	case x.Readable && (x.recorded.taken || x.unsent()):
		return false
	case len(x.Hooks) > 0:
		return !x.reacted()
	}
	return !x.Agent.Hooked && mark.State == "" && x.Pane.since(mark.Writes) == "i" && mark.Lines && !x.Pane.ByLines
}

// doubt asks a person about the text's fate, once the same doubt has lasted so long.
func (x *exchangeStep) doubt(name string, patience time.Duration, what string) {
	key := Digest(x.Key) + "/" + name
	if x.doubted = true; x.doubting != key {
		x.doubting = key
		x.reset(doubtTimer)
	}
	if !x.lasted(doubtTimer, true, patience) && !x.question(key).Known {
		return
	}
	answer := x.ask(key, Question{Kind: "unknown_fate", Choices: []string{"rerun", "skip"}, Text: fmt.Sprintf(
		"It is not known what %s did: %s. Send the prompt again (rerun), or go on with an empty reply (skip)?\n%s", x.Name, what, x.Pane.tail(12))})
	if answer == nil {
		return
	}
	out := Outcome{Ending: Unsent}
	if answer.Text == "skip" {
		out.Ending = Skipped
	} else if x.Journal.Check != nil { // the agent has its task, which must not be sent again
		out = Outcome{Ending: Questioned, Next: GoOn}
	}
	// What may stand in its box must not go with the next prompt.
	x.beginStopping(stopping{outcome: out, clear: x.Pane.ID != "" && x.Pane.Reading.Dialog == nil && !x.arrived()})
}

// relayQuestion puts the question of a program without dialogs to a person. The answer is the next exchange.
func (x *exchangeStep) relayQuestion() {
	x.Phase = Asking
	text, key := x.Pane.tail(12), fmt.Sprint("asks/", Digest(x.Key), x.Pane.Writes)
	if n := len(x.Hooks); n > 0 && x.Hooks[n-1].Kind == programs.Question {
		if key = fmt.Sprint("asks/", x.seq()); x.Hooks[n-1].Text != "" {
			text = x.Hooks[n-1].Text
		}
	} else if x.Agent.Prompts {
		return // the event is on its way
	}
	if answer := x.ask(key, Question{Kind: "question", Text: text, Free: true}); answer != nil {
		x.end(Outcome{Ending: Questioned, Next: strings.TrimSpace(answer.Text + " " + answer.Note)})
	}
}

// wait is a step with nothing to do. A Watch leaves that to its await.
func (x *exchangeStep) wait(why string, person bool) {
	if x.Goal != Watch {
		x.waitOrStall(why, person)
	}
}

// waitOrStall says why it waits, if that is not plain, and tells a person once the agent has shown no sign of life for the stall time.
func (x *exchangeStep) waitOrStall(why string, person bool) {
	// A clock or a spinner is no sign of life.
	life := Digest(x.Key, screen.Words(x.Pane.Screen.Lines), fmt.Sprint(x.seq(), x.Files.Size, x.Pane.Writes))
	key := "stalled/" + life
	if life != x.life {
		x.life = life
		if x.reset(stallTimer); x.question(key).Known { // an earlier runner has asked
			x.since[stallTimer] = x.now.Add(-x.Stall)
		}
	}
	if !x.lasted(stallTimer, true, x.Stall) {
		if !x.lasted(reasonTimer, why != "", x.Timings.Reason) {
			why, person = "", false
		}
		x.do(Explain{why, person})
		return
	}
	switch answer := x.ask(key, Question{Kind: "stalled", Choices: []string{"wait", "stop"}, Text: fmt.Sprintf(
		"%s has shown no sign of life for %s. Wait on, or stop it and fail the step?\n%s", x.Name, x.Stall, strings.TrimLeft(why+"\n"+x.Pane.tail(12), "\n"))}); {
	case answer == nil:
	case answer.Text == "wait":
		x.reset(stallTimer)
		x.do(Forget{key})
	default:
		x.interrupt(Outcome{Ending: Stalled, Text: "stalled, and was stopped"})
	}
}

// handleExit is a step of an exchange whose agent is gone.
func (x *exchangeStep) handleExit() {
	unsent := x.Journal.Check == nil && (x.Journal.Parcel == nil || x.Pane.ID != "" && !x.entered())
	lastWords := func() string {
		if x.Pane.ID == "" {
			return ""
		}
		return "; its pane ends with:\n" + LastLines(x.scrollback(), 15)
	}
	switch {
	case x.Over:
		x.end(Outcome{Ending: Stopped, Text: "is gone"})
	case x.Journal.Parcel == nil && !x.seen: // it died between turns
		x.acted = x.now
		x.do(Launch{})
	case unsent && !x.seen:
		x.end(Outcome{Ending: Unsent})
	case unsent:
		x.end(Outcome{Ending: Died, Text: "exited before it took its prompt" + lastWords()})
	case x.seen || x.Goal == Watch:
		x.end(Outcome{Ending: Died, Text: "died in the middle of its turn" + lastWords()})
	case x.arrived(): // it went while no runner was looking, as in a reboot
		x.doubt("gone", 0, "it took its prompt, and was gone before it had answered")
	default:
		x.doubt("gone", 0, "it is gone, and there is no record of whether it took its prompt")
	}
}
