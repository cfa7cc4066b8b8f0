package review

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// entry is a part of a reply: a word about the finding with an id, or with no id a new finding.
type entry struct {
	id       string
	state    State
	labelled bool // it starts with the word FINDING
	severity string
	place    string
	text     string
}

// reply is what an agent has said, in its parts.
type reply struct {
	entries []entry
	prose   string // all the rest, less headings and the verdict
}

type replyPatterns struct{ marker, about, state, label, severity, place, skipped, question, nothing *regexp.Regexp }

var patterns = sync.OnceValue(func() replyPatterns {
	const lead = `^[^\pL"'“‘]*` // such as the marker of a nested list, a number, a sign or a table's bar
	return replyPatterns{
		marker:   regexp.MustCompile(`^ ?(?:[-*+•]|\d+[.)]|#+) +`),
		about:    regexp.MustCompile(lead + `(F\d+)[\]_]*(?: ?\([^)]*\))?[^\pL\d]*(?:is )?(.*)`),
		state:    regexp.MustCompile(`(?i)^(?:(fixed|resolved|done)|(accepted|withdrawn)|(disputed?|won'?t fix)|(?:still |remains )?(open|upheld|(?:un|not (?:yet |fully )?|(?:only )?part(?:ial)?ly )(?:fixed|resolved|addressed)))(?:$|[^\w?])`),
		label:    regexp.MustCompile(`(?i)` + lead + `(?:F\d+\W+)?finding\b(?: [#F]?\d+)?[\s:.—–-]*`),
		severity: regexp.MustCompile(`(?i)^[\[(]?(critical|major|minor|nit)(?:[\])][\s:—–-]*|\s*[:,_—–]+\s*| - | +)`),
		place:    regexp.MustCompile(`(?:^|[\s(\[])((?:[\w.@+-]+/)*(?:[\w.@+-]*\.[A-Za-z]\w*|Makefile|Dockerfile):\d+)(?:-\d+)?`),
		skipped:  regexp.MustCompile(`(?i)^(?:(?:\W*(?:my |our |the |final |overall |review )*verdict\b(?:\W+\w+){0,3}\W*|\W*(?:approved?|(?:request |needs )?changes(?: requested| required| needed)?|critical)\W*|subject:.*|(?:new |old |earlier )?(?:findings|rulings):?|-{3,})\.?)$`),
		question: regexp.MustCompile(`(?i)^(?:blocked|question) *:\s*(.*)`),
		nothing:  regexp.MustCompile(`(?i)^(?:(?:none|nothing)(?: found)?|no|n/a|…|\.\.\.|-)?\.?$`),
	}
})

// line is a line of a reply.
type line struct {
	raw  string
	bare string // with no list marker and no emphasis; empty in a code block or a quotation
	item bool   // it had a list marker
}

func readLines(reply string) (lines []line) {
	fenced := false
	for raw := range strings.Lines(reply) {
		l := line{raw: strings.TrimRight(raw, " \t\r\n")}
		if trimmed := strings.TrimSpace(l.raw); strings.HasPrefix(trimmed, "```") {
			fenced = !fenced
		} else if !fenced && !strings.HasPrefix(trimmed, ">") {
			marker := patterns().marker.FindString(l.raw)
			l.item, l.bare = marker != "", strings.TrimSpace(strings.NewReplacer("**", "", "`", "").Replace(l.raw[len(marker):]))
		}
		lines = append(lines, l)
	}
	return lines
}

// readReply splits a reply. An entry goes on to the end of its paragraph, and over any indented lines and code after that.
func readReply(said string, known Ledger) (r reply) {
	var prose []string
	inEntry, afterBlank := false, false
	for _, l := range readLines(said) {
		e, starts := readEntry(l, known)
		attached := l.bare == "" || strings.HasPrefix(l.raw, "  ") || !afterBlank && !l.item
		switch {
		case starts:
			r.entries, inEntry = append(r.entries, e), true
		case patterns().skipped.MatchString(l.bare):
			inEntry = false
		case inEntry && attached:
			r.entries[len(r.entries)-1].text += "\n" + l.raw
		default:
			prose, inEntry = append(prose, l.raw), false
		}
		afterBlank = l.raw == ""
	}
	for i, e := range r.entries {
		r.entries[i].text = strings.TrimSpace(e.text)
	}
	r.prose = strings.TrimSpace(strings.Join(prose, "\n"))
	return r
}

// plain reports whether a reply is only entries of one line each, so that no objection can hide in or under one.
func (r reply) plain() bool {
	return r.prose == "" && !slices.ContainsFunc(r.entries, func(e entry) bool {
		return strings.Contains(e.text, "\n") || strings.Contains(e.text, "FINDING")
	})
}

// readEntry reads a line that starts an entry.
func readEntry(l line, known Ledger) (e entry, starts bool) {
	p := patterns()
	if m := p.about.FindStringSubmatch(l.bare); m != nil && known.find(m[1]) != nil && !p.label.MatchString(l.bare) {
		return entry{id: m[1], state: stateIn(m[2]), text: m[2]}, stateIn(m[2]) != ""
	}
	label := p.label.FindString(l.bare)
	e.labelled, e.text = label != "", l.bare[len(label):]
	if m := p.severity.FindStringSubmatch(e.text); m != nil {
		// "Minor changes aside, …" is a sentence.
		if rest := e.text[len(m[0]):]; e.labelled || strings.TrimSpace(m[0]) != m[1] || startsWithPlace(rest) {
			e.severity, e.text = strings.Replace(strings.ToLower(m[1]), "nit", minor, 1), rest
		}
	}
	e.place = placeIn(e.text)
	leads := startsWithPlace(e.text)
	if leads {
		e.text = strings.TrimLeft(e.text[len(p.place.FindString(e.text)):], " :—–-")
	} else if file, rest, _ := strings.Cut(e.text, ": "); e.labelled && strings.ContainsAny(file, "./") && !strings.Contains(file, " ") {
		e.place, e.text = file, rest
	}
	if e.place == "" && p.nothing.MatchString(e.text) {
		return e, false
	}
	return e, e.labelled || e.severity != "" || leads && !strings.HasPrefix(l.raw, "  ") || l.item && e.place != ""
}

// stateIn reads the word with which an answer or a ruling starts, or gives "".
func stateIn(text string) State {
	for i, word := range patterns().state.FindStringSubmatch(text) {
		if i > 0 && word != "" {
			return []State{Fixed, Accepted, Disputed, Open}[i-1]
		}
	}
	return ""
}

func placeIn(text string) string {
	if m := patterns().place.FindStringSubmatch(strings.ReplaceAll(text, "`", " ")); m != nil {
		return m[1]
	}
	return ""
}

func startsWithPlace(text string) bool {
	place := placeIn(text)
	return place != "" && strings.HasPrefix(text, place)
}

// Question gives what a reply asks of a person: all from a line that starts "BLOCKED:" or "QUESTION:".
func Question(reply string) string {
	lines := readLines(reply)
	for i, l := range lines {
		m := patterns().question.FindStringSubmatch(l.bare)
		if m == nil || m[1] != "" && patterns().nothing.MatchString(m[1]) {
			continue
		}
		asked := m[1]
		for _, more := range lines[i+1:] {
			if !patterns().skipped.MatchString(more.bare) {
				asked += "\n" + more.raw
			}
		}
		if asked = strings.TrimSpace(asked); !patterns().nothing.MatchString(asked) {
			return asked
		}
	}
	return ""
}
