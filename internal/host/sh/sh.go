// Package sh quotes text for a POSIX shell, and parses its code.
package sh

import "strings"

// Quote gives each text as one word in single quotes, with a space between words.
//
// syntax.Quote cannot stand in. It refuses or escapes all that is not printable, such as a newline or the
// approval policy's marks. It also leaves a plain path bare, which would change the hooks that setup has
// written, and the hashes by which a program trusts them.
func Quote(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}
