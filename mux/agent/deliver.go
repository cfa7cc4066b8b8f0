package agent

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// echoPatience is how long a paste may take to show before a person is asked.
const echoPatience = 15 * time.Second

// deliver moves the prompt one step towards the agent.
func (l *leg) deliver() error {
	if l.Parcel != nil && l.Parcel.Phase(l.view) == mux.Pasted {
		return l.submit()
	}
	why, person := l.gate()
	if why == "" && l.Knows != "" && l.Knows != l.agent.Memory {
		return l.finish(Outcome{Ending: Died, Text: "had to be started again, and no longer knows its task"})
	}
	staged := make(chan error, 1)
	view := l.view
	free := view.Claim == "" || strings.HasPrefix(view.Claim, string(mux.RunClaim(l.Run.ID, "")))
	if why == "" && free && l.Parcel == nil { // beside the claim, to save a call's time
		if l.Mark.Lines = !mux.Known(l.agent.program()) && !l.agent.Shell && !l.passive && proc.ByLines(view.TTY); l.Mark.Lines {
			l.flatten()
		}
		go func() { staged <- l.courier.Stage(view, "rkflow-"+digest(l.Run.ID, l.key)) }()
	} else {
		l.courier.Note(view)
		staged <- nil
	}
	holder, err := l.take()
	if err := errors.Join(err, <-staged); err != nil {
		return err
	}
	switch {
	case holder != "":
		why, person = "its pane is taken by "+holder.String(), false
	case why == "" && !free: // the claim has only just come free
		return nil
	}
	if why != "" {
		return l.idle(fmt.Sprintf("the prompt for %s is held back: %s", l.Agent.Name, why), person)
	}
	if err := l.Desk.Clear(); err != nil {
		return err
	}
	if err := l.markHere(); err != nil {
		return err
	}
	l.busy = time.Now()
	_, err = l.courier.Paste(l.view)
	return err
}

// flatten makes one line of the text, for a program that would take each line for a prompt.
func (l *leg) flatten() {
	l.courier.Text = strings.ReplaceAll(strings.Trim(l.courier.Text, "\n"), "\n", " ")
}

// markHere journals the parcel, and where the evidence stands.
func (l *leg) markHere() (err error) {
	l.recall(true)
	first := l.Parcel == nil
	j := journal{Token: l.agent.Token, Memory: l.agent.Memory, Parcel: &l.courier.Parcel, Mark: mark{
		Seq: l.seq, Writes: l.view.Writes, State: l.view.State, Transcript: l.memory.Transcript, Offset: l.memory.Size,
		Time: time.Now(), Cut: l.agent.Cut, Lines: l.Mark.Lines, Answer: l.doing() == program.Waiting,
	}}
	if !l.agent.Hooked || l.Agent.Ready != "" || l.passive {
		if j.History, err = l.server.Tmux.Capture(l.view.ID, -1, true); err != nil {
			return err
		}
	}
	err = l.Run.Update(func(tx *state.Tx) error {
		legs.Put(tx, l.key, j)
		if sents.Delete(tx, l.Agent.Name); l.passive {
			sents.Put(tx, l.Agent.Name, sent{Leg: l.key, Text: l.prompt, History: j.History, Staged: l.noEnter})
		}
		if first {
			r, _ := records.Get(tx, l.Agent.Name)
			if r.Turns++; r.Turns == 1 {
				r.Rest = beforeCursor(l.view)
			}
			r.Warm = true
			records.Put(tx, r.Name, r)
			state.Log(tx, state.Entry{Kind: state.Prompted, Step: l.Desk.Step, Agent: l.Agent.Name, Text: l.prompt})
		}
		return nil
	})
	if err == nil {
		l.journal = j
		l.heard, l.told, l.recalled, l.written, l.transcript, l.offset = nil, account{}, nil, account{}, j.Mark.Transcript, j.Mark.Offset
	}
	return err
}

// submit sends the Enter once the echo shows. If it never does, a dialog may have dropped the paste.
func (l *leg) submit() error {
	if l.arrived() { // a person has pressed Enter
		l.courier.Discard()
		return nil
	} else if l.view.InputOff {
		return l.idle("the prompt for "+l.Agent.Name+" is held back: its pane has input switched off", false)
	}
	if l.noEnter && l.courier.Echoed(l.view) {
		return nil
	}
	sent, err := l.courier.Submit(l.view)
	if sent {
		l.entered, l.busy = true, time.Now()
		if l.agent.Prompts { // its hook will ring
			l.busy = l.busy.Add(-200 * time.Millisecond)
		}
	}
	if err != nil || sent || l.courier.Echoed(l.view) {
		return cmp.Or(err, l.Desk.Clear())
	}
	what := "its prompt was pasted, but does not show in its input box"
	if mux.Drafted(l.view) {
		what = "its prompt was pasted, but its input box holds something else, which either answer clears"
	}
	return l.doubt("unseen", echoPatience, what)
}

// doubt asks a person about the prompt's fate, once the doubt has lasted so long.
func (l *leg) doubt(key string, patience time.Duration, what string) error {
	key = fmt.Sprintf("%s/%s", digest(l.key), key)
	known, err := l.Desk.Knows(key)
	if err != nil || !known && !l.lasted(key, true, patience) {
		return err
	}
	answer, err := l.Desk.Ask(key, state.Question{
		Kind: state.UnknownFate, Agent: l.Agent.Name, Choices: []string{"rerun", "skip"},
		Text: fmt.Sprintf("It is not known what %s did: %s. Send the prompt again (rerun), or go on with an empty reply (skip)?\n%s",
			l.Agent.Name, what, l.view.Tail(12)),
	})
	if answer == nil {
		return err
	}
	if l.view.ID != "" && l.view.Reading.Dialog == nil && !l.arrived() { // what may stand in its box must not go with the next prompt
		if err := l.clearBox(); err != nil {
			return err
		}
	}
	if answer.Text == "skip" {
		return l.finish(Outcome{Ending: Skipped})
	}
	return l.finish(Outcome{Ending: unsent})
}
