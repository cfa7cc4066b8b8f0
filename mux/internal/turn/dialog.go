package turn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// Dialog is the dialog that an agent shows, as far as rkflow has dealt with it.
type Dialog struct {
	Count int    // numbers the agent's dialogs
	Print string // names what it asks; "" when none shows
	Seq   uint64 // the event that told of it
	Done  uint64 // the last such event whose dialog is over
	Given int    // the last dialog that had its keys staged
	Seen  time.Time
	Keys  []Key  // its answer
	Look  string // names what it shows, whatever told of it
	Heard uint64 // the agent's last event when the keys were staged
}

// Key is a key in a tmux buffer, which pressing it removes. So no dialog is answered twice.
type Key struct {
	Buffer string
	Key    string // raw terminal input; with none, the buffer holds text to paste
}

// Chooser knows the keys that pick an option of a program's dialog.
type Chooser interface {
	Choose(d screen.Dialog, option int) []string
}

// Response is a flow's own answer to a dialog. The zero value leaves every dialog to the policy and to a person.
type Response struct {
	Dialog int    // the Count of the one dialog that it is for; -1 for none, to have a dialog only numbered
	Choose string // policy, allow, always, deny, or an option's text
	Text   string
}

// Option finds the option by its meaning, its text, or the start of its text alone. It is -1 if there is no one such.
func (r Response) Option(d screen.Dialog) int {
	if i, ok := programs.Option(d, r.Choose); ok {
		return i
	}
	if i := slices.IndexFunc(d.Options, func(o string) bool { return strings.EqualFold(o, r.Choose) }); i >= 0 {
		return i
	}
	starts := func(o string) bool { return strings.HasPrefix(strings.ToLower(o), strings.ToLower(r.Choose)) }
	if i := slices.IndexFunc(d.Options, starts); i >= 0 && !slices.ContainsFunc(d.Options[i+1:], starts) {
		return i
	}
	return -1
}

// handleDialog moves a dialog one step towards its answer, and reports whether there is one.
func (x *exchangeStep) handleDialog(r Response) bool {
	shown, d := x.Pane.Reading.Dialog, x.Agent.Dialog
	next := slices.IndexFunc(d.Keys, func(k Key) bool { return slices.Contains(x.Pane.Buffers, k.Buffer) })
	if shown == nil {
		if d.Print == "" {
			return false
		}
		if !x.lasted(noDialogTimer, true, x.Timings.DialogSettle) && (next >= 0 || d.Keys == nil) { // it may be between two frames
			x.lookAgainIn(x.Timings.DialogSettle / 4)
			return true
		}
		x.replaceDialog(Dialog{Count: d.Count})
		return false
	}
	x.reset(noDialogTimer)

	answered, done := d.Keys != nil && next < 0, d.Done
	if answered {
		done = max(done, d.Seq)
	}
	request, seq := x.requested(*shown, done)
	asks := fingerprint(*shown, request, seq)
	typing := next > 0 && shown.Kind == screen.Question // its own keys change what it shows
	look := fingerprint(*shown, approve.Request{Command: shown.Detail}, 0)
	anew := answered && d.Heard > 0 && slices.ContainsFunc(x.Hooks, func(e Event) bool { return e.Kind == programs.Question && e.Seq > d.Heard })
	lingers := answered && seq == 0 && !anew && (d.Look == look || d.Look == typedLook(*shown))
	changed := asks != d.Print && !typing
	settled := x.lasted(changedDialogTimer, changed && next >= 0, x.Timings.DialogSettle)
	switch {
	case x.lasted(answeredDialogTimer, lingers, x.Timings.DialogGone):
		x.leaveToPerson(*shown)
	case lingers:
	case x.Pane.InputOff:
		x.waitOrStall(x.Name+" shows a dialog, and its pane has input switched off", false)
	case changed && next >= 0 && !settled: // it may be a half-drawn frame, so the answer's keys are kept, and none is pressed
		x.lookAgainIn(x.Timings.DialogSettle / 4)
	case changed, anew: // only its event tells a question from the same one before it
		x.lookAgainIn(x.Timings.DialogSettle / 4)
		x.replaceDialog(Dialog{Count: d.Count + 1, Print: asks, Look: look, Seq: seq, Seen: x.now})
	case next >= 0:
		x.pressKey(d.Keys[next], *shown)
	case d.Keys != nil || x.age(d.Seen) < x.Timings.DialogSettle || r.Dialog != 0 && r.Dialog != d.Count:
	case r.Dialog != 0 && r.Choose != "policy":
		x.respond(*shown, r)
	case shown.Kind == screen.Permission && seq == 0 && x.Agent.Hooked && x.Readable && x.age(d.Seen) < x.Timings.DialogHook:
	case shown.Kind == screen.Permission:
		x.resolvePermission(*shown, request)
	default:
		x.resolveQuestion(*shown)
	}
	return true
}

// pressKey presses a key, unless a last look shows another dialog or none.
func (x *exchangeStep) pressKey(k Key, shown screen.Dialog) {
	if x.lookAgainIn(x.Timings.KeyGap / 2); !x.lasted(keyTimer, true, x.Timings.KeyGap) {
		return
	}
	if x.Again == nil {
		x.lacks(Need{Again: true})
		return
	}
	if now := x.Again.Reading.Dialog; now != nil && now.Question == shown.Question && now.Detail == shown.Detail && x.Again.Writes == x.Pane.Writes {
		x.reset(keyTimer)
		x.acted = x.now
		x.do(Paste{Buffer: k.Buffer, Key: k.Key, Bracketed: k.Key == ""})
	}
}

// requested gives what a permission dialog asks for, and the event that told of
// it if one did. Programs show their requests oldest first.
func (x *exchangeStep) requested(shown screen.Dialog, done uint64) (request approve.Request, seq uint64) {
	if shown.Kind != screen.Permission {
		return request, 0
	}
	var open []approve.Request
	for _, e := range x.Hooks {
		if e.Request == nil || e.Settled || e.Seq <= done {
			continue
		}
		open = append(open, *e.Request)
		if seq == 0 && Describe(programs.Requested(shown, open[len(open)-1:])) == Describe(*e.Request) {
			seq = e.Seq
		}
	}
	if seq == 0 {
		open = x.Files.Pending
	}
	return programs.Requested(shown, open), seq
}

// Describe shows a request to a person.
func Describe(r approve.Request) string {
	switch r.Kind {
	case approve.Edit:
		return "edit " + strings.Join(r.Paths, ", ")
	case approve.Tool:
		return strings.TrimSpace(r.Tool + " " + r.Command)
	default:
		return r.Command
	}
}

// fingerprint tells one dialog from another, whatever the pane's size and the highlighted option.
func fingerprint(d screen.Dialog, request approve.Request, seq uint64) string {
	if seq > 0 {
		return Digest(fmt.Sprint(seq), Describe(request))
	}
	return Digest(strings.Join(strings.Fields(string(d.Kind)+d.Question+Describe(request)+strings.Join(d.Options, "")), ""))
}

// typedLook is the Look of a question that is answered in words, which may take the place of an option.
func typedLook(d screen.Dialog) string {
	d.Options = nil
	return fingerprint(d, approve.Request{}, 0)
}

// replaceDialog notes that the dialog has changed. Keys that were meant for the old one go unpressed.
func (x *exchangeStep) replaceDialog(d Dialog) {
	old := x.Agent.Dialog
	for _, k := range old.Keys {
		if slices.Contains(x.Pane.Buffers, k.Buffer) {
			x.do(Discard{[]string{k.Buffer}})
		}
	}
	if d.Done, d.Given = old.Done, old.Given; d.Seq != old.Seq {
		d.Done = max(d.Done, old.Seq)
	}
	x.reset(keyTimer)
	x.do(NoteDialog{Dialog: d}, Explain{})
}
