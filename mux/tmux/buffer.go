package tmux

import (
	"crypto/rand"
	"fmt"
	"strconv"
)

// Buffer is text on its way to a pane. Pasting it removes it, in one act, so
// it goes at most once however often the paste is tried.
type Buffer struct {
	Name string
	Text string // not empty
}

// Load puts buffers in the server. The first goes by standard input and may be
// of any size; the others must be short.
func (c Client) Load(buffers ...Buffer) error {
	first := buffers[0]
	list := []Command{{"load-buffer", "-b", first.Name, "-"}}
	for _, b := range buffers[1:] {
		list = append(list, Command{"set-buffer", "-b", b.Name, "--", b.Text})
	}
	list = append(list, Command{"list-buffers", "-f", Equal("#{buffer_name}", first.Name), "-F", "#{buffer_size}"})
	out, err := c.effect(call{list: list, stdin: first.Text})
	if err == nil && out != strconv.Itoa(len(first.Text))+"\n" { // tmux keeps what it got, and says nothing
		return fmt.Errorf("%w: it took only part of the text", ErrNoAnswer)
	}
	return err
}

// Paste pastes a buffer and removes it, if the guard holds. The text is
// bracketed only if asked and if the program wants that. In copy mode it would
// not be, so the pane leaves any mode first.
func (c Client) Paste(g Guard, buffer string, bracketed bool) (bool, error) {
	flags := "-dr"
	if bracketed {
		flags += "p"
	}
	return c.paste(g, buffer, flags)
}

// Trigger is the text of a buffer for PasteKey.
const Trigger = "\n"

// PasteKey sends raw terminal input, and removes a buffer that holds Trigger in the same act.
// The key goes as that line's separator: from 3.7 on, tmux spells out the control bytes of a buffer.
func (c Client) PasteKey(g Guard, buffer, key string) (bool, error) {
	return c.paste(g, buffer, "-d", "-s", key)
}

// Press sends raw terminal input, if the guard holds.
func (c Client) Press(g Guard, key string) (bool, error) {
	buffer := "rkflow-key-" + rand.Text()
	return c.Guarded(g, LeaveMode(g.Pane), Command{"set-buffer", "-b", buffer, Trigger}, Command{"paste-buffer", "-d", "-s", key, "-b", buffer, "-t", g.Pane})
}

func (c Client) paste(g Guard, buffer string, flags ...string) (bool, error) {
	pasted, err := c.Guarded(g, LeaveMode(g.Pane), append(append(Command{"paste-buffer"}, flags...), "-b", buffer, "-t", g.Pane))
	if err != nil && err.Error() == "tmux: no buffer "+buffer { // another client was first
		return false, nil
	}
	return pasted, err
}

// LeaveMode ends copy mode, or any other.
func LeaveMode(pane string) Command { return Command{"copy-mode", "-q", "-t", pane} }

// Discard removes buffers, if they are there.
func (c Client) Discard(names ...string) {
	for _, name := range names {
		_ = c.Do(Command{"delete-buffer", "-b", name})
	}
}
