// Package defuse pads a prompt so that a program takes it as plain text, and not as a command.
package defuse

import (
	"strings"
	"unicode"

	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

var (
	mention      = lazy.Regexp(`(?:^|\s)[@$]\S*$`)
	SlashCommand = lazy.Regexp(`^\s*/[^\s/]*(?:\s|$)`)
	Farewell     = lazy.Regexp(`^\s*(?:exit|quit|:w?q!?)\s*$`)
)

// Filler is the blank Braille pattern: it looks like a space, but no program trims it.
const Filler = "\u2800"

// Invisible reports whether a character takes no room on a screen.
func Invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Without removes the unwanted characters from a text.
func Without(text string, unwanted func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if unwanted(r) {
			return -1
		}
		return r
	}, text)
}

// CommandLike reports whether a prompt starts as a shell or slash command does.
func CommandLike(prompt string) bool {
	prompt = strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || Invisible(r) })
	return strings.HasPrefix(prompt, "!") || strings.HasPrefix(prompt, "/")
}

// Spaced starts a prompt with a space, if it would be a command without one.
func Spaced(prompt string) string {
	if CommandLike(prompt) && prompt[0] != ' ' {
		return " " + prompt
	}
	return prompt
}

// Staying adds a full stop to a prompt that would make the program exit.
func Staying(prompt string) string {
	if Farewell().MatchString(prompt) {
		return strings.TrimSpace(prompt) + "."
	}
	return prompt
}

// Closed ends a prompt with a space where Enter would continue the line, or
// pick from a list of completions.
func Closed(prompt string) string {
	if strings.HasSuffix(prompt, `\`) || mention().MatchString(prompt[strings.LastIndexByte(prompt, '\n')+1:]) {
		return prompt + " "
	}
	return prompt
}
