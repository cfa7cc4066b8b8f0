package agent

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
)

// How long a screen must be still before it is taken to show the end of a turn.
const (
	stillReported = 20 * time.Millisecond  // the pane's state says idle
	stillReady    = 400 * time.Millisecond // it matches ready, and not busy
	stillKnown    = 3 * time.Second        // a known program looks idle, and has said nothing
	stillSilent   = 5 * time.Second        // nothing else tells
)

// observe gives the outcome that the pane shows, for a turn whose agent has not
// reported one. It is the last resort.
func (l *leg) observe() (*Outcome, error) {
	if l.verbatim || l.view.Reading.Dialog != nil || l.early() || l.asking() {
		return nil, nil
	}
	if mux.Known(l.agent.program()) {
		return l.observeKnown()
	}
	state := mux.StateOf(l.view.Pane).State
	switch {
	case l.agent.Prompts || len(l.heard) > 0:
		// Its last hook may be lost; but an input box alone is often drawn all through a turn.
		if l.Agent.Ready == "" || l.Agent.Busy == "" || l.doing() != program.Active {
			return nil, nil
		}
		return l.observePatterns(stillSilent)
	case state != program.Unknown:
		since := l.view.Since(l.Mark.Writes)
		worked := strings.ContainsAny(since, "aw")
		// A program that never says active ends its turn with any new write.
		wrote := !l.agent.Hooked && !strings.Contains(l.view.Trail, "a") && (since != "" || l.view.State != l.Mark.State)
		if state != program.Idle || !worked && !wrote && !l.Mark.Answer || l.Mark.Answer && since == "" {
			return nil, nil
		}
		l.busy = time.Now().Add(-4 * stillReported)
		if !l.still(stillReported) && !l.lasted("idle", true, 500*time.Millisecond) {
			return nil, nil
		}
		return l.readReply(true)
	case l.agent.Shell && l.Agent.Ready == "":
		if l.busy = time.Now().Add(-stillReady); l.still(stillReady) && beforeCursor(l.view) != "" && !l.courier.Unsent(l.view) && mux.AtShell(l.view.Pane) {
			return l.readReply(true)
		}
	case l.Agent.Ready != "" || l.Agent.Busy != "":
		return l.observePatterns(stillReady)
	case l.still(stillSilent):
		return l.readReply(false)
	}
	return nil, nil
}

func (l *leg) observePatterns(still time.Duration) (*Outcome, error) {
	busy := l.showsBusy()
	l.worked = l.worked || busy
	if l.Agent.Ready == "" && !l.worked {
		still = stillSilent
	}
	if !l.still(still) || busy || l.Agent.Ready != "" && !l.showsReady() || l.courier.Unsent(l.view) {
		l.busy = time.Now().Add(-2 * stillReady)
		return nil, nil
	}
	return l.readReply(l.worked)
}

func (l *leg) observeKnown() (*Outcome, error) {
	reading := l.view.Reading
	idle := reading.State == program.Idle && l.memory.State != program.Active
	mute := !l.agent.Hooked && l.memory.Transcript == ""
	unended := idle && l.arrived() && l.memory.State == program.Idle && l.told.final == nil && !l.deferred()
	unbegun := unended && !slices.ContainsFunc(l.heard, func(e Event) bool { return e.Kind != program.Prompt })
	switch {
	case l.lasted("notice", idle && reading.Ending != nil && (l.arrived() || mute && reading.Draft == ""), 1500*time.Millisecond):
		return outcomeOf(*reading.Ending), nil
	case l.lasted("returned", idle && l.arrived() && l.courier.Echoed(l.view), 1500*time.Millisecond):
		l.returned = true // Esc before the first word puts the prompt back
		return outcomeOf(program.Event{Kind: program.Interrupted}), l.clearBox()
	case l.lasted("edited", unbegun && mux.Drafted(l.view), 3*time.Second):
		l.returned = true // and a person has made it their own
		return outcomeOf(program.Event{Kind: program.Interrupted}), nil
	case l.lasted("over", unended, 20*time.Second):
		l.returned = unbegun
		return &Outcome{Ending: Errored, Text: "it went idle with no reply; its pane ends with:\n" + l.view.Tail(12)}, nil
	case l.lasted("mute", idle && mute && reading.Draft == "" && l.still(0), stillKnown):
		return l.readReply(false)
	}
	return nil, nil
}

// readReply reads the reply from the pane. An empty one counts only if the turn is known to be over.
func (l *leg) readReply(over bool) (*Outcome, error) {
	capture, err := l.server.Tmux.Capture(l.view.ID, -1, true)
	if err != nil {
		return nil, err
	}
	reply := screen.Since(strings.Split(l.History, "\n"), strings.Split(capture, "\n"), l.courier.Text)
	top, _, _ := strings.Cut(reply, "\n")
	first := strings.TrimSpace(l.view.Screen.Lines[0])
	switch {
	case reply == "" && !over:
		return nil, nil
	case l.view.Alternate && first != "" && strings.HasPrefix(strings.TrimSpace(top), first) && l.view.CursorY >= l.view.Height-shownRows,
		strings.Count(capture, "\n") > mux.HistoryLimit*9/10 && strings.HasPrefix(capture, top):
		return &Outcome{Ending: Errored, Text: "its reply is incomplete: the top has scrolled out of the pane. Have it report with `rkflow hook custom idle`"}, nil
	}
	return &Outcome{Ending: Replied, Text: reply}, nil
}
