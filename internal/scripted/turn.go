package scripted

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// outcome is how a turn ended.
type outcome struct {
	kind    Kind   // Replied, Failed or Interrupted
	text    string // of an interrupt: the declined request
	limited bool
	tokens  int

	takenBack bool // Claude was interrupted before any output: only the prompt, back in the box, shows it
}

// converse gets past the wall, then plays a turn for each prompt.
func (a *agent) converse() {
	if a.script.Wall {
		d := wall()
		d.answer = make(chan answer, 1)
		a.open(d)
		if a.await(context.Background(), d).value != allow {
			a.quit <- exit{1, "untrusted"}
			return
		}
	}
	a.offer(a.script.Menu)
	a.show(a.persona.banner(), func(v *view) { v.booting = false })
	a.persona.ready()
	for prompt := range a.queue {
		if a.claude != nil && isCommand(prompt.text()) {
			a.command(prompt.text())
		} else if a.play(prompt).Exit {
			a.quit <- exit{reason: "prompt_input_exit"}
			return
		}
	}
}

func (a *agent) play(prompt draft) Turn {
	text := prompt.text()
	turn := a.turns.next(text)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	var echo string
	if a.script.Echo {
		echo = a.persona.printed(Prompted, text)
	} else if a.script.Chips {
		echo = a.persona.printed(Prompted, prompt.shown())
	}
	a.show(echo, func(v *view) { v.busy, a.interrupt = !turn.Quiet, stop })
	a.persona.begin(prompt, !turn.LosePromptHook)

	o := a.work(ctx, turn, filler(a.turns.count, text))
	a.log.note(o.kind, o.text, "")
	history := a.persona.printed(o.kind, o.text)
	o.takenBack = a.claude != nil && o.kind == Interrupted && turn.Say == "" && len(turn.Ask) == 0
	if o.takenBack {
		history = ""
	}
	a.show(history, func(v *view) {
		a.interrupt = nil
		v.busy = v.busy && a.claude != nil // Claude looks busy until its hooks have run
		if o.takenBack {
			v.box = append(prompt, v.box...)
		}
	})
	a.persona.end(o, !turn.LoseStopHook)
	a.show("", func(v *view) { v.busy = false })
	a.log.note(Ended, "", "")
	if turn.Footer != "" {
		go a.tick(turn.Footer)
	}
	a.offer(turn.Menu)
	return turn
}

// tick keeps redrawing the footer, for as long as the agent lives.
func (a *agent) tick(footer string) {
	for range time.Tick(100 * time.Millisecond) {
		a.show("", func(v *view) { v.footer = footer })
	}
}

func (a *agent) work(ctx context.Context, turn Turn, fill func(string) string) outcome {
	if turn.Say != "" {
		a.show(a.persona.printed(Replied, fill(turn.Say)), nil)
	}
	for path, content := range turn.Write {
		must(os.MkdirAll(filepath.Dir(fill(path)), 0o755))
		must(os.WriteFile(fill(path), []byte(fill(content)), 0o644))
	}
	if turn.Nested && a.claude != nil {
		a.claude.nested()
	}
	for _, r := range turn.Ask {
		ans := a.ask(ctx, r)
		if ans.value == cancel || ans.value == deny && ans.by != "hook" {
			return outcome{kind: Interrupted, text: r.subject()}
		}
		a.persona.resume(r, ans)
	}
	if turn.Background != "" && a.claude != nil {
		a.claude.stopForSubagent(turn.Background)
		a.show(a.persona.printed(Replied, turn.Background), func(v *view) { v.busy = false })
		defer a.claude.wake()
	}
	if !(Pause{MS: turn.Wait.MS, Until: fill(turn.Wait.Until)}).wait(ctx) {
		return outcome{kind: Interrupted}
	}
	if turn.Die {
		a.die()
	}
	if turn.Error != "" {
		return outcome{kind: Failed, text: "API Error: " + strings.TrimPrefix(turn.Error, "API Error: ")}
	}
	if turn.Limit != "" {
		return outcome{kind: Failed, text: turn.Limit, limited: true}
	}
	var reply strings.Builder
	for i := range turn.Lines {
		fmt.Fprintf(&reply, "line %d\n", i+1)
	}
	reply.WriteString(fill(turn.Reply))
	if turn.ReplyFile != "" {
		data, err := os.ReadFile(turn.ReplyFile)
		must(err)
		reply.Write(data)
	}
	return outcome{kind: Replied, text: cmp.Or(reply.String(), "Done."), tokens: turn.Tokens}
}

func (a *agent) die() {
	a.log.note(Exited, "killed", "")
	self, err := os.FindProcess(os.Getpid())
	must(err)
	must(self.Kill())
	select {}
}
