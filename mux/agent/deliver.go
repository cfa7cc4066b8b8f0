package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

const (
	// echoPatience is how long a paste may take to show before a person is asked.
	echoPatience = 15 * time.Second

	// A program that says nothing of itself counts as started once its screen has
	// been still for a while: for longer, if it has not taken over the terminal.
	stillRaw       = time.Second
	stillCanonical = 3 * time.Second
)

// deliver moves the prompt one step towards the agent.
func (l *leg) deliver() error {
	if l.Parcel != nil && l.Parcel.Phase(l.view) == mux.Pasted {
		return l.submit()
	}
	why, person, err := l.gate()
	if err != nil {
		return err
	}
	if why != "" {
		why = fmt.Sprintf("the prompt for %s is held back: %s", l.Agent.Name, why)
		return l.idle(why, person)
	}
	if err := l.Desk.Clear(); err != nil {
		return err
	}

	if l.Parcel == nil {
		if err := l.courier.Stage(l.view, "rkflow-"+digest(l.Run.ID, l.key)); err != nil {
			return err
		}
	} else {
		l.courier.Note(l.view)
	}
	if err := l.markHere(); err != nil {
		return err
	}
	l.busy = time.Now()
	_, err = l.courier.Paste(l.view)
	return err
}

// markHere journals the parcel, and where the evidence stands.
func (l *leg) markHere() (err error) {
	l.recall(true)
	first := l.Parcel == nil
	j := journal{Token: l.agent.Token, Memory: l.agent.Memory, Parcel: &l.courier.Parcel, Mark: mark{
		Seq: l.seq, Writes: l.view.Writes, State: l.view.State, Transcript: l.memory.Transcript, Offset: l.memory.Size,
		Time: time.Now(), Cut: l.agent.Cut, Answer: l.doing() == program.Waiting,
	}}
	if !l.agent.Hooked || l.Agent.Ready != "" {
		if j.History, err = l.server.Tmux.Capture(l.view.ID, -1, true); err != nil {
			return err
		}
	}
	err = l.Run.Update(func(tx *state.Tx) error {
		legs.Put(tx, l.key, j)
		if r, _ := records.Get(tx, l.Agent.Name); !r.Turned {
			r.Turned, r.Rest = true, beforeCursor(l.view)
			records.Put(tx, r.Name, r)
		}
		if first {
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

// gate says why the prompt cannot be pasted now, and whether that is a person's
// doing. With no reason, the pane is claimed.
func (l *leg) gate() (why string, person bool, err error) {
	claim := l.claim(l.Turn)
	if held := mux.Claim(l.view.Claim); held != claim {
		if _, live := l.claims.Load(held); !live && strings.HasPrefix(string(held), string(mux.RunClaim(l.Run.ID, ""))) {
			err, l.view.Claim = l.server.Release(l.agent.Pane, held), ""
		}
		taken := false
		if err == nil {
			taken, err = l.server.Take(&l.view.Pane, claim)
		}
		if !taken {
			return "its pane is taken by " + held.String(), false, err
		}
	}
	if why := l.unready(); why != "" && (!l.Force || l.doing() == program.Unknown) {
		return why, false, nil
	}
	why = l.courier.Obstacle(l.view)
	if why == "" && l.drafted() {
		why = "its input line holds a draft; send or clear that"
	}
	return why, strings.Contains(why, "draft"), nil
}

// doing gives what the agent says it is doing, by the best source that it has.
func (l *leg) doing() program.State {
	shown, told := l.view.Reading.State, mux.StateOf(l.view.Pane).State
	if l.agent.Hooked && (l.agent.Prompts || mux.Known(l.agent.program()) || told == program.Unknown) {
		told = stateAfter(l.agent.Last)
	}
	if !mux.Known(l.agent.program()) {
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
	case doing == program.Waiting && (!l.follows || mux.Known(l.agent.program())):
		return "it waits for an answer in its pane"
	case doing != program.Unknown:
		return ""
	case mux.Known(l.agent.program()):
		return "it is starting"
	case l.shows(l.Agent.Busy):
		return "its screen matches busy"
	case l.Agent.Ready != "" && !l.shows(l.Agent.Ready):
		return "its screen does not match ready"
	case l.Agent.Ready != "" || l.agent.Turned:
		return ""
	}
	// The time counts from the launch, so that it passes however often the runner is replaced.
	still := stillRaw
	if proc.Canonical(l.view.TTY) && !l.agent.Shell {
		still = stillCanonical
	}
	quietSince := time.Unix(int64(l.view.Activity)+1, 0)
	if !l.still(still) && time.Since(quietSince) < still {
		return "it is starting"
	}
	return ""
}

// drafted reports whether the cursor of a program that rkflow does not know has
// moved along its input line.
func (l *leg) drafted() bool {
	rest := l.agent.Rest
	if mux.Known(l.agent.program()) || rest == "" || l.follows {
		return false
	}
	typed, ok := strings.CutPrefix(beforeCursor(l.view), rest)
	return ok && strings.TrimSpace(typed) != ""
}

// beforeCursor gives what the cursor's row shows to the left of it.
func beforeCursor(v mux.View) string {
	if v.CursorY >= len(v.Screen.Lines) {
		return ""
	}
	row := []rune(v.Screen.Lines[v.CursorY] + strings.Repeat(" ", v.CursorX))
	return string(row[:v.CursorX])
}

// shows reports whether the bottom of the screen matches a pattern.
func (l *leg) shows(pattern string) bool {
	if pattern == "" {
		return false
	}
	// tmux drops the spaces at the end of a row, where a pattern may look for one.
	rows := slices.Clone(l.view.Screen.Lines)
	if y := l.view.CursorY; y < len(rows) && len(rows[y]) < len(beforeCursor(l.view)) {
		rows[y] = beforeCursor(l.view)
	}
	re, err := regexp.Compile("(?m)" + pattern)
	return err == nil && (re.MatchString(l.view.Tail(shownRows)) || re.MatchString(strings.Join(rows[max(0, min(l.view.CursorY, len(rows))-1):], "\n")))
}

// shownRows is how many rows, from the bottom, ready and busy are matched against.
const shownRows = 6

// still reports whether the screen has not changed for so long.
func (l *leg) still(long time.Duration) bool {
	same := l.view.Capture == l.lastCapture
	if l.lastCapture = l.view.Capture; !same {
		l.changed = time.Now()
	}
	return time.Since(l.changed) >= long && (same || long > 0)
}

// submit sends the Enter once the echo shows. If it never does, a dialog may have dropped the paste.
func (l *leg) submit() error {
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
	return l.doubt("unseen", echoPatience, "its prompt was pasted, but does not show in its input box")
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
	l.courier.Discard()
	if answer.Text == "skip" {
		return l.finish(Outcome{Ending: Skipped})
	}
	return l.finish(Outcome{Ending: unsent})
}
