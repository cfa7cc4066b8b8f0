package agent

import (
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Observe reads the store. After a reply it reads the program's files too, which is enough to end most turns without tmux.
func (x *exchange) Observe() (turn.Observation, error) {
	o := x.terminal.Observe(x.journal)
	o.Over, o.Questions = x.over, map[string]turn.Asked{}
	err := x.readHooks()
	if x.agent.Last == program.Reply && x.journal.Parcel != nil && len(x.hooks) > 0 {
		x.readFiles()
	}
	x.fill(&o)
	return o, err
}

func (x *exchange) fill(o *turn.Observation) {
	r := x.agent
	o.Hooks, o.Files, o.Agent = x.hooks, x.files.Files, turn.Agent{
		Token: r.Token, Memory: r.Memory, Adopted: r.Adopted, Shell: r.Shell, Launched: x.launched, Ended: r.Ended, Hooked: r.Hooked, Prompts: r.Prompts,
		Warm: r.Warm, Turns: r.Turns, Last: r.Last, Cut: r.Cut, Rest: r.Rest, Saw: r.Saw, Answered: r.Answered, Dialog: r.Dialog.forMachine(),
	}
}

// Supply adds to an observation.
func (x *exchange) Supply(o *turn.Observation, need turn.Need) (err error) {
	switch {
	case need.Pane:
		return x.look(o)
	case need.Again:
		again := x.terminal // the guard stays that of the first look
		o.Again = new(turn.Pane)
		*o.Again, err = again.Look()
	case need.Scrollback:
		o.Scrollback = new(string)
		if *o.Scrollback, err = x.terminal.Tmux.Capture(x.pane.ID, x.history, true); tmux.Gone(err) {
			err = nil
		}
	case need.Verdict != nil:
		verdict, failed := x.judge(*need.Verdict)
		o.Verdict, err = &verdict, failed
	default:
		known, answer, failed := x.Desk.Lookup(need.Question)
		o.Questions[need.Question], err = turn.Asked{Known: known, Answer: (*turn.Answer)(answer)}, failed
	}
	return err
}

// look reads the pane, and then the rest again: what an agent said just before it died, or before the look, still counts.
func (x *exchange) look(o *turn.Observation) (err error) {
	switch {
	case x.agent.Ended:
		x.pane = turn.Pane{Gone: true}
	case !x.unchanged():
		looked := time.Now()
		if x.pane, err = x.terminal.Look(); err != nil {
			return err
		}
		x.looked = looked
		x.pane.Gone = x.pane.Gone || x.pane.AtShell && !x.agent.Shell
	}
	held := mux.Claim(x.terminal.Last.Claim)
	if x.pane.HeldByUs, x.pane.Holder = held == x.claim(x.Turn), ""; held != "" && !x.pane.HeldByUs && !x.spent(held) {
		x.pane.Holder = held.String()
	}
	before := x.seq
	err = x.readHooks()
	x.readFiles()
	x.fill(o)
	o.Looked, o.Pane, o.Raced = true, x.pane, x.seq != before
	if x.prompt.Goal == turn.Compact {
		var events []program.Event
		for _, e := range slices.Concat(x.hooks, x.files.Recorded) {
			events = append(events, e.Event)
		}
		o.Compaction = program.Compaction(x.terminal.Program, x.pane.Screen, events)
	}
	return err
}

// unchanged reports whether the last look at an agent that is at work still holds, as its window has printed nothing new.
// All of a run's turns learn that from one listing of its panes.
func (x *exchange) unchanged() bool {
	if x.machine.Phase != turn.Working || x.over || x.looked.IsZero() || !x.agent.Prompts {
		return false
	}
	p, alive := x.survey.find(x.server(), x.agent.Pane)
	return alive && int64(p.Activity) < x.looked.Unix()-1 && p.Command == x.terminal.Last.Command
}

// spent reports whether a claim is that of one of this run's own turns that is over.
func (x *exchange) spent(held mux.Claim) bool {
	_, live := x.claims.Load(held)
	return !live && strings.HasPrefix(string(held), string(mux.RunClaim(x.Run.ID, "")))
}

// readHooks reads the agent's record and its new events.
func (x *exchange) readHooks() error {
	if len(spooled(x.Run)) > 0 {
		if err := x.Run.Update(func(tx *state.Tx) error { unspool(tx, x.Run); return nil }); err != nil {
			return err
		}
	}
	return x.Run.View(func(tx *state.Tx) error {
		x.agent, _ = records.Get(tx, x.Agent.Name)
		events := eventsOf(x.Agent.Name)
		if x.journal.Parcel == nil && x.seq == 0 {
			x.seq = max(events.Last(tx), 8) - 8 // the last ones may be requests that are still open
		}
		for _, e := range events.After(tx, x.seq) {
			x.hooks, x.seq, x.looked = append(x.hooks, turn.Event(e)), e.Seq, time.Time{}
		}
		return nil
	})
}

func (x *exchange) readFiles() {
	if !pane.Readable(x.terminal.Program) {
		return
	}
	if x.pids == nil || x.files.Session == "" && time.Since(x.pidsAt) > 2*time.Second {
		x.pids, x.pidsAt = proc.TableBelow(x.agent.Pane.PID).Below(x.agent.Pane.PID), time.Now()
	}
	x.files.Refresh(x.terminal.Program, program.Conversation{
		PIDs: x.pids, Dir: x.agent.Scope.Dir, Session: x.agent.Session, Transcript: x.agent.Transcript, Getenv: x.Agent.getenv,
	}, x.journal, x.machine.Text)
}
