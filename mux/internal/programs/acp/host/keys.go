package host

import (
	"strings"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// key is a key press as raw terminal input, or a whole paste.
type key struct {
	text   string
	pasted bool
}

// splitKeys takes the whole keys off a terminal's input. The rest waits for more: a lone Esc is in it, as it may start a sequence.
func splitKeys(input string) (keys []key, rest string) {
	for input != "" {
		size := 0
		switch {
		case strings.HasPrefix(input, pasteStart):
			pasted, after, whole := strings.Cut(input[len(pasteStart):], pasteEnd)
			if !whole {
				return keys, input
			}
			keys, input = append(keys, key{pasted, true}), after
			continue
		case strings.HasPrefix(input, "\x1b["), strings.HasPrefix(input, "\x1bO"):
			if final := strings.IndexFunc(input[2:], func(r rune) bool { return r >= '@' || r < ' ' }); final >= 0 {
				size = final + 3
			}
		case input != programs.Esc && utf8.FullRuneInString(input):
			_, size = utf8.DecodeRuneInString(input)
		}
		if size == 0 {
			break
		}
		keys, input = append(keys, key{text: input[:size]}), input[size:]
	}
	return keys, input
}
