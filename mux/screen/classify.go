package screen

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Classification says whether a screen looks as if it asks something. It is
// HexoKit's loose guess from punctuation and phrases, and must approve nothing.
type Classification struct {
	Indicator string `json:"indicator"` // the class of the lowest matching line, or "none"
	Snippet   string `json:"snippet"`   // that line
	Reason    string `json:"reason"`    // with none: blank_capture, turn_boundary or no_indicator
}

type indicator struct {
	name    string
	pattern *regexp.Regexp
}

type classifier struct {
	indicators               []indicator // in the order in which a line is tried
	aside, hint, item, input *regexp.Regexp
}

var rules = sync.OnceValue(func() classifier {
	re := regexp.MustCompile
	return classifier{
		indicators: []indicator{
			{"yes_no", re(`(?i)\[y/n\]|\(y/n\)|\(yes/no\)`)},
			{"action_word", re(`\b(?:Allow|Approve|Confirm|Proceed)\?`)},
			{"imperative_question", re(`(?i)do you want to|should I|would you like`)},
			{"colon_prompt", re(`:\s*$`)},
			{"enumerated_options", re(`[1-9]\)`)},
			{"press_key", re(`(?i)press.*(?:key|enter)|hit.*enter`)},
		},
		aside: re(`^\s*(?:#|//|\*|>|[\[(]?\d{1,4}[-/:]\d{1,2})`),
		hint:  re(`(?i)enter to select|↑/↓ to navigate|arrow keys to navigate|use arrow keys`),
		item:  re(`^[\s│]*[❯›>]\s*\d{1,2}[.)]`),
		input: re(`^[\s│]*[❯›>](?:[\s\x{a0}]|$)`),
	}
})

// Classify looks for a question in lines, lowest line first.
func Classify(lines []string) Classification {
	none := func(reason string) Classification { return Classification{Indicator: "none", Reason: reason} }
	text := trimBlank(lines)
	if len(text) == 0 {
		return none("blank_capture")
	}
	if slices.ContainsFunc(lines[max(0, len(lines)-2):], func(line string) bool { return strings.TrimSpace(line) == ">" }) {
		return none("turn_boundary")
	}
	r := rules()
	if line, ok := r.menu(text); ok {
		return Classification{Indicator: "select_menu", Snippet: line}
	}
	last := text[len(text)-1]
	if end := strings.TrimRight(last, " \t\r"); strings.HasSuffix(end, "?") && len(end) < 120 && !r.aside.MatchString(end) {
		return Classification{Indicator: "question_mark", Snippet: last}
	}
	for _, line := range slices.Backward(text) {
		for _, in := range r.indicators {
			if in.pattern.MatchString(line) {
				return Classification{Indicator: in.name, Snippet: line}
			}
		}
	}
	return none("no_indicator")
}

// menu gives the highlighted row of a list whose key hint is near the bottom.
func (r classifier) menu(lines []string) (string, bool) {
	seen := 0
	for i := len(lines) - 1; i >= 0 && seen < 8; i-- {
		switch line := lines[i]; {
		case r.hint.MatchString(line):
			for _, above := range slices.Backward(lines[max(0, i-24):i]) {
				if r.item.MatchString(above) {
					return above, true
				}
			}
			return "", false
		case r.input.MatchString(line) && !r.item.MatchString(line):
			return "", false
		case strings.TrimSpace(line) != "":
			seen++
		}
	}
	return "", false
}
