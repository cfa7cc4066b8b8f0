package screen

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// escapes matches a whole CSI sequence, a terminated string sequence (OSC, DCS
// and their like), or a short escape. A string with no terminator on its line
// loses only its opener, so that a stray one cannot take the text with it.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x{90}\x{98}\x{9d}-\x{9f}])[^\a\x1b\x{9c}\n]*(?:\a|\x1b\\|\x{9c})` +
		`|\x1b[ -/]*[0-~]`)
})

// Sanitize makes text safe to paste: valid UTF-8 with LF line ends, and no
// escape sequence or control character other than LF and tab.
func Sanitize(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	return drop(escapes().ReplaceAllLiteralString(text, ""), isControl)
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func drop(text string, unwanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unwanted(r) {
			return -1
		}
		return r
	}, text)
}
