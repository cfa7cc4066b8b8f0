package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

const (
	// dialogSettle is how long a dialog must have shown before it takes keys.
	dialogSettle = 300 * time.Millisecond

	// hookWait is how long a permission dialog may show before its hook has told
	// of it. Claude Code draws the dialog while the hook is deciding.
	hookWait = 2500 * time.Millisecond

	// keyPatience is how long a dialog may outlast its answer before a person is called. It is
	// never answered again: a slow program would keep the spare key for its next one.
	keyPatience = 10 * time.Second
)

// dialog is the dialog that an agent shows, as far as rkflow has dealt with it.
type dialog struct {
	Count int       `json:"count"`           // numbers the agent's dialogs
	Print string    `json:"print,omitempty"` // what it asks; "" when none shows
	Seq   uint64    `json:"seq,omitempty"`   // the event that told of it
	Done  uint64    `json:"done,omitempty"`  // the last such event whose dialog is over
	Given int       `json:"given,omitempty"` // the last one that had its keys staged
	Seen  time.Time `json:"seen,omitzero"`
	Keys  []key     `json:"keys,omitempty"` // its answer
	Look  string    `json:"look,omitempty"` // what it shows, whatever told of it
}

// key is a key in a tmux buffer, which pressing it removes.
type key struct {
	Buffer string `json:"buffer"`
	Key    string `json:"key,omitempty"` // raw terminal input; with none, the buffer holds text to paste
}

// attend deals with a dialog, and reports whether there is one.
func (l *leg) attend() (bool, error) {
	shown, d := l.view.Reading.Dialog, l.agent.Dialog
	next := slices.IndexFunc(d.Keys, func(k key) bool { return slices.Contains(l.view.Buffers, k.Buffer) })
	if shown == nil {
		if d.Print == "" {
			return false, nil
		}
		// It may only be between two frames.
		if !l.lasted("no dialog", true, dialogSettle) && (next >= 0 || d.Keys == nil) {
			l.busy = time.Now().Add(-dialogSettle)
			return true, nil
		}
		return false, l.replace(dialog{Count: d.Count})
	}
	delete(l.timers, "no dialog")

	answered, done := d.Keys != nil && next < 0, d.Done
	if answered {
		done = max(done, d.Seq)
	}
	request, seq := l.requested(*shown, done)
	asks := fingerprint(*shown, request, seq)
	typing := next > 0 && shown.Kind == screen.Question // its own keys change what it shows
	look := fingerprint(*shown, approve.Request{Command: shown.Detail}, 0)
	lingers := answered && seq == 0 && (d.Look == look || d.Look == typedLook(*shown))
	switch {
	case l.lasted("lingers", lingers, keyPatience):
		return true, l.leaveToPerson(*shown)
	case lingers:
		return true, nil
	case l.view.InputOff:
		return true, l.idle(l.Agent.Name+" shows a dialog, and its pane has input switched off", false)
	case asks != d.Print && !typing:
		l.busy = time.Now().Add(-dialogSettle)
		return true, l.replace(dialog{Count: d.Count + 1, Print: asks, Look: look, Seq: seq, Seen: time.Now()})
	case next >= 0:
		time.Sleep(keyGap)
		l.busy = time.Now()
		return true, l.pressIfSame(d.Keys[next], *shown)
	case d.Keys != nil || age(d.Seen) < dialogSettle || l.only != 0 && l.only != d.Count:
		return true, nil
	case l.only != 0 && l.response.Choose != "policy":
		return true, l.respond(*shown)
	case shown.Kind == screen.Permission && seq == 0 && l.agent.Hooked && mux.Known(l.agent.program()) && age(d.Seen) < hookWait:
		return true, nil
	}
	return true, l.resolve(*shown, request)
}

// pressIfSame presses a key, unless a last look shows another dialog or none.
func (l *leg) pressIfSame(k key, shown screen.Dialog) error {
	v, err := l.agent.view(l.server)
	now := v.Reading.Dialog
	if err != nil || now == nil || now.Question != shown.Question || now.Detail != shown.Detail || v.Writes != l.view.Writes {
		return nil //nolint:nilerr // the next pass sees what has become of the pane
	}
	if k.Key == "" {
		_, err = l.server.Tmux.Paste(v.Unchanged(), k.Buffer, true)
	} else {
		_, err = l.server.Tmux.PasteKey(v.Unchanged(), k.Buffer, k.Key)
	}
	return err
}

// requested gives what a permission dialog asks for, and the event that told of
// it if one did. Programs show their requests oldest first.
func (l *leg) requested(shown screen.Dialog, done uint64) (request approve.Request, seq uint64) {
	if shown.Kind != screen.Permission {
		return request, 0
	}
	var open []approve.Request
	for _, e := range l.heard {
		if e.Request == nil || e.Settled || e.Seq <= done {
			continue
		}
		open = append(open, *e.Request)
		if seq == 0 && describe(program.Requested(shown, open[len(open)-1:])) == describe(*e.Request) {
			seq = e.Seq
		}
	}
	if seq == 0 {
		open = l.memory.Pending
	}
	return program.Requested(shown, open), seq
}

// fingerprint tells one dialog from another, whatever the pane's size and the highlighted option.
func fingerprint(d screen.Dialog, request approve.Request, seq uint64) string {
	if seq > 0 {
		return digest(fmt.Sprint(seq), describe(request))
	}
	return digest(strings.Join(strings.Fields(string(d.Kind)+d.Question+describe(request)+strings.Join(d.Options, "")), ""))
}

// typedLook is the Look of a question that is answered in words, which may take the place of an option.
func typedLook(d screen.Dialog) string {
	d.Options = nil
	return fingerprint(d, approve.Request{}, 0)
}

// replace notes that the dialog has changed. Keys that were meant for the old one go unpressed.
func (l *leg) replace(d dialog) (err error) {
	for _, k := range l.agent.Dialog.Keys {
		if slices.Contains(l.view.Buffers, k.Buffer) {
			l.server.Tmux.Discard(k.Buffer)
		}
	}
	l.agent, err = records.Change(l.Run.File, l.Agent.Name, func(r *Record) {
		if d.Done, d.Given = r.Dialog.Done, r.Dialog.Given; d.Seq != r.Dialog.Seq {
			d.Done = max(d.Done, r.Dialog.Seq)
		}
		r.Dialog = d
	})
	return cmp.Or(err, l.Desk.Clear())
}

func (l *leg) choose(shown screen.Dialog, option int, also func(*state.Tx)) error {
	keys := l.agent.program().Choose(shown, option)
	if keys == nil {
		return l.leaveToPerson(shown)
	}
	return l.stage(keys, -1, also)
}

// stage loads the keys into buffers and journals them, so that none is pressed
// twice. The one at the index text is pasted as text.
func (l *leg) stage(presses []string, text int, also func(*state.Tx)) error {
	d := l.agent.Dialog
	d.Given = d.Count
	for i, press := range presses {
		k := key{Buffer: "rkflow-key-" + mux.Token()}
		if i != text {
			k.Key, press = press, tmux.Trigger
		}
		if err := l.server.Tmux.Load(tmux.Buffer{Name: k.Buffer, Text: press}); err != nil {
			return err
		}
		d.Keys = append(d.Keys, k)
	}
	l.busy = time.Now()
	defer l.Bell.Wake(state.Logged)
	return l.Run.Update(func(tx *state.Tx) error {
		l.agent, _ = records.Get(tx, l.Agent.Name)
		l.agent.Dialog = d
		records.Put(tx, l.Agent.Name, l.agent)
		if also != nil {
			also(tx)
		}
		return nil
	})
}
