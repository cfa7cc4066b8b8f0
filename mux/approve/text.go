package approve

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// What only running the command would tell is a mark inside a string, so it
// travels through variables, pipes and nested shells like any other text. The
// marks are Unicode noncharacters, and scrub keeps them out of the input.
const (
	hole     = "\uFDD0" // any text
	fetched  = "\uFDD1" // text from the network
	onDisk   = "\uFDD2" // the content of a local file
	many     = "\uFDD3" // each of many relative paths
	someName = "\uFDD4" // a number or a name without a slash
	fresh    = "\uFDD5" // the name that mktemp made

	opaque = hole + fetched + onDisk
)

func isMark(r rune) bool { return r >= '\uFDD0' && r <= '\uFDD5' }

func scrub(s string) string {
	return strings.Map(func(r rune) rune {
		if isMark(r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func marked(s string) bool { return strings.ContainsFunc(s, isMark) }

// startsOpaque reports whether not even the start of s is known.
func startsOpaque(s string) bool { return strings.IndexAny(s, opaque) == 0 }

// derived is unknown text that was made from the given texts.
func derived(from ...string) string {
	out := hole
	for _, mark := range []string{fetched, many} {
		if slices.ContainsFunc(from, func(s string) bool { return strings.Contains(s, mark) }) {
			out += mark
		}
	}
	return out
}

// either stands for one of two values: some name in a folder, if both are.
func either(a, b string) string {
	plain := func(p string) bool {
		return p != "" && !strings.ContainsAny(p, opaque+many+" \n*?") && !strings.ContainsAny(path.Base(p)[:1], ".-+/") && !settings(p)
	}
	if dir, _ := path.Split(a); plain(a) && plain(b) && path.Dir(a) == path.Dir(b) {
		return dir + someName
	}
	return derived(a, b)
}

// show makes text fit for a one-line reason.
func show(s string) string {
	const limit = 120
	var out []rune
	for _, r := range s {
		switch {
		case len(out) == limit:
			return string(out) + "…"
		case isMark(r):
			r = '…'
		case !unicode.IsPrint(r):
			r = ' '
		}
		if n := len(out); n == 0 || out[n-1] != r || r != ' ' && r != '…' {
			out = append(out, r)
		}
	}
	return string(out)
}

// among reports whether word is in a list of words.
func among(word, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == word {
			return true
		}
	}
	return false
}

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return among(w, list) })
}

// at is words[i], or "" where there is none.
func at(words []string, i int) string {
	if i < 0 || i >= len(words) {
		return ""
	}
	return words[i]
}

// from is words[i:], or nothing where there are fewer.
func from(words []string, i int) []string { return words[min(i, len(words)):] }

func isGlob(s string) bool { return strings.ContainsAny(s, "*?") }

func isURL(s string) bool { return strings.HasPrefix(s, "http://") || strings.HasPrefix(s, "https://") }
