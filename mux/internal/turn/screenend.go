package turn

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// HistoryLimit is how many rows a pane keeps above its screen, on a server that rkflow made.
const HistoryLimit = 20000

// endOnScreen ends a turn by what the pane shows, and reports whether it has. It is the
// last resort, for an agent that has not reported an end.
func (x *exchangeStep) endOnScreen() bool {
	if x.Goal == Command || x.Goal == Compact || x.Pane.Reading.Dialog != nil || x.startedLate() || x.asking() {
		return false
	}
	if x.Readable {
		return x.endOfReadable()
	}
	mark := x.Journal.Mark
	switch {
	case x.Agent.Prompts || len(x.Hooks) > 0:
		// Its last hook may be lost; but an input box alone is often drawn all through a turn.
		return x.Ready != "" && x.Busy != "" && x.doing() == programs.Active && x.endByPatterns(x.Timings.StillSilent)
	case x.Pane.Told != programs.Unknown:
		since := x.Pane.since(mark.Writes)
		// A program that never says active ends its turn with any new write.
		wrote := !x.Agent.Hooked && !strings.Contains(x.Pane.Trail, "a") && (since != "" || x.Pane.Option != mark.State)
		if x.Pane.Told != programs.Idle || !strings.ContainsAny(since, "aw") && !wrote && !mark.Answer || mark.Answer && since == "" {
			return false
		}
		x.lookAgainIn(x.Timings.StillReported)
		return (x.lasted(reportedIdleTimer, true, x.Timings.Reported) || x.still(x.Timings.StillReported)) && x.readReply(true)
	case x.Agent.Shell && x.Ready == "":
		x.lookAgainIn(x.Timings.StillReady / 4)
		return x.still(x.Timings.StillReady) && x.Pane.BeforeCursor() != "" && !x.unsent() && x.Pane.AtShell && x.readReply(true)
	case x.Ready != "" || x.Busy != "":
		return x.endByPatterns(x.Timings.StillReady)
	}
	return x.still(x.Timings.StillSilent) && x.readReply(false)
}

func (x *exchangeStep) endByPatterns(still time.Duration) bool {
	busy := x.showsBusy()
	if x.worked = x.worked || busy; x.Ready == "" && !x.worked {
		still = x.Timings.StillSilent
	}
	if !x.still(still) || busy || x.Ready != "" && !x.showsReady() || x.unsent() {
		x.lookAgainIn(x.Timings.StillReady / 2)
		return false
	}
	return x.readReply(x.worked)
}

func (x *exchangeStep) endOfReadable() bool {
	shown := x.Pane.Reading
	idle := shown.State == programs.Idle && x.Files.State != programs.Active
	mute := !x.Agent.Hooked && x.Files.Transcript == ""
	unended := idle && x.arrived() && x.Files.State == programs.Idle && x.latest().final == nil && !x.retrying() && x.latest().paused == nil
	unbegun := unended && !slices.ContainsFunc(x.Hooks, func(e Event) bool { return e.Kind != programs.Prompt })
	interrupted := *x.outcomeOf(programs.Event{Kind: programs.Interrupted})
	switch {
	case x.lasted(noticeTimer, idle && shown.Ending != nil && (x.arrived() || mute && shown.Draft == ""), x.Timings.Notice):
		x.end(*x.outcomeOf(*shown.Ending))
	case x.lasted(returnedTimer, idle && x.arrived() && x.echoed(), x.Timings.Notice):
		x.returned = true // Esc before the first word puts the prompt back
		x.beginStopping(stopping{outcome: interrupted, clear: true})
	case x.lasted(editedTimer, unbegun && x.Pane.Drafted(), x.Timings.Edited):
		x.returned = true // and a person has made it their own
		x.end(interrupted)
	case x.lasted(unendedTimer, unended, x.Timings.Unended):
		x.returned = unbegun
		x.end(Outcome{Ending: Errored, Text: "it went idle with no reply; its pane ends with:\n" + x.Pane.tail(12)})
	default:
		// A program that takes no hooks from a launch keeps a transcript of every turn. If it has none, it has had no turn.
		return x.lasted(muteTimer, idle && mute && !x.Traits.Unhooked && shown.Draft == "", x.Timings.StillMute) && x.still(x.Timings.StillMute) && x.readReply(false)
	}
	return true
}

// readReply ends the turn with what the pane has printed since the mark. Nothing counts as a reply only if the turn is known to be over.
func (x *exchangeStep) readReply(over bool) bool {
	capture := x.scrollback()
	reply := screen.Since(strings.Split(x.Journal.History, "\n"), strings.Split(capture, "\n"), x.delivery.Text)
	top, _, _ := strings.Cut(reply, "\n")
	first := strings.TrimSpace(x.Pane.Screen.Lines[0])
	switch {
	case reply == "" && !over:
		return false
	case x.Pane.Alternate && first != "" && strings.HasPrefix(strings.TrimSpace(top), first) && x.Pane.Screen.CursorY >= x.Pane.Height-shownRows,
		strings.Count(capture, "\n") > HistoryLimit*9/10 && strings.HasPrefix(capture, top):
		x.end(Outcome{Ending: Errored, Text: "its reply is incomplete: the top has scrolled out of the pane. Have it report with `rkflow hook custom idle`"})
	default:
		x.end(Outcome{Ending: Replied, Text: reply})
	}
	return true
}
