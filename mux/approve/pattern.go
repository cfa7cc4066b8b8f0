package approve

import (
	"slices"
	"strings"
)

const toolPrefix = "tool:"

// pieces cuts a pattern at its wildcards. `\*` is a plain star.
func pieces(pattern string) []string {
	parts := strings.Split(strings.ReplaceAll(strings.TrimSpace(pattern), `\*`, hole), "*")
	for i := range parts {
		parts[i] = strings.ReplaceAll(parts[i], hole, "*")
	}
	return parts
}

// literal returns the text of a pattern that has no wildcard.
func literal(pattern string) (string, bool) {
	parts := pieces(pattern)
	return parts[0], len(parts) == 1
}

func matches(pattern, text string) bool {
	if bare, ok := strings.CutSuffix(strings.TrimSpace(pattern), " *"); ok && fits(pieces(bare), text) {
		return true
	}
	return fits(pieces(pattern), text)
}

func fits(parts []string, text string) bool {
	text, ok := strings.CutPrefix(text, parts[0])
	if !ok || len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, parts[len(parts)-1])
}

// firstMatch finds a pattern for tools, or for commands, that matches a text.
func firstMatch(patterns []string, tool bool, texts ...string) (string, bool) {
	for _, pat := range patterns {
		if strings.HasPrefix(pat, toolPrefix) == tool &&
			slices.ContainsFunc(texts, func(t string) bool { return t != "" && matches(pat, t) }) {
			return pat, true
		}
	}
	return "", false
}

// spelledOut finds a pattern without wildcards that says all that c does. The
// pattern of a command does not speak for it under sudo or ssh, and that of a
// shell or a client does not speak for the text that is fed to it.
func spelledOut(patterns []string, c *call) (string, bool) {
	found := ""
	for ; c != nil; c = c.parent {
		if c.fed || c.astray {
			return "", false
		}
		if !c.transparent || c.altered {
			found = ""
		}
		for _, pat := range patterns {
			if text, ok := literal(pat); ok && c.is(text) {
				found = pat
			}
		}
	}
	return found, found != ""
}
