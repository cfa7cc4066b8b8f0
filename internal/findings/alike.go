package findings

import (
	"slices"
	"strings"
	"unicode"
)

// Alike reports whether two texts describe the same problem. It goes by their words and
// by the kind of problem that they name, so it misses wordings that have neither in common.
func Alike(a, b string) bool { return likeness(readWording(a), readWording(b), false) > 0 }

// wording is a problem's text, taken apart.
type wording struct {
	words    []string // all of them in order, stemmed
	terms    []string // the set of those that carry meaning
	subjects []string // the terms that do not just name a kind of problem
	kinds    []string // the kinds that it names, in the order of their mention
}

func readWording(text string) (w wording) {
	plain := strings.FieldsFunc(strings.ToLower(strings.NewReplacer("n't", " not", "n’t", " not").Replace(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	known := vocabulary()
	for _, word := range plain {
		term := known.term(word)
		w.words = append(w.words, term)
		if known.fillers[word] || slices.Contains(w.terms, term) {
			continue
		}
		w.terms = append(w.terms, term)
		if !known.general[term] {
			w.subjects = append(w.subjects, term)
		}
	}
	w.kinds = known.kindsIn(strings.Join(plain, " "))
	return w
}

// likeness is 0 for different problems, and otherwise greater the more two wordings have in
// common. With samePlace, the lines of code stand for a subject that the words do not share.
func likeness(a, b wording, samePlace bool) float64 {
	if slices.Equal(a.words, b.words) {
		return 3
	}
	shared := countShared(a.terms, b.terms)
	overlap := 2 * float64(shared) / float64(max(1, len(a.terms)+len(b.terms)))
	subjects, fewest := countShared(a.subjects, b.subjects), min(len(a.subjects), len(b.subjects))
	switch {
	case swapsSubject(a, b):
		return 0
	case len(a.kinds) > 0 && len(b.kinds) > 0:
		if sameKind(a.kinds, b.kinds) && (samePlace || fewest == 0 || subjects > 0 && 3*subjects >= fewest) {
			return 1 + overlap
		}
		return 0
	case isAboutUpkeep(a.kinds) || isAboutUpkeep(b.kinds):
		return 0
	}
	// Two problems in one piece of code share its names, so that is not enough.
	shortest := min(len(a.terms), len(b.terms))
	if shared >= 2 && (overlap > 0.6 || shared == shortest) || shared >= 3 && (overlap >= 0.5 || samePlace && 2*shared >= shortest) {
		return overlap
	}
	return 0
}

func countShared(a, b []string) (n int) {
	for _, term := range a {
		if slices.Contains(b, term) {
			n++
		}
	}
	return n
}

// swapsSubject reports whether two texts are one sentence about two things, as are
// "the name is not checked" and "the age is not checked".
func swapsSubject(a, b wording) bool {
	if len(a.words) != len(b.words) {
		return false
	}
	swaps := 0
	for i := range a.words {
		if a.words[i] == b.words[i] {
			continue
		}
		if swaps++; swaps > 1 || !slices.Contains(a.subjects, a.words[i]) || !slices.Contains(b.subjects, b.words[i]) {
			return false
		}
	}
	return true
}

// sameKind takes the first kind in a text as its point, and any others as causes and effects.
func sameKind(a, b []string) bool {
	if isAboutUpkeep(a) || isAboutUpkeep(b) {
		return a[0] == b[0]
	}
	return slices.Contains(b, a[0]) || slices.Contains(a, b[0])
}

// isAboutUpkeep reports a finding about tests or docs, which is not the same as the bug that it may mention.
func isAboutUpkeep(kinds []string) bool {
	return len(kinds) > 0 && (kinds[0] == "tests" || kinds[0] == "docs")
}
