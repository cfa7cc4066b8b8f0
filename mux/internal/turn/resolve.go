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

func (x *exchangeStep) dialogKey() string {
	return fmt.Sprintf("dialog/%s/%d", x.Agent.Token, x.Agent.Dialog.Count)
}

// resolveQuestion gets the answer to a dialog that is no request from a person. A menu with an option that changes nothing needs none.
func (x *exchangeStep) resolveQuestion(shown screen.Dialog) {
	for _, routine := range []struct {
		meaning string
		applies bool
	}{{"wait", x.Pane.Reading.Ending != nil}, {"keep", true}, {"trust", x.TrustDir}} {
		if i, ok := programs.Option(shown, routine.meaning); ok && routine.applies {
			x.choose(shown, i, NoteDialog{})
			return
		}
	}
	if shown.Input == screen.Blocked || len(shown.Options) == 0 {
		x.leaveToPerson(shown)
		return
	}
	q := Question{Kind: "question", Text: strings.TrimSpace(shown.Question + "\n" + shown.Detail), Choices: shown.Options}
	if _, q.Free = programs.FreeText(shown); shown.Kind == screen.Wall {
		q.Kind = "wall"
	}
	if answer := x.ask(x.dialogKey(), q); answer != nil && slices.Contains(shown.Options, answer.Text) {
		x.choose(shown, slices.Index(shown.Options, answer.Text), NoteDialog{})
	} else if answer != nil {
		x.write(shown, answer.Text+" "+answer.Note)
	}
}

// resolvePermission gets the answer to a request from the policy, or else from a person.
func (x *exchangeStep) resolvePermission(shown screen.Dialog, request approve.Request) {
	allow, canAllow := programs.Option(shown, "allow")
	deny, canDeny := programs.Option(shown, "deny")
	if !canAllow || !canDeny || shown.Input == screen.Blocked {
		x.leaveToPerson(shown)
		return
	}
	if x.Verdict == nil {
		x.lacks(Need{Verdict: &request})
		return
	}
	d := Decision{Request: request, Verdict: *x.Verdict}
	if d.Verdict.Decision == approve.Ask && !x.hearPerson(&d) {
		return
	}
	if d.Verdict.Decision == approve.Deny {
		x.choose(shown, deny, NoteDialog{Decision: &d, Denial: denial(d.Verdict.Reason)})
	} else {
		x.choose(shown, allow, NoteDialog{Decision: &d, Denial: new("")})
	}
}

// hearPerson puts a request to a person, and reports whether their answer, or the lack of one, has settled it.
func (x *exchangeStep) hearPerson(d *Decision) bool {
	q := Question{
		Kind: "approval", Choices: []string{"allow", "allow-for-run", "deny"},
		Text: fmt.Sprintf("May %s do this? (%s)\n%s", x.Name, d.Verdict.Reason, Describe(d.Request)),
	}
	if x.Patience != nil {
		if q.Until = x.Agent.Dialog.Seen.Add(*x.Patience); !x.now.Before(q.Until) && x.question(x.dialogKey()).Answer == nil {
			x.do(Explain{})
			d.Lapsed, d.Verdict.Decision, d.Verdict.Reason = true, approve.Deny, fmt.Sprintf("nobody answered within %s; %s", *x.Patience, d.Verdict.Reason)
			return true
		}
	}
	answer := x.ask(x.dialogKey(), q)
	if answer == nil {
		return false
	}
	d.Verdict.Decision, d.Verdict.Reason, d.Grant = approve.Allow, "a person allowed it", answer.Text == "allow-for-run"
	if answer.Text == "deny" {
		d.Verdict.Decision, d.Verdict.Reason = approve.Deny, strings.TrimSuffix("a person denied it: "+answer.Note, ": ")
	}
	return true
}

// denial is what an agent is told afterwards, since declining a dialog ends its turn.
func denial(reason string) *string {
	return new(fmt.Sprintf("Your last request was not carried out (%s). Do not try it in another way. Go on without it, and give your answer as it was asked for.", reason))
}

// respond stages the keys of a response that the flow has chosen.
func (x *exchangeStep) respond(shown screen.Dialog, r Response) {
	if r.Choose == "" {
		x.write(shown, r.Text)
		return
	}
	var note NoteDialog
	option := r.Option(shown)
	if deny, ok := programs.Option(shown, "deny"); ok && option == deny {
		note.Denial = denial("the flow denied it")
	}
	x.choose(shown, option, note)
}

func (x *exchangeStep) choose(shown screen.Dialog, option int, note NoteDialog) {
	keys := x.Keys.Choose(shown, option)
	if keys == nil {
		x.leaveToPerson(shown)
		return
	}
	note.Dialog = x.Agent.Dialog
	x.stageKeys(note, keys, -1)
}

// write answers a question in words of one's own.
func (x *exchangeStep) write(shown screen.Dialog, text string) {
	if text = strings.Join(strings.Fields(screen.Sanitize(text)), " "); text == "" {
		x.do(Leave{"the answer is blank"})
		return
	}
	keys, _ := programs.FreeText(shown)
	note := NoteDialog{Dialog: x.Agent.Dialog}
	note.Dialog.Look = typedLook(shown)
	x.stageKeys(note, append(keys, text, "\r"), len(keys))
}

// stageKeys loads the keys into buffers and journals them. The one at the index text is pasted as text.
func (x *exchangeStep) stageKeys(note NoteDialog, presses []string, text int) {
	note.Dialog.Given, note.Dialog.Heard, note.Dialog.Keys, note.Load = note.Dialog.Count, x.seq(), nil, presses
	for i, press := range presses {
		k := Key{Buffer: fmt.Sprintf("rkflow-key-%s-%d", x.Nonce, i)}
		if i != text {
			k.Key = press
		}
		note.Dialog.Keys = append(note.Dialog.Keys, k)
	}
	x.acted = x.now
	x.do(note)
}

// leaveToPerson is for a dialog that no keys are known to answer.
func (x *exchangeStep) leaveToPerson(shown screen.Dialog) {
	answer := x.ask(x.dialogKey()+"/pane", Question{Kind: "wall", Choices: []string{"done"}, Text: fmt.Sprintf(
		"%s shows a dialog that has to be answered in its pane (rkflow attach %s %[1]s): %[3]s\n%s", x.Name, x.Run, shown.Question, x.Pane.tail(15))})
	if answer != nil {
		x.replaceDialog(Dialog{Count: x.Agent.Dialog.Count})
	}
}

// Reply is the machine that gives a flow's own answer to one dialog, and leaves once that dialog has gone.
type Reply struct {
	Exchange
	Response Response
}

// Step moves the dialog one step towards its answer.
func (r Reply) Step(o Observation, now time.Time) (Reply, []Action) {
	next := r
	x, d := next.start(o, now), o.Agent.Dialog
	switch over := r.Response.Dialog > 0 && (d.Count != r.Response.Dialog || d.Print == "" || x.Pane.Gone && d.Keys != nil); {
	case !x.looked():
	case over && r.Response.Choose != "policy" && d.Given != r.Response.Dialog:
		x.do(Leave{fmt.Sprintf("the dialog of %s went before it could be answered; nothing was pressed", r.Name)})
	case over:
		x.do(Explain{}, Leave{})
	case x.Pane.Gone:
		x.do(Leave{r.Name + " is gone"})
	case x.stop != nil:
		x.goOnStopping()
	default:
		x.handleDialog(r.Response)
	}
	return finish(x.step, r, next)
}
