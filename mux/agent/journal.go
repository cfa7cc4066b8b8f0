package agent

import (
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// journal is what survives of a leg. It is first written just before the paste.
type journal struct {
	Token   string      `json:"token"`  // the launch that it went to
	Memory  string      `json:"memory"` // Record.Memory then
	Parcel  *mux.Parcel `json:"parcel,omitempty"`
	Mark    mark        `json:"mark,omitzero"`
	History string      `json:"history,omitempty"` // the pane's text before the paste, if the reply may have to be read from it
	Denial  string      `json:"denial,omitempty"`  // what to tell the agent if its turn ends at a request that was denied
	Arrived bool        `json:"arrived,omitempty"`
	Outcome *Outcome    `json:"outcome,omitempty"`
}

// mark is where each source of evidence stood before the paste. Only what comes after counts.
type mark struct {
	Seq        uint64    `json:"seq,omitempty"`
	Writes     int       `json:"writes,omitempty"`
	State      string    `json:"state,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	Offset     int64     `json:"offset,omitempty"`
	Time       time.Time `json:"time"`
	Cut        bool      `json:"cut,omitempty"`    // the turn before may still report its end
	Lines      bool      `json:"lines,omitempty"`  // the program reads by lines, so the text went as one
	Answer     bool      `json:"answer,omitempty"` // the text answers the agent's question, inside its turn
}

const legs state.Table[journal] = "legs"

func legKey(address string, n int) string { return fmt.Sprintf("%s#%d", address, n) }

// finish journals the outcome. If no hook told of the end, it does so in the hook's stead.
func (l *leg) finish(out Outcome) error {
	if out.Ending == Interrupted && l.Denial != "" {
		out = Outcome{Ending: denied, Next: l.Denial}
	}
	if out.Memory = l.Memory; l.memory.Tokens != nil {
		out.Tokens = *l.memory.Tokens
	}
	for _, e := range l.heard {
		if e.Kind == program.Reply && out.Ending == Replied && stateAfter(l.agent.Last) == program.Idle {
			out.At = e.Time
		}
	}
	arrived := l.Arrived || l.arrived() && !l.returned || out.Ending == Replied
	silent := l.agent.Hooked && l.entered && out.Ending != asked && out.Ending != Died && stateAfter(l.agent.Last) != program.Idle
	if silent {
		_, _ = l.server.Tmux.Guarded(l.view.Unchanged(), mux.SetState(l.view.ID, program.Idle, mux.StateOf(l.view.Pane).PID))
	}
	if err := l.Desk.Clear(); err != nil {
		return err
	}
	done := journal{Token: l.Token, Memory: l.Memory, Arrived: arrived, Outcome: &out}
	err := l.Run.Update(func(tx *state.Tx) error {
		legs.Put(tx, l.key, done)
		if l.spends && out.Next == "" && out.Ending != unsent {
			l.claim(l.Turn).Spend(tx)
		}
		if arrived && out.Tokens > 0 {
			state.Spend(tx, out.Tokens)
		}
		if r, found := records.Get(tx, l.Agent.Name); found && r.Token == l.agent.Token {
			if silent && eventsOf(r.Name).Last(tx) == l.seq {
				r.Last, r.Cut = program.Interrupted, out.Ending != Replied
			}
			if l.entered && out.Ending == Stopped && r.Hooked && !r.Prompts && !mux.Known(r.program()) && eventsOf(r.Name).Last(tx) == l.Mark.Seq {
				r.Cut = true
			}
			if l.memory.Transcript != "" && r.Transcript == "" {
				r.Session, r.Transcript = l.memory.Session, l.memory.Transcript
			}
			r.Dialog = dialog{Count: r.Dialog.Count, Done: l.seq, Given: r.Dialog.Given}
			records.Put(tx, r.Name, r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if l.Parcel != nil && !l.entered { // only now: with its buffers gone, a prompt reads as sent
		l.courier.Discard()
	}
	l.journal = done
	return nil
}
