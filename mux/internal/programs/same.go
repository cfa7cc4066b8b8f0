package programs

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rkflow/rkflow/mux/internal/programs/defuse"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/screen"
)

// inlined is where Gemini CLI starts the files that a prompt mentions.
const inlined = "--- Content from referenced files ---"

// Same reports whether a prompt that a program reports is the one that was sent
// to it. Programs change spacing, invisible characters and normal form, wrap a
// paste in tags and append the files that it mentions; all else must be equal.
func Same(sent, reported string) bool {
	if sent == reported {
		return true
	}
	plain := func(text string) string {
		return bare(strings.ReplaceAll(pasteTag().ReplaceAllString(screen.Sanitize(text), ""), `\@`, "@"))
	}
	rest, ok := strings.CutPrefix(plain(reported), plain(sent))
	return ok && (rest == "" || strings.HasPrefix(rest, bare(inlined)) || rest == "." && defuse.Farewell().MatchString(sent))
}

// bare drops spaces and invisible characters.
func bare(text string) string {
	return norm.NFC.String(defuse.Without(text, func(r rune) bool { return unicode.IsSpace(r) || defuse.Invisible(r) || string(r) == defuse.Filler }))
}

var pasteTag = lazy.Regexp(`</?pasted_content(?: id="[^"]*")?>`)
