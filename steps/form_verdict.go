package steps

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// What may stand round a verdict.
const (
	emphasis = " \t*_`"
	checks   = "✅✔✓☑👍🟢\uFE0F"
	crosses  = "❌✗✘✖⛔🛑🚫🔴⚠👎"
)

type verdictPatterns struct {
	marker   *regexp.Regexp // what opens a heading or an item of a list
	label    *regexp.Regexp // all that comes before the word
	sentence *regexp.Regexp // the end of a sentence within a line
	leadIn   *regexp.Regexp // the end of a text that introduces what follows
	distance *regexp.Regexp // words with which a lead-in makes an example, a quotation or a condition of that
}

var verdictSyntax = sync.OnceValue(func() verdictPatterns {
	const gap = "[" + emphasis + "]*"
	return verdictPatterns{
		marker: regexp.MustCompile(`^(?:#{1,6}\s*|[-+*•]\s+(?:\[[xX]\]\s+)?|\d+[.)]\s+)+`),
		label: regexp.MustCompile("(?i)^[" + emphasis + checks + crosses + "📋📝🏁🎯⚖]*" + `(?:(?:so|therefore|thus|hence|overall|in (?:short|summary|conclusion)),? )?` + gap +
			`(?:here(?: is|['’]s) )?(?:(?:my|our|the) )?` + gap + `(?:(?:final|overall|review) )*` + gap + `verdict` + gap +
			`(?:(?:is|remains)\b` + gap + `)?(?:[:：=—–→]|-+>? )?`),
		sentence: regexp.MustCompile(`[.!?][*_)]*\s+`),
		leadIn:   regexp.MustCompile(`(?i)(?:[:,—]|\b(?:example|for instance|such as|like|would (?:be|say|write)|with)|\b(?:like (?:this|so)|eg)\.?)$`),
		distance: regexp.MustCompile(`(?i)\b(?:example|sample|template|eg|for instance|such as|looks? like|hypothetical\w*` +
			`|if|unless|once|until|provided|assuming|as long as|otherwise|would|might|maybe|perhaps|probably|tentative\w*|[iI]['’]d` +
			`|(?:cannot|not|never|\w+n['’]t)(?: \w+){0,2} (?:say|write|give|end|answer|reply)` +
			`|(?:asks?|asked|tells?|told|wants?|instructed) (?:me )?to|end your reply|(?:says|said|wrote|writes|reads|contains|prints|was)\W*$)`),
	}
})

// readVerdict reads the verdict that ends a reply. It takes only a plain statement of one
// of the words: a second question costs a turn, and a wrong guess can commit a bug.
func readVerdict(reply string, words []string) (string, error) {
	lines := proseLines(reply)
	said, lead, stated := statementAt(lines, len(lines)-1)
	if !stated {
		return "", errors.New("the reply's last line is not a verdict")
	}
	word := matchWord(said, words)
	switch {
	case word == "":
		return "", fmt.Errorf("the verdict %q is not one of: %s", strings.Trim(said, emphasis+"."), strings.Join(words, ", "))
	case disowns(lead):
		return "", errors.New("the verdict reads as an example, a quotation or a condition, and not as your own")
	}
	for i := range len(lines) - 1 {
		if said, lead, stated := statementAt(lines, i); stated && !disowns(lead) {
			if other := matchWord(said, words); other != "" && other != word {
				return "", fmt.Errorf("the reply gives two verdicts, %q and %q", other, word)
			}
		}
	}
	return word, nil
}

// proseLines gives the lines of a reply that are neither blank nor a rule. A code block
// is a quotation, and is cut down to its closing fence, unless it is the whole reply.
func proseLines(reply string) (lines []string) {
	all := strings.Split(strings.TrimSpace(reply), "\n")
	opened := -1 // where the open code block begins in lines
	for i, line := range all {
		line = strings.TrimSpace(line)
		isFence := strings.HasPrefix(line, "~~~") || strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`")
		switch {
		case !isFence && (line == "" || len(line) >= 3 && strings.Trim(line, "-=*_") == ""):
		case !isFence:
			lines = append(lines, line)
		case opened < 0:
			opened = len(lines)
		case opened == 0 && i == len(all)-1 && len(lines) == 1:
		default:
			lines, opened = append(lines[:opened], line), -1
		}
	}
	return lines
}

// statementAt reads a statement of a verdict that ends with a line. It gives what is
// stated, which may be any text, and the text that leads up to the statement.
func statementAt(lines []string, i int) (said, lead string, stated bool) {
	if i < 0 {
		return "", "", false
	}
	said, lead, stated = cutLabel(lines[i])
	if !stated && i > 0 { // the label may be a heading, with the word below it
		i--
		said, lead, stated = cutLabel(lines[i])
		stated = stated && strings.Trim(said, emphasis+"#") == ""
		said = verdictSyntax().marker.ReplaceAllString(lines[i+1], "")
	}
	if lead == "" && i > 0 {
		lead = lines[i-1]
	}
	return said, lead, stated
}

// cutLabel finds a label such as "Final verdict:" at the start of a line, or of its last sentence.
func cutLabel(line string) (after, before string, found bool) {
	syntax := verdictSyntax()
	line = syntax.marker.ReplaceAllString(line, "")
	if strings.HasPrefix(line, ">") {
		return "", "", false
	}
	starts := []int{0}
	for _, end := range syntax.sentence.FindAllStringIndex(line, -1) {
		starts = append(starts, end[1])
	}
	for _, start := range starts {
		if label := syntax.label.FindString(line[start:]); label != "" {
			if strings.ContainsAny(label, crosses) { // it bears on the word, wherever it stands
				return "❌" + line[start+len(label):], line[:start], true
			}
			return line[start+len(label):], line[:start], true
		}
	}
	return "", "", false
}

// disowns reports whether a text introduces what follows it as something other than the writer's own decision.
func disowns(lead string) bool {
	syntax := verdictSyntax()
	lead = strings.NewReplacer("e.g.", "eg", "E.g.", "eg", "I said", "").Replace(strings.Trim(syntax.marker.ReplaceAllString(lead, ""), emphasis))
	sentences := syntax.sentence.Split(lead, -1)
	last := sentences[len(sentences)-1]
	return syntax.leadIn.MatchString(last) && syntax.distance.MatchString(last)
}

// matchWord gives the word that a text is, apart from its decoration, or "".
func matchWord(said string, words []string) string {
	find := func(same func(word string) bool) string {
		if i := slices.IndexFunc(words, same); i >= 0 {
			return words[i]
		}
		return ""
	}
	// A word may itself be made of what would otherwise count as decoration.
	if word := find(func(w string) bool {
		return strings.EqualFold(strings.Trim(w, emphasis+"."), strings.Trim(said, emphasis+"."))
	}); word != "" {
		return word
	}
	const decoration = emphasis + ".!。\u00A0" + checks + crosses
	bare := strings.Trim(said, decoration)
	for _, pair := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"[", "]"}} {
		if inner, opens := strings.CutPrefix(bare, pair[0]); opens && strings.HasSuffix(inner, pair[1]) {
			bare = strings.Trim(strings.TrimSuffix(inner, pair[1]), decoration)
		}
	}
	spaced := strings.NewReplacer("_", " ", "-", " ")
	bare = strings.ToLower(spaced.Replace(bare))
	word := find(func(w string) bool { return bare == strings.ToLower(spaced.Replace(w)) })
	if word == "" {
		word = find(func(w string) bool { return slices.Contains(wordForms(strings.ToLower(w)), bare) })
	}
	if strings.ContainsAny(said, crosses) && !isRefusal(word) { // the mark may say the opposite of the word
		return ""
	}
	return word
}

// wordForms lists the other ways in which a verdict's word is commonly written.
func wordForms(word string) []string {
	switch word {
	case "changes":
		return []string{"changes requested", "changes required", "changes needed", "request changes", "needs changes"}
	case "approve":
		return []string{"approved"}
	case "accept", "reject", "pass", "fail":
		return []string{word + "ed"}
	}
	return nil
}

func isRefusal(word string) bool {
	return slices.Contains([]string{"changes", "reject", "fail", "fix", "no", "bad", "block", "critical", "needs_work"}, strings.ToLower(word))
}
