package turn

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

// MessageHeader starts each message from the outbox. One that joins a turn does not take it over.
const MessageHeader = "[rkflow message from:"

// account is what a list of events says of one prompt.
type account struct {
	read    int    // how many events it covers
	taken   bool   // the agent has the prompt
	final   *Event // the end of its turn
	paused  *Event // or else a stop with work in the background, which nothing has followed; Text is its last message
	waits   bool   // that stop was its saying that it still waits
	crossed bool   // somebody else's prompt came before the end
	over    bool   // somebody else's prompt came after it
	orphan  *Event // an end with no prompt before it

	stops []string // the text of each end and each pause
}

func ends(e Event) bool   { return e.Kind != programs.Ready && StateAfter(e.Kind) == programs.Idle }
func pauses(e Event) bool { return e.Kind == programs.Working && e.Shells }

// wakeupDue reports whether a hook's prompt has come when the agent was to wake itself. Its text may not
// tell: the report of a wake-up cuts a long prompt short, and the program expands some prompts as it sends them.
func wakeupDue(pause *Event, prompt Event, late time.Duration) bool {
	return pause != nil && len(pause.Wakeups) > 0 && !prompt.Time.Before(pause.Until) && prompt.Time.Sub(pause.Until) < late
}

// judge finds a prompt among events, and the end of its turn. An agent that goes on after a reply has not ended yet.
// With a check, the prompt is that question, and the turn was under way before it. wakeups are the prompts that the agent has scheduled for itself,
// which may come so late.
func judge(events []Event, ours func(Event) bool, check *Check, wakeups []string, late time.Duration) account {
	a := account{read: len(events)}
	var foreign, woken, answered bool
	var said string // replies that the agent has only added to
	var additions int
	var earlier string // its last message before it answers the check
	if check != nil {
		earlier = check.Earlier
	}
	reopen := func() {
		if a.final != nil && a.final.Kind == programs.Reply {
			said, a.final = a.final.Text, nil
		}
	}
	for _, e := range events {
		if e.Kind == programs.Prompt && !a.taken && ours(e) {
			a.taken, foreign, woken, a.paused = true, true, woken && a.final == nil && a.paused == nil, nil
			reopen()
			continue
		}
		if (a.taken || check != nil) && (ends(e) || pauses(e)) {
			a.stops = append(a.stops, e.Text)
		}
		answers := check != nil && a.taken && !answered && (e.Kind == programs.Reply || pauses(e))
		switch {
		case !a.taken && check == nil:
			if foreign = foreign || e.Kind == programs.Prompt; ends(e) && !foreign {
				a.orphan = &e
			}
		case e.Woken || e.Kind == programs.Prompt && (slices.Contains(wakeups, e.Text) || wakeupDue(a.paused, e, late) || strings.Contains(e.Text[:min(len(e.Text), 200)], MessageHeader)):
			if a.paused == nil && (check == nil || answered || woken) {
				additions++
			}
			woken, a.paused = true, nil
			reopen()
		case e.Kind == programs.Prompt && a.final != nil:
			a.over = true
			return a
		case e.Kind == programs.Prompt && a.paused != nil: // what the agent says next is no longer for rkflow alone
			a.final, a.paused, a.over = &Event{Event: programs.Event{Kind: programs.Interrupted}}, nil, true
			return a
		case e.Kind == programs.Prompt:
			a.crossed = true
		case a.final != nil && a.final.Kind != programs.Reply:
		case answers && (!woken || saysWaiting(e.Text) || isWord(e.Text, "done")): // one that has just been woken may give its reply first
			waiting := saysWaiting(e.Text)
			answered, a.paused = true, nil
			if reopen(); waiting && said == "" {
				e.Text, a.paused, a.waits = earlier, &e, true
			} else {
				e.Kind, e.Text, a.final = programs.Reply, cmp.Or(said, earlier), &e
			}
		case pauses(e):
			if a.final != nil && additions > 0 {
				said = a.final.Text
			}
			a.final, a.paused, a.waits, earlier = nil, &e, false, e.Text
		case ends(e):
			if a.final != nil && additions > 0 {
				said = a.final.Text
			}
			if e.Kind == programs.Reply && said != "" && additions > 0 {
				e.Text, said, additions = strings.TrimSpace(said+"\n\n"+e.Text), "", additions-1
			}
			a.final, a.paused = &e, nil
		case e.Kind == programs.Working && a.paused == nil: // a subagent's tools run on through a pause
			reopen()
		}
	}
	if foreign {
		a.orphan = nil
	}
	return a
}

// isWord reports whether a reply is one word and nothing else.
func isWord(text, word string) bool {
	return strings.EqualFold(strings.Trim(text, " \n\t*_`\"'.!"), word)
}

// saysWaiting reports whether the answer to a check has the word that extends the wait, and does not deny it.
func saysWaiting(text string) bool {
	return isWord(text, "waiting") || waitingWord().MatchString(text) && !notWaiting().MatchString(text)
}

var (
	waitingWord = lazy.Regexp(`\bWAITING\b`)
	notWaiting  = lazy.Regexp(`(?i)(\bnot|n.t|no longer)\W+(still\W+)?WAITING`)
)

// read brings the accounts up to date. Comparing a long prompt is dear, so that is done only for new events.
func (x *exchangeStep) read() {
	if x.Journal.Parcel == nil {
		return
	}
	if !x.marked.Equal(x.Journal.Mark.Time) {
		x.marked, x.told, x.recorded = x.Journal.Mark.Time, account{}, account{}
	}
	ours := func(e Event) bool { return programs.Same(x.delivery.Text, e.Text) }
	var wakeups []string
	if x.Journal.Check != nil {
		wakeups = slices.Clone(x.Journal.Check.Wakeups)
	}
	for _, e := range x.Hooks {
		wakeups = append(wakeups, e.Wakeups...)
	}
	if n := len(x.Hooks); x.told.read != n {
		x.told = judge(x.Hooks, ours, x.Journal.Check, wakeups, x.Timings.LateWakeup)
		if n > 0 && StateAfter(x.Hooks[n-1].Kind) != programs.Active && !x.Hooks[n-1].Settled {
			x.acted = x.now // the screen is about to change
			x.reset(unrecordedTimer)
		} else if x.told.taken {
			x.lookAgainIn(Sweep) // its next hook will ring
		}
	}
	if !x.Readable && !x.told.taken && x.entered() { // it may report a prompt in words of its own
		x.told = judge(x.Hooks, func(Event) bool { return true }, nil, nil, 0)
	}
	if x.recorded.read != len(x.Files.Recorded) {
		x.recorded = judge(x.Files.Recorded, ours, x.Journal.Check, wakeups, x.Timings.LateWakeup)
	}
}

// hooksBehind reports whether the transcript has come further than the hooks, of which one is then late or lost.
func (x *exchangeStep) hooksBehind() bool {
	told, recorded := x.told.stops, x.recorded.stops
	if len(recorded) == 0 || len(told) == 0 || x.recorded.taken && !x.told.taken {
		return len(recorded) > 0
	}
	if x.recorded.over && !x.told.over { // they have missed somebody else's prompt, and may have told of the answer to that
		return true
	}
	last := told[len(told)-1]
	missed := x.Journal.Check != nil && len(recorded) > len(told) // without the answer to a check, the next reply would pass for it
	return slices.Contains(recorded, last) && (missed || last != recorded[len(recorded)-1])
}

// latest gives the account that has come further.
func (x *exchangeStep) latest() account {
	if x.hooksBehind() {
		return x.recorded
	}
	return x.told
}

// arrived reports whether the agent has said that it took the text.
func (x *exchangeStep) arrived() bool {
	return x.told.taken || x.recorded.taken || x.entered() && (x.Journal.Mark.Answer || !x.Agent.Prompts) && x.reacted()
}

// reacted reports whether the agent has shown any sign of work since the mark.
func (x *exchangeStep) reacted() bool {
	return slices.ContainsFunc(x.Hooks, func(e Event) bool { return e.Kind != programs.Ready }) ||
		!x.Agent.Hooked && (x.Pane.Writes > x.Journal.Mark.Writes || x.Pane.Option != x.Journal.Mark.State)
}

// retrying reports whether the agent's last word is that it is trying again. To its transcript and its status that may be a reply.
func (x *exchangeStep) retrying() bool {
	n := len(x.Hooks)
	return n > 0 && x.Hooks[n-1].Kind == programs.Working && x.Hooks[n-1].Text != "" && !x.Hooks[n-1].Shells
}

// reported gives the outcome that the agent's own word calls for, if any.
func (x *exchangeStep) reported() *Outcome {
	told, recorded := x.told, x.recorded
	if x.Journal.Parcel == nil {
		return nil
	} else if !x.Readable {
		return x.reportedByHooksAlone()
	} else if x.checkUntaken() {
		return nil // it must not stay behind in the input box
	}
	final := told.final
	switch {
	case told.crossed && recorded.final != nil:
		final = recorded.final // Esc runs no hook, so the end that they told of may be the other prompt's
	case told.crossed && final != nil:
		if !x.lasted(crossedTimer, !x.Files.Read.IsZero(), x.Timings.Crossed) {
			return nil
		}
		return takenOver()
	case !x.hooksBehind():
		x.reset(recordedEndTimer)
	case !x.Looked || x.retrying() && (recorded.final == nil || recorded.final.Kind == programs.Reply):
		return nil
	default:
		var grace time.Duration
		if x.Agent.Hooked && !x.Pane.Gone {
			grace = x.Timings.StopHook
		}
		if !x.lasted(recordedEndTimer, recorded.final != nil && x.Files.State != programs.Active, grace) && !recorded.over {
			return nil
		}
		final = recorded.final
	}
	if final == nil || final.Kind == programs.Reply && !told.over && !recorded.over && x.busyAfter(final) {
		return nil
	}
	x.returned = x.returned || final.Withdrawn
	out := x.outcomeOf(final.Event)
	if final == told.final && out.Ending == Replied {
		out.At = final.Time
	}
	return out
}

// busyAfter reports whether a program that has replied says that it is busy all the same. It does
// while its other stop hooks run, however long that is, and one of those may send it back to work.
func (x *exchangeStep) busyAfter(reply *Event) bool {
	switch {
	case x.Pane.Gone:
		return false
	case x.Files.Read.Before(reply.Time) && !x.Looked:
		return true
	case x.Files.State != programs.Unknown:
		// Its status lags behind a short turn, and says idle for a moment before a notice that is already queued.
		unrecorded := x.Files.State == programs.Idle && x.Files.Transcript != "" && x.recorded.final == nil
		return !x.lasted(unrecordedTimer, unrecorded, x.Timings.Unrecorded) && unrecorded || x.Files.State == programs.Active
	}
	// The turn's usage is read from the transcript, which may be written after the screen is idle.
	unrecorded := !x.Over && x.Files.Transcript != "" && x.recorded.final == nil && x.age(reply.Time) < x.Timings.Transcript
	return !x.Looked || x.Pane.Reading.State == programs.Active || unrecorded
}

// reportedByHooksAlone is reported for a program that has no files to go by.
func (x *exchangeStep) reportedByHooksAlone() *Outcome {
	told, mark := x.told, x.Journal.Mark
	end := told.final
	switch {
	case end != nil && told.crossed && !mark.Answer:
		return takenOver()
	case end != nil:
	case told.orphan == nil || !x.entered() || mark.Cut:
		return nil
	case x.Agent.Prompts && !mark.Answer && (x.age(told.orphan.Time) < x.Timings.PromptHook || x.unsent()):
		return nil
	default:
		end = told.orphan
	}
	out := x.outcomeOf(end.Event)
	if out.Ending == Replied {
		out.At = end.Time
	}
	return out
}

func takenOver() *Outcome {
	return &Outcome{Ending: Interrupted, Text: "was given another prompt in its pane before it had answered"}
}

// GoOn is the prompt for an agent that has its task and was cut short.
const GoOn = "Your last turn was cut short. Go on with it from where you stopped, and give your answer as it was asked for."

// sayIt is the prompt for an agent whose turn has ended with no words.
const sayIt = "Your last turn ended with no reply. Finish the work if it is not done, and give your answer as it was asked for."

func (x *exchangeStep) outcomeOf(e programs.Event) *Outcome {
	switch wordless := x.Readable && x.Goal == Converse && strings.TrimSpace(e.Text) == ""; {
	case e.Kind == programs.Reply && wordless && x.AfterEmpty:
		return &Outcome{Ending: Errored, Text: "it gave no reply, and none when it was asked again"}
	case e.Kind == programs.Reply && wordless:
		return &Outcome{Ending: Empty, Next: sayIt}
	case e.Kind == programs.Reply:
		return &Outcome{Ending: Replied, Text: e.Text}
	case e.Kind == programs.Limited:
		if past := x.now.Sub(e.Until); past > x.Timings.StaleLimit {
			e.Until = x.now.Add(x.Timings.UnknownLimit)
		} else if past > 0 {
			e.Until = x.now.Add(x.Timings.PastLimit)
		}
		return &Outcome{Ending: Limited, Text: e.Text, Next: GoOn, Until: e.Until}
	case e.Kind == programs.Interrupted && e.Denial != "":
		return &Outcome{Ending: Denied, Next: *denial(e.Denial) + " The other calls of that message may not have run either."}
	case e.Kind == programs.Interrupted:
		return &Outcome{Ending: Interrupted, Text: "was interrupted in its pane"}
	case x.Goal != Converse:
	case e.Cause == programs.Passing:
		return x.failing(e.Text)
	case e.Cause != "":
		return &Outcome{Ending: LockedOut, Text: e.Text, Next: GoOn}
	}
	return &Outcome{Ending: Errored, Text: cmp.Or(e.Text, "it gave no message")}
}
