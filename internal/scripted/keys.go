package scripted

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
)

// input is a named key, a typed character or a paste.
type input struct {
	key    string // tmux's name for it; empty for text
	text   string
	pasted bool
}

func (in input) String() string { return in.key + in.text }

func readInput(r *bufio.Reader) (input, error) {
	c, _, err := r.ReadRune()
	switch {
	case err != nil:
		return input{}, err
	case c == '\x1b':
		return readEscape(r)
	case c == '\r':
		return input{key: "Enter"}, nil
	case c == '\n' || c == '\t':
		return input{text: string(c)}, nil
	case c == '\x7f' || c == '\b':
		return input{key: "BSpace"}, nil
	case c < ' ':
		return input{key: fmt.Sprintf("C-%c", c+'`')}, nil
	}
	return input{text: string(c)}, nil
}

// readEscape relies on a terminal's sending a key's whole sequence at once.
func readEscape(r *bufio.Reader) (input, error) {
	if next, _ := r.Peek(min(r.Buffered(), 1)); string(next) != "[" && string(next) != "O" {
		return input{key: "Escape"}, nil
	}
	var seq []byte
	for len(seq) < 2 || seq[len(seq)-1] < '@' {
		b, err := r.ReadByte()
		if err != nil {
			return input{}, err
		}
		seq = append(seq, b)
	}
	if string(seq) == "[200~" {
		return readPaste(r)
	}
	if i := strings.IndexByte("ABCD", seq[1]); i >= 0 {
		return input{key: []string{"Up", "Down", "Right", "Left"}[i]}, nil
	}
	return input{key: "Escape" + string(seq)}, nil
}

func readPaste(r *bufio.Reader) (input, error) {
	var data []byte
	for {
		chunk, err := r.ReadBytes('~')
		if err != nil {
			return input{}, err
		}
		data = append(data, chunk...)
		if text, done := bytes.CutSuffix(data, []byte("\x1b[201~")); done {
			return input{text: string(text), pasted: true}, nil
		}
	}
}
