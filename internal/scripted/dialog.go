package scripted

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// The answers to a dialog that are not an option's own text.
const (
	allow  = "allow"
	deny   = "deny"
	cancel = "cancel"
)

type answer struct {
	value string
	by    string // the key, or "hook"
}

type option struct {
	label string
	value string // empty for the option that waits for typed text
}

// dialog is a list of options that takes the keyboard.
type dialog struct {
	request  Request // zero for the wall and a menu
	menu     bool
	options  []option
	selected int
	deafFor  time.Duration // keys are dropped for so long after it appears
	staging  bool          // a paste goes to the input box, which then takes the keys

	shownAt time.Time
	answer  chan answer
}

func (d *dialog) isWall() bool { return d.request.subject() == "" && !d.menu }

// offer shows a menu, if it has options, until one is picked.
func (a *agent) offer(options []string) {
	if len(options) == 0 {
		return
	}
	d := &dialog{menu: true, answer: make(chan answer, 1)}
	for _, label := range options {
		d.options = append(d.options, option{label, label})
	}
	a.open(d)
	a.await(context.Background(), d)
}

// popUp puts the script's Popup over the input box. The caller holds the lock.
func (a *agent) popUp() {
	r := a.script.Popup
	if r.subject() == "" {
		return
	}
	a.script.Popup = Request{}
	d := a.persona.dialog(r)
	d.answer, d.staging = make(chan answer, 1), false
	a.view.dialog, d.shownAt = d, time.Now()
	a.log.note(Shown, r.subject(), "")
	go a.await(context.Background(), d)
}

func wall() *dialog {
	return &dialog{options: []option{{"No, exit", deny}, {"Yes, I trust this folder", allow}}}
}

func question(r Request) *dialog {
	d := &dialog{request: r}
	for _, label := range r.Options {
		d.options = append(d.options, option{label, label})
	}
	d.options = append(d.options, option{label: "Type something else"})
	return d
}

// addOptions lists a dialog's options, with the cursor on the selected one.
func (f *frame) addOptions(d *dialog, indent string, focused bool) {
	for i, o := range d.options {
		mark, label := "  ", printable(o.label)
		if !d.isWall() {
			label = strconv.Itoa(i+1) + ". " + label
		}
		if focused && i == d.selected {
			mark, f.cursor, f.before = "❯ ", len(f.lines), indent
		}
		f.add(indent + mark + label)
	}
}

// ask reports a request, and waits for a hook or a key to answer it.
func (a *agent) ask(ctx context.Context, r Request) answer {
	a.log.note(Asked, r.subject(), "")
	d := a.persona.dialog(r)
	d.answer = make(chan answer, 2)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	undecided := make(chan struct{})
	report := func() {
		if ans, decided := a.persona.request(ctx, r); decided {
			d.answer <- ans
		} else {
			close(undecided)
		}
	}
	if a.claude == nil {
		a.open(d)
		report()
		return a.await(ctx, d)
	}
	// Claude's hook comes first, but a slow one does not hold the dialog back.
	go report()
	select {
	case ans := <-d.answer:
		d.answer <- ans
	case <-ctx.Done():
	case <-undecided:
		a.open(d)
	case <-time.After(400 * time.Millisecond):
		a.open(d)
	}
	return a.await(ctx, d)
}

func (a *agent) open(d *dialog) {
	a.show("", func(v *view) { v.dialog, d.shownAt = d, time.Now() })
	if d.isWall() {
		a.log.note(Shown, "wall", "")
	} else {
		a.log.note(Shown, d.request.subject(), "")
	}
}

func (a *agent) await(ctx context.Context, d *dialog) answer {
	ans := answer{cancel, "Escape"}
	var closed <-chan time.Time
	if ms := d.request.CloseMS; ms > 0 {
		closed = time.After(time.Duration(ms) * time.Millisecond)
	}
	select {
	case <-closed:
		ans = answer{allow, "elsewhere"}
	case ans = <-d.answer:
	case <-ctx.Done():
	}
	a.show("", func(v *view) { v.dialog = nil })
	a.log.note(Answered, ans.value, ans.by)
	return ans
}

func (a *agent) takeInDialog(in input) {
	d, text := a.view.dialog, a.view.box.text()
	isQuestion := d.request.Question != ""
	typing := text != "" && (isQuestion || d.staging) || d.options[d.selected].value == ""
	digit, _ := strconv.Atoi(in.text)
	settle := func(value string) {
		if value != "" {
			a.view.dialog = nil
			d.answer <- answer{value, in.String()}
		}
	}
	switch {
	case !in.pasted && time.Since(d.shownAt) < d.deafFor:
		a.log.note(Stray, in.String(), "dialog")
	case in.key == "Escape" || in.key == "C-c" && !typing:
		settle(cancel)
	case in.key == "Up":
		d.selected = max(d.selected-1, 0)
	case in.key == "Down":
		d.selected = min(d.selected+1, len(d.options)-1)
	case isQuestion && typing && in.key == "Enter":
		a.view.box = nil
		settle(strings.TrimSpace(text))
	case isQuestion && (typing || in.pasted):
		a.edit(in)
	case d.staging && (typing || in.pasted):
		a.log.note(Stray, in.String(), "dialog")
		a.edit(in)
	case in.key == "Enter":
		settle(d.options[d.selected].value)
	case !in.pasted && !d.isWall() && 1 <= digit && digit <= len(d.options):
		d.selected = digit - 1
		settle(d.options[d.selected].value)
	default:
		a.log.note(Stray, in.String(), "dialog")
	}
}
