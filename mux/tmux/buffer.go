package tmux

import (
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
	pasted, err := c.Guarded(g, LeaveMode(g.Pane), Command{"paste-buffer", flags, "-b", buffer, "-t", g.Pane})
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
