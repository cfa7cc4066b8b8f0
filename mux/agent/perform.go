package agent

import (
	"cmp"
	"errors"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Perform performs one action.
func (x *exchange) Perform(action turn.Action) (done bool, err error) {
	switch a := action.(type) {
	case turn.Claim:
		return x.take(a.Stage)
	case turn.Launch:
		err = x.launch()
	case turn.Write:
		err = x.write(a)
	case turn.NoteDialog:
		err = x.noteDialog(a)
	case turn.Finish:
		err = x.finish(a)
	case turn.Ask:
		q := a.Question
		_, err = x.Desk.Ask(a.Key, state.Question{Kind: state.QuestionKind(q.Kind), Agent: x.Agent.Name, Text: q.Text, Choices: q.Choices, Free: q.Free, Until: q.Until})
	case turn.Forget:
		err = x.Desk.Forget(a.Key)
	case turn.Explain:
		if a.Held {
			return true, x.Desk.Hold(a.Why)
		}
		err = x.Desk.Explain(a.Why)
	default:
		return x.terminal.Perform(action)
	}
	return true, err
}

func (x *exchange) launch() (err error) {
	x.agent, err = x.Start(x.wanted)
	x.launched, x.pids = x.launched || err == nil, nil // one that tmux has not answered is tried again
	x.terminal.Tmux, x.terminal.Ref = x.server().Tmux, x.agent.Pane
	return err
}

// take claims the pane, and beside that loads a parcel.
func (x *exchange) take(stage *turn.Stage) (bool, error) {
	staged, look := make(chan error, 1), x.terminal.Last
	if stage != nil {
		go func() { staged <- x.terminal.Stage(look, *stage) }()
	} else {
		staged <- nil
	}
	var err error
	if held := mux.Claim(look.Claim); held != x.claim(x.Turn) && x.spent(held) {
		err, x.terminal.Last.Claim = x.server().Release(x.agent.Pane, held), ""
	}
	taken, failed := x.server().Take(&x.terminal.Last.Pane, x.claim(x.Turn))
	return taken, errors.Join(err, failed, <-staged)
}

// write stores the journal. From then on the evidence is what comes after its mark.
func (x *exchange) write(w turn.Write) error {
	name, goal := x.Agent.Name, x.prompt.Goal
	err := x.Run.Update(func(tx *state.Tx) error {
		if journals.Put(tx, x.prompt.Key, w.Journal); w.Journal.Check != nil {
			state.Log(tx, state.Entry{Kind: state.Said, Step: x.Desk.Step, Text: name + " is asked whether it still waits for its background work"})
			return nil
		}
		if sents.Delete(tx, name); goal == turn.Submit || goal == turn.Draft {
			sents.Put(tx, name, sent{Exchange: x.prompt.Key, Text: x.prompt.Text, History: w.Journal.History, Staged: goal == turn.Draft})
		}
		if w.First {
			r, _ := records.Get(tx, name)
			if r.Turns++; r.Turns == 1 {
				r.Rest = x.pane.BeforeCursor()
			}
			if !r.Warm && !r.Prompts {
				r.noteHelpers()
			}
			if r.Warm, r.Latest = true, x.prompt.Key; goal == turn.Converse {
				r.Exchange = x.prompt.Key
			}
			records.Put(tx, name, r)
			state.Log(tx, state.Entry{Kind: state.Prompted, Step: x.Desk.Step, Agent: name, Verb: r.Program, Text: x.prompt.Text})
		}
		return nil
	})
	if err == nil {
		x.journal, x.hooks = w.Journal, nil
		x.files.Follow(w.Journal.Mark)
	}
	return err
}

func (x *exchange) noteDialog(n turn.NoteDialog) error {
	for i, text := range n.Load {
		if n.Dialog.Keys[i].Key != "" {
			text = tmux.Trigger
		}
		if err := x.terminal.Tmux.Load(tmux.Buffer{Name: n.Dialog.Keys[i].Buffer, Text: text}); err != nil {
			return err
		}
	}
	defer x.Bell.Wake(state.Logged)
	return x.Run.Update(func(tx *state.Tx) error {
		x.agent, _ = records.Get(tx, x.Agent.Name)
		x.agent.Dialog = storedDialog(n.Dialog)
		records.Put(tx, x.Agent.Name, x.agent)
		if d := n.Decision; d != nil {
			if logDecision(tx, x.Agent.Name, d.Request, d.Verdict); d.Grant {
				grants.Put(tx, turn.Digest(string(d.Request.Kind), turn.Describe(d.Request)), d.Request)
			} else if d.Lapsed {
				state.Log(tx, state.Entry{Kind: state.Said, Agent: x.Agent.Name, Incident: state.Unanswered, Text: x.Agent.Name + " was denied this, as nobody answered: " + turn.Describe(d.Request)})
			}
		}
		if n.Denial != nil && x.journal.Parcel != nil {
			x.journal.Denial = *n.Denial
			journals.Put(tx, x.prompt.Key, x.journal)
		}
		return nil
	})
}

func (x *exchange) judge(request approve.Request) (approve.Verdict, error) {
	var granted []approve.Request
	if err := x.Run.View(func(tx *state.Tx) error { granted = grants.All(tx, ""); return nil }); err != nil {
		return approve.Verdict{}, err
	}
	return x.decide(granted, request), nil
}

// finish stores the outcome. If no hook has told of the end, it writes the agent's state in the hook's stead.
func (x *exchange) finish(f turn.Finish) error {
	out, look := f.Outcome, x.terminal.Last
	if out.Program = x.agent.Program; out.Ending == turn.Stopped && x.replaced {
		out.Ending, out.Next = turn.Replaced, turn.GoOn
	}
	untold := x.agent.Hooked && f.Entered && out.Ending != turn.Questioned && out.Ending != turn.Died && turn.StateAfter(x.agent.Last) != program.Idle
	if untold && look.ID != "" {
		_, _ = x.terminal.Tmux.Guarded(look.Unchanged(), mux.SetState(look.ID, program.Idle, mux.StateOf(look.Pane).PID)) // a hook may have come after all
	}
	if err := x.Desk.Clear(); err != nil {
		return err
	}
	done := turn.Journal{Token: x.journal.Token, Memory: x.journal.Memory, Arrived: f.Arrived, Outcome: &out}
	err := x.Run.Update(func(tx *state.Tx) error {
		journals.Put(tx, x.prompt.Key, done)
		if x.prompt.Goal == turn.Converse && out.Next == "" && out.Ending != turn.Unsent {
			x.claim(x.Turn).Spend(tx)
		}
		if f.Arrived && out.Ending == turn.Replied && x.prompt.Goal != turn.Compact {
			x.heard(tx, out.Text)
		} else if (f.Arrived || out.Next != "" && out.Ending != turn.Replaced) && !x.mayForget(out.Ending) {
			x.heard(tx, "")
		}
		if f.Arrived && out.Tokens > 0 {
			state.Spend(tx, out.Tokens)
		}
		r, found := records.Get(tx, x.Agent.Name)
		if !found || r.Token != x.agent.Token {
			return nil
		}
		last := eventsOf(r.Name).Last(tx)
		if untold && last == x.seq {
			r.Last, r.Cut = program.Interrupted, out.Ending != turn.Replied && out.Ending != turn.Empty
		}
		// A program that reports only its replies will still report this turn's.
		r.Cut = r.Cut || f.Entered && out.Ending == turn.Stopped && r.Hooked && !r.Prompts && !mux.Known(r.program()) && last == x.journal.Mark.Seq
		if r.Transcript == "" && x.files.Transcript != "" {
			r.Session, r.Transcript = x.files.Session, x.files.Transcript
		}
		r.Replied = out.At
		r.Dialog = dialog{Count: r.Dialog.Count, Done: cmp.Or(x.seq, r.Dialog.Done), Given: r.Dialog.Given}
		records.Put(tx, r.Name, r)
		return nil
	})
	if err != nil {
		return err
	}
	if p := x.journal.Parcel; p != nil && !f.Entered { // only now: with its buffers gone, a prompt reads as sent
		x.terminal.Tmux.Discard(p.Text, p.Enter)
	}
	x.journal, x.entered = done, f.Entered
	return nil
}
