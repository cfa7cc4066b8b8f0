package findings

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fillers say nothing about a problem.
const fillers = `a about after all allow allowing allows also always an and any are as at be because been before being but by ca can cause
causes could did directly do does each even every for from get gets has have here how if in instead into is it its just lead leads let lets
line make makes may might must new no not never now of on one only or possible possibly potential potentially s should so still than that the
their them then there these they this those through to up use used uses using via was when where whether which while will with without wo would`

// synonyms has a line for each meaning.
const synonyms = `
skip miss omit drop
last final
element item entry
wrong incorrect
crash panic
nil null none undefined
error err
argument arg parameter param
function func method
concatenate concatenation interpolate interpolation splice
inject injection
divide division
zero 0
delete remove
ignore discard swallow`

// general words say what is wrong, and not with what.
const general = `attack attacker bug check close code concatenate condition cover coverage crash data dereference divide doc error fail
handle hardcoded ignore inject issue lack leak nil pointer problem race risk sanitize skip sql test unchecked unhandled untested
validate validation value vulnerability vulnerable wrong zero`

// kindPatterns find the common kinds of problem in a text of small letters, digits and single spaces.
func kindPatterns() [][2]string {
	const near, not = `(?: \w+){0,6}? `, `(?:no|not|never|without|missing|lacks?)`
	const built, checked = `(?:concatenat|interpolat|splic|sprintf|unescaped|unsaniti|unquoted)\w*`, `(?:ignor|discard|swallow|dropp|unchecked|unhandled)\w*`
	return [][2]string{
		{"tests", not + `(?: \w+){0,2} (?:tests?|tested|coverage)\b|untested|not covered|tests?` + near + `(?:missing|deleted|removed|skipped|weakened)`},
		{"docs", `undocumented|(?:docs?|documentation|documented|docstring|readme|changelog|doc comment)\b`},
		{"sql injection", `sqli\b|sql inject|inject\w*` + near + `(?:sql|query)|(?:sql|query)` + near + `(?:inject|` + built + `)|` + built + near + `(?:sql|query)|parameteri[sz]`},
		{"shell injection", `(?:shell|command) inject|arbitrary (?:shell )?commands?|(?:inject\w*|` + built + `)` + near + `(?:shell|command)`},
		{"script injection", `xss|cross site scripting|(?:html|script) inject|` + built + near + `html`},
		{"traversal", `traversal|(?:escapes?|outside(?: of)?) the (?:\w+ )?(?:directory|folder|root)`},
		{"secret", `(?:hard ?coded|committed|plain ?text|logged|logs|expos\w+|leak\w*)` + near + `(?:secret|password|credential|api key|token)` +
			`|(?:secret|password|credential|api key|token)s?` + near + `(?:hard ?coded|committed|plain ?text|logged|logs?\b|exposed|leak|source)`},
		{"access", `un(?:authenticated|authori[sz]ed)|` + not + near + `(?:auth\b|authenticat|authori[sz]|permission)`},
		{"nil", `(?:nil|null|nonetype|npe)\b|nullpointer|(?:is|be|returns?) (?:none|undefined)\b`},
		{"division", `divi\w+` + near + `(?:zero|0)\b|zerodivision|(?:divisor|denominator)\b`},
		{"bounds", `off by (?:one|1)|out of (?:bounds|range)|(?:past|beyond) the (?:end|last)|one (?:\w+ )?too (?:many|few|far)|indexerror`},
		{"overflow", `overflow|wraps? around`},
		{"race", `(?:race|races|racy|toctou)\b|unsynchroni[sz]ed|thread safe|concurrent\w*` + near + `(?:writ|access|modif|map)|` + not + `(?: \w+){0,3} (?:lock|locking|mutex)\b`},
		{"deadlock", `deadlock|` + not + `(?: \w+){0,2} unlock`},
		{"leak", `(?:leak|leaks|leaked|leaking|unclosed)\b|left open|` + not + `(?: \w+){0,2} (?:close|closed|closes|closing|freed|released)\b`},
		{"error", checked + near + `err|err(?:ors?)?` + near + `(?:` + checked + `|` + not + ` (?:checked|handled|returned))|` + not + `(?: (?:check|handl)\w*)` + near + `err|` + not + ` error (?:handl|check)`},
		{"validation", `unvalidated|` + not + `(?: \w+){0,2} validat`},
		{"timeout", not + `(?: \w+){0,2} (?:timeout|deadline)|(?:hangs?|blocks?) (?:forever|indefinitely)`},
		{"endless", `(?:infinite|endless) (?:loop|recursion)|never (?:terminates|ends|exits)|(?:loops?|spins?) forever`},
		{"duplication", `duplicates the|duplicated|duplication|copy past|reimplement`},
		{"unused", `unused|dead code|unreachable|never (?:used|called|read)`},
		{"naming", `typo|misspel|misleading name|poorly named`},
	}
}

// lexicon is what is known of the words in which reviewers write.
type lexicon struct {
	fillers  map[string]bool
	general  map[string]bool   // by term
	meanings map[string]string // a stem, to the stem of its first synonym
	kinds    map[string]*regexp.Regexp
}

var vocabulary = sync.OnceValue(func() lexicon {
	l := lexicon{map[string]bool{}, map[string]bool{}, map[string]string{}, map[string]*regexp.Regexp{}}
	for word := range strings.FieldsSeq(fillers) {
		l.fillers[word] = true
	}
	for line := range strings.Lines(synonyms) {
		words := strings.Fields(line)
		for _, word := range words {
			l.meanings[stem(word)] = stem(words[0])
		}
	}
	for word := range strings.FieldsSeq(general) {
		l.general[l.term(word)] = true
	}
	for _, kind := range kindPatterns() {
		l.kinds[kind[0]] = regexp.MustCompile(`\b(?:` + kind[1] + `)`)
	}
	return l
})

// term gives the same text for all forms and synonyms of a word.
func (l lexicon) term(word string) string {
	word = stem(word)
	if meaning, known := l.meanings[word]; known {
		return meaning
	}
	return word
}

// kindsIn lists the kinds that a text names, in the order of their mention.
func (l lexicon) kindsIn(text string) (kinds []string) {
	at := map[string]int{}
	for kind, pattern := range l.kinds {
		if span := pattern.FindStringIndex(text); span != nil {
			kinds, at[kind] = append(kinds, kind), span[0]
		}
	}
	slices.Sort(kinds)
	slices.SortStableFunc(kinds, func(a, b string) int { return at[a] - at[b] })
	return kinds
}

// stem cuts the English endings off a word. The result need not be a word.
func stem(word string) string {
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "ly", "y", "e"} {
		if rest, found := strings.CutSuffix(word, ending); found && len(rest) >= 3 {
			word = rest
			break
		}
	}
	if n := len(word); n > 3 && word[n-1] == word[n-2] && word[n-1] >= 'a' && word[n-1] <= 'z' { // skipp(ed), miss
		return word[:n-1]
	}
	return word
}
