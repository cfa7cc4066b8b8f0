package workspace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxSubject is the most characters in a subject that rkflow makes.
const maxSubject = 72

// Message makes a commit message of a task. The subject is the last one that a reply
// ends with; else the task's first line, if that is short; else the start of its first sentence.
func Message(task string, replies []string) string {
	task = strings.TrimSpace(strings.ReplaceAll(task, "\r\n", "\n"))
	first, rest, _ := strings.Cut(task, "\n")
	subject := ""
	for _, reply := range slices.Backward(replies) {
		if subject = offeredSubject(reply); subject != "" {
			break
		}
	}
	switch first = strings.TrimSpace(first); {
	case task == "":
	case subject == "" && len([]rune(first)) <= maxSubject && !isMarkup(first) && !continues(first, rest), subject == first:
		subject, task = first, strings.Trim(rest, "\n")
	case subject == "":
		subject = cmp.Or(subjectOf(task), "Commit the work")
	}
	return strings.TrimSpace(subject+"\n\n"+task) + "\n"
}

// offeredSubject reads a reply's last line, if that is "SUBJECT: …".
func offeredSubject(reply string) string {
	reply = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(reply), "```"))
	label, subject, _ := strings.Cut(reply[strings.LastIndexByte(reply, '\n')+1:], ":")
	if !slices.Contains([]string{"subject", "commit subject", "commit message"}, strings.ToLower(strings.Trim(label, " *_`#"))) {
		return ""
	}
	subject = strings.Trim(subject, " \t*")
	for _, quote := range []string{"`", `"`} {
		if inner := strings.Trim(subject, quote); strings.HasPrefix(subject, quote) && !strings.Contains(inner, quote) {
			subject = inner
		}
	}
	if !strings.ContainsFunc(subject, unicode.IsLetter) { // such as the prompt's own dots
		return ""
	}
	return shorten(subject)
}

func isMarkup(line string) bool {
	return regexp.MustCompile("^(#+( |$)|[-*+>] |```|---|<)").MatchString(line)
}

// continues reports whether a sentence runs on from a line into the text after it.
func continues(line, rest string) bool {
	return rest != "" && unicode.IsLower([]rune(rest)[0]) && !strings.HasSuffix(line, ".")
}

// subjectOf takes a title, or else the first sentence. A heading of one or two words, such as "Background", is no title.
func subjectOf(task string) string {
	var words, heading []string
	for line := range strings.Lines(task) {
		line = strings.TrimSpace(line)
		text := strings.Fields(strings.TrimLeft(strings.TrimPrefix(line, "- [ ]"), "#-*+> "))
		if isHeading := strings.HasPrefix(line, "#"); words != nil && (line == "" || isMarkup(line)) {
			break
		} else if isHeading && len(text) > 2 {
			words = text
			break
		} else if isHeading && heading == nil {
			heading = text
		} else if !isHeading && !strings.HasPrefix(line, "```") && len(text) > 0 {
			words = append(words, text...)
		}
	}
	if words == nil {
		words = heading
	}
	sentence, _, _ := strings.Cut(strings.Join(words, " "), ". ")
	return shorten(strings.TrimSuffix(sentence, "."))
}

// shorten gives one line of at most maxSubject characters, cut after a word where there is one.
func shorten(text string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "))
	if len(runes) <= maxSubject {
		return string(runes)
	}
	cut := string(runes[:maxSubject-3])
	if i := strings.LastIndexByte(cut, ' '); i > len(cut)/2 {
		cut = cut[:i]
	}
	return strings.TrimRight(cut, " ,;:") + "..."
}

// Wrapped breaks the long lines of a message's body, as some commit-msg hooks demand. Indented lines are code, and stay.
func Wrapped(message string) string {
	subject, body, _ := strings.Cut(message, "\n")
	wrapped := []string{subject}
	for line := range strings.SplitSeq(body, "\n") {
		for len(line) > maxSubject && line[0] != ' ' && line[0] != '\t' {
			at := strings.LastIndexByte(line[:maxSubject+1], ' ')
			if at < 0 {
				at = strings.IndexByte(line, ' ')
			}
			if at < 0 {
				break
			}
			wrapped, line = append(wrapped, line[:at]), strings.TrimLeft(line[at:], " ")
		}
		wrapped = append(wrapped, line)
	}
	return strings.Join(wrapped, "\n")
}

// Slug makes a part of a branch's name of a task's subject. It may be empty.
func Slug(task string) (name string) {
	const longest = 40
	subject, _, _ := strings.Cut(Message(task, nil), "\n")
	subject = strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(norm.NFC.String(subject)))
	for word := range strings.FieldsFuncSeq(subject, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if name != "" && len([]rune(name+word)) >= longest {
			break
		}
		name = strings.TrimPrefix(fmt.Sprintf("%s-%.*s", name, longest, word), "-")
	}
	return name
}
