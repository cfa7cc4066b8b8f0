package programs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/screen"
)

// Esc is the Escape key, as raw terminal input.
const Esc = "\x1b"

const (
	enter = "\r"
	up    = "\x1b[A"
	down  = "\x1b[B"
	right = "\x1b[C"
	left  = "\x1b[D"
)

var (
	Agrees   = lazy.Regexp(`(?i)^(?:yes|allow|approve|accept|proceed|confirm)\b`)
	refuses  = lazy.Regexp(`(?i)^(?:no|deny|reject|decline|cancel)\b`)
	lasting  = lazy.Regexp(`(?i)always|don.t ask|session|future|permanent|from this project|\ball\b`)
	switches = lazy.Regexp(`(?i)switch to|auto[ -]?(?:mode|accept|approve)|accept edits|all edits|bypass|yolo|full access|clear context|shift\+tab`)
	stops    = lazy.Regexp(`(?i)^stop\b`)
	keeps    = lazy.Regexp(`(?i)^(?:keep current model(?:$|  )|use existing model|keep loop detection|yes,? (?:and )?manually (?:accept|approve) edits)`)
	trusts   = lazy.Regexp(`(?i)^(?:yes, I trust this folder|trust and continue|trust folder)`)
	OwnWords = lazy.Regexp(`(?i)^(?:\[.\] )?(?:type something|type your own|enter a custom value|none of the above|other \(type your answer)`)
)

// Option finds the option of a dialog that has a meaning: "allow" (this once),
// "always", "deny", or "wait" (on a usage limit's menu: end the turn, and buy
// nothing). Inside rkflow also "keep" (go on as before: with the same model, or
// out of plan mode with requests still asked) and "trust" (this folder). None of them switches the program's permission mode.
func Option(d screen.Dialog, meaning string) (int, bool) {
	i := slices.IndexFunc(d.Options, func(option string) bool {
		// What follows "for" or "to" is a command or a path, and may hold any word.
		gist := option
		if at := subject().FindStringIndex(option); at != nil {
			gist = option[:at[1]]
		}
		yes := Agrees().MatchString(gist) && !switches().MatchString(gist)
		switch meaning {
		case "allow":
			return yes && !lasting().MatchString(gist) && !strings.HasPrefix(gist, "Yes, and ")
		case "always":
			// Gemini CLI's "for this session" on an edit switches to accepting all edits.
			return yes && lasting().MatchString(gist) && !(d.Subject == screen.Files && gist == "Allow for this session")
		case "deny":
			return refuses().MatchString(gist)
		case "keep":
			return d.Kind != screen.Question && keeps().MatchString(option)
		case "trust":
			return d.Kind == screen.Wall && trusts().MatchString(option)
		case "wait":
			return stops().MatchString(gist)
		}
		return false
	})
	return i, i >= 0
}

var subject = lazy.Regexp(`(?i)ask again for|always allow access to`)

// Keys picks by number where it can: one key cannot be half lost, and land on
// another option.
func Keys(d screen.Dialog, option int) []string {
	switch {
	case option < 0 || option >= len(d.Options) || d.Input == screen.Blocked:
		return nil
	case d.Input == screen.DigitEnter:
		return []string{strconv.Itoa(option + 1), enter}
	case d.Input == screen.Digit && option < 9 && !typing(d):
		return []string{strconv.Itoa(option + 1)}
	case d.Selected < 0:
		return nil
	case d.Input == screen.Buttons && d.Options[option] == "Allow always":
		return append(move(d, option), enter, enter) // OpenCode always asks to confirm this one
	}
	return append(move(d, option), enter)
}

// typing reports whether the pointer is on a text field, which would take a digit as text.
func typing(d screen.Dialog) bool {
	return d.Selected > 0 && d.Selected == len(d.Options)-1
}

func move(d screen.Dialog, option int) []string {
	back, forth := up, down
	if d.Input == screen.Buttons {
		back, forth = left, right
	}
	if option < d.Selected {
		return slices.Repeat([]string{back}, d.Selected-option)
	}
	return slices.Repeat([]string{forth}, option-d.Selected)
}

// FreeText gives the keys that lead to the text field of a question. The answer
// is then pasted, and an Enter submits it.
func FreeText(d screen.Dialog) (keys []string, ok bool) {
	field := len(d.Options) - 1
	for field >= 0 && !OwnWords().MatchString(d.Options[field]) {
		field--
	}
	if d.Kind != screen.Question || field < 0 || d.Input == screen.Blocked {
		return nil, false
	}
	label := d.Options[field]
	switch {
	case strings.HasPrefix(label, "Type your own"): // OpenCode opens the field when it is picked
		return []string{strconv.Itoa(field + 1)}, true
	case d.Selected < 0:
		return nil, false
	case strings.HasPrefix(label, "None of"): // Codex takes notes on an option
		return append(move(d, field), "\t"), true
	}
	return move(d, field), true
}
