package scripted

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// draft is the content of the input box.
type draft []piece

type piece struct {
	text string
	chip string // shown in place of text
}

func (d draft) join(each func(piece) string) string {
	var b strings.Builder
	for _, p := range d {
		b.WriteString(each(p))
	}
	return b.String()
}

func (d draft) text() string { return d.join(func(p piece) string { return p.text }) }

func (d draft) shown() string { return d.join(func(p piece) string { return cmp.Or(p.chip, p.text) }) }

// backspace takes away the last character or chip.
func (d draft) backspace() draft {
	if len(d) == 0 {
		return d
	}
	last := &d[len(d)-1]
	_, size := utf8.DecodeLastRuneInString(last.text)
	if last.text = last.text[:len(last.text)-size]; last.text == "" || last.chip != "" {
		return d[:len(d)-1]
	}
	return d
}

// killLine takes away the last line.
func (d draft) killLine() draft {
	for d = d.backspace(); len(d) > 0; d = d.backspace() {
		if last := d[len(d)-1]; last.chip == "" && strings.HasSuffix(last.text, "\n") {
			break
		}
	}
	return d
}

// listen takes in keys and pastes until the terminal closes.
func (a *agent) listen(r *bufio.Reader) {
	for {
		in, err := readInput(r)
		if err != nil {
			a.quit <- exit{reason: "other"}
			return
		}
		a.script.Read.wait(context.Background())
		a.show("", func(*view) { a.take(in) })
	}
}

func (a *agent) take(in input) {
	if in.pasted {
		a.log.note(Pasted, in.text, "")
	}
	switch {
	case a.view.dialog != nil:
		a.takeInDialog(in)
	case a.interrupt != nil && (in.key == "Escape" || in.key == "C-c"):
		a.interrupt()
	case a.interrupt != nil:
		a.log.note(Stray, in.String(), "turn")
		a.edit(in)
	case len(a.view.box) == 0 && (in.key == "C-c" || in.key == "C-d"):
		a.quit <- exit{reason: "prompt_input_exit"}
	default:
		a.edit(in)
	}
}

func (a *agent) edit(in input) {
	box := &a.view.box
	switch in.key {
	case "":
		a.insert(in)
	case "Enter":
		a.enter()
	case "BSpace":
		*box = box.backspace()
	case "C-u":
		*box = box.killLine()
	case "C-c":
		*box = nil
	}
}

func (a *agent) insert(in input) {
	p := piece{text: strings.ReplaceAll(strings.ReplaceAll(in.text, "\r\n", "\n"), "\r", "\n")}
	if in.pasted {
		early := a.script.EarlyEnter
		window := early.MinMS + a.random.IntN(max(early.MaxMS-early.MinMS, 0)+1)
		a.deadUntil = time.Now().Add(time.Duration(window) * time.Millisecond)
	}
	if breaks := strings.Count(p.text, "\n"); a.script.Chips && (breaks >= 3 || utf8.RuneCountInString(p.text) > 800) {
		a.chips++
		p.chip = fmt.Sprintf("[Pasted text #%d +%d lines]", a.chips, breaks)
		if breaks == 0 {
			p.chip = fmt.Sprintf("[Pasted text #%d]", a.chips)
		}
	}
	if p.text != "" {
		a.view.box = append(a.view.box, p)
	}
}

func (a *agent) enter() {
	box, early := a.view.box, a.script.EarlyEnter
	text := box.text()
	tooSoon := time.Now().Before(a.deadUntil) && !(early.Once && a.mistook)
	switch {
	case strings.TrimSpace(text) == "":
		if a.interrupt == nil { // in a turn it is already logged
			a.log.note(Stray, "Enter", "empty")
		}
	case tooSoon && early.Swallow:
		a.mistook = true
		a.log.note(Mistook, "Enter", "swallowed")
		a.popUp()
	case tooSoon:
		a.mistook = true
		a.log.note(Mistook, "Enter", "newline")
		a.view.box = append(box, piece{text: "\n"})
	case a.claude != nil && strings.HasSuffix(box.shown(), `\`):
		a.log.note(Mistook, "Enter", "newline")
		a.view.box = append(box.backspace(), piece{text: "\n"})
	default:
		kind := Prompted
		if a.claude != nil && isCommand(text) {
			kind = Commanded
		}
		a.log.note(kind, text, "")
		a.view.box, a.mistook = nil, false
		a.queue <- box
	}
}
