package scripted

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Patterns for the screens of every way of reporting but Claude. As in real
// programs, the input box stays on the screen during a turn.
const (
	ReadyPattern = `(?m)^scripted>`
	BusyPattern  = `(?m)^working\.\.\.`
)

// plain is a program that rkflow knows nothing about.
type plain struct {
	report Report
	log    logger
}

func (*plain) banner() string { return "This agent is scripted: no model is behind it." }

func (*plain) printed(kind Kind, text string) string {
	switch kind {
	case Prompted:
		return "you: " + text
	case Interrupted:
		return "interrupted"
	}
	return strings.TrimSuffix(text, "\n")
}

func (*plain) layout(v view) frame {
	var f frame
	switch d := v.dialog; {
	case d != nil:
		f.add(wrap(title(d.request), v.cols)...)
		f.addOptions(d, "", true)
		f.add("↑/↓ to navigate · enter to select · esc to cancel")
		if d.request.Question != "" && len(v.box) > 0 {
			f.addBox(v, "  ")
		}
	case !v.booting:
		if v.busy {
			f.add("working...")
		}
		const mark = "scripted> "
		v.cols = max(v.cols-len(mark)+2, 5)
		f.addBox(v, mark)
	}
	return f
}

func title(r Request) string {
	switch {
	case r.Command != "":
		return "May I run " + r.Command + "?"
	case r.Edit != "":
		return "May I write " + r.Edit + "?"
	}
	return cmp.Or(r.Question, "Trust this folder?")
}

func (*plain) dialog(r Request) *dialog {
	if r.Question != "" {
		return question(r)
	}
	return &dialog{request: r, options: []option{{"Yes", allow}, {"No", deny}}}
}

func (p *plain) ready() {
	p.tell("ready", "idle", "")
	p.log.note(Ready, "", "")
}

func (p *plain) begin(prompt draft, hook bool) {
	if hook {
		p.tell("active", "active", prompt.text())
	}
}

func (p *plain) request(_ context.Context, r Request) (answer, bool) {
	p.tell("waiting", "waiting", title(r))
	return answer{}, false
}

// resume has no custom event: `active` would announce a new prompt.
func (p *plain) resume(Request, answer) { p.tell("", "active", "") }

func (p *plain) end(o outcome, hook bool) {
	switch {
	case !hook:
	case o.kind == Replied:
		p.tell("idle", "idle", o.text)
	case o.kind == Failed:
		p.tell("error", "idle", o.text)
	default:
		p.tell("error", "idle", "interrupted")
	}
}

func (*plain) leave(string) {}

// tell reports a custom hook's event, or the pane option's state.
func (p *plain) tell(event, state, text string) {
	ctx := context.Background()
	switch {
	case p.report == Option:
		value := fmt.Sprintf("%s:%d:%d", state, time.Now().Unix(), os.Getpid())
		p.log.hook(ctx, nil, cmp.Or(os.Getenv("RKFLOW_TMUX"), "tmux"),
			"set-option", "-p", "-t", os.Getenv("TMUX_PANE"), "@rk_pane_agent_state", value)
	case p.report != Silent && event != "":
		p.log.hook(ctx, []byte(text), os.Getenv("RKFLOW_BIN"), "hook", "custom", event)
	}
}

// hook runs a command, and gives its output. A failure is only logged, as no
// agent program stops for one.
func (l logger) hook(ctx context.Context, stdin []byte, argv ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(stdin), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil && ctx.Err() == nil {
		l.note(HookFailed, fmt.Sprintf("%q: %v", argv, err), stderr.String())
	}
	return out
}
