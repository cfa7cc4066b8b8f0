package program

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rkflow/rkflow/mux/screen"
)

var (
	pasteTag     = lazy(`</?pasted_content(?: id="[^"]*")?>`)
	mention      = lazy(`(?:^|\s)[@$]\S*$`)
	slashCommand = lazy(`^\s*/[^\s/]*(?:\s|$)`)
	farewell     = lazy(`^\s*(?:exit|quit|:w?q!?)\s*$`)
)

// inlined is where Gemini CLI starts the files that a prompt mentions.
const inlined = "--- Content from referenced files ---"

// filler is the blank Braille pattern: it looks like a space, but no program trims it.
const filler = "\u2800"

// Same reports whether a prompt that a program reports is the one that was sent
// to it. Programs change spacing, invisible characters and normal form, wrap a
// paste in tags and append the files that it mentions; all else must be equal.
func Same(sent, reported string) bool {
	plain := func(text string) string {
		return bare(strings.ReplaceAll(pasteTag().ReplaceAllString(screen.Sanitize(text), ""), `\@`, "@"))
	}
	rest, ok := strings.CutPrefix(plain(reported), plain(sent))
	return ok && (rest == "" || strings.HasPrefix(rest, bare(inlined)) || rest == "." && farewell().MatchString(sent))
}

// bare drops spaces and invisible characters.
func bare(text string) string {
	return norm.NFC.String(without(text, func(r rune) bool { return unicode.IsSpace(r) || invisible(r) || string(r) == filler }))
}

func invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func without(text string, unwanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unwanted(r) {
			return -1
		}
		return r
	}, text)
}

// commandLike reports whether a prompt starts as a shell or slash command does.
func commandLike(prompt string) bool {
	return starts("!", "/")(strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || invisible(r) }))
}

// spaced starts a prompt with a space, if it would be a command without one.
func spaced(prompt string) string {
	if commandLike(prompt) && prompt[0] != ' ' {
		return " " + prompt
	}
	return prompt
}

// staying adds a full stop to a prompt that would make the program exit.
func staying(prompt string) string {
	if farewell().MatchString(prompt) {
		return strings.TrimSpace(prompt) + "."
	}
	return prompt
}

// closed ends a prompt with a space where Enter would continue the line, or
// pick from a list of completions.
func closed(prompt string) string {
	if strings.HasSuffix(prompt, `\`) || mention().MatchString(prompt[strings.LastIndexByte(prompt, '\n')+1:]) {
		return prompt + " "
	}
	return prompt
}
