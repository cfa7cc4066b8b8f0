package workflow

import (
	"regexp"
	"sort"
	"strings"
	"sync"
)

// trap is a common way to write a line that YAML rejects. The pattern's group is where it goes wrong.
type trap struct {
	pattern *regexp.Regexp
	advice  string
}

var traps = sync.OnceValue(func() []trap {
	const value = `^\s*(?:- +)*(?:[\w-]+: +|- +)`
	return []trap{
		{regexp.MustCompile(`^[ -]*(\t)`), "YAML does not allow a tab in indentation; use spaces"},
		{regexp.MustCompile("^(```)"), "this is Markdown's code fence, not YAML; remove it and its closing line"},
		{regexp.MustCompile(value + `(!)`), adviceTag},
		{regexp.MustCompile(value + `(?:"[^"\\]*"|'[^']*') *([^\s#:'])`), "YAML ends this value at its closing quote; put the whole value in the other kind of quotes, or in a | block"},
		{regexp.MustCompile(value + `"(?:[^"\\]|\\["\\nt])*(\\)[^"\\nt]`), "YAML reads a backslash in double quotes as an escape; use single quotes"},
		{regexp.MustCompile(`^\s*(?:- +)*[\w-]+: +[^\s"'\[{|>].*?(:)(?: |$)`), `YAML reads ": " in a plain value as a new key; put the value in quotes, or in a | block`},
		{regexp.MustCompile(value + "([@`%]|\\[ |\\[\\[ |\\*[^\\w])"), "YAML gives this character a meaning at the start of a value; put the value in quotes"},
		{regexp.MustCompile(`^\s*(?:- +)*[\w-]+(:)[^\s]`), "YAML needs a space after the colon of a key"},
	}
})

var noBreakSpace = sync.OnceValue(func() []trap {
	return []trap{{regexp.MustCompile(`^[ -]*(?:[\w-]+:)?(\x{A0})`), "this is a no-break space, which YAML does not count as a space; use a plain one"}}
})

// bracketTraps are the traps inside { } and [ ]. They see a line with its quoted values blanked.
var bracketTraps = sync.OnceValue(func() []trap {
	const advice = "; put the value in quotes"
	return []trap{
		{regexp.MustCompile(`(\$\{\{)`), `inside { } or [ ], YAML needs quotes round a value with ${{ }}: write "${{ … }}"`},
		{regexp.MustCompile(`(\?)`), "inside { } or [ ], YAML reads a ? as the start of a key" + advice},
		{regexp.MustCompile(`[^\s,:\[\]{}-] *([\[{])`), "inside { } or [ ], YAML reads this bracket as the start of a list or a map" + advice},
		{regexp.MustCompile(`: +[^\s,\[{][^,\[{]*(:) `), `YAML reads ": " in a plain value as a new key` + advice + ", or a comma before the key"},
		{regexp.MustCompile(`[^\s,\[\]{}] +(#).*[\]}]`), adviceComment},
	}
})

var quotedValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\[{,:]) *("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
})

func blankQuoted(line string) string {
	for _, m := range quotedValue().FindAllStringSubmatchIndex(line, -1) {
		line = line[:m[2]] + strings.Repeat("_", m[3]-m[2]) + line[m[3]:]
	}
	return line
}

// sprung reports the first of the traps that a line falls into. seen is the line, or has its length.
func (s *source) sprung(traps []trap, number int, seen string) bool {
	for _, t := range traps {
		if m := t.pattern.FindStringSubmatchIndex(seen); m != nil {
			s.errorAt(Pos{s.file, number, len([]rune(s.line(number)[:m[2]])) + 1}, "%s", t.advice)
			return true
		}
	}
	return false
}

// syntaxAdvice gives the likely cause of one of the library's messages.
func syntaxAdvice(message string) string {
	has := func(part string) bool { return strings.Contains(message, part) }
	switch {
	case has("expected key"), has("expected '-'"), has("not allowed in this context"):
		return "; check this line's indentation"
	case has("expected ':'"):
		return "; a key needs a colon, and the lines of a | block are indented further than its key"
	case has("expected ','"):
		return "; close the { or [, and put quotes round a value that has any of , ? : # [ ] { }"
	case has("end of stream"):
		return "; a quote is not closed"
	case has("unknown anchor"):
		return "; a value that starts with * needs quotes, unless it names an &anchor above"
	}
	return ""
}

const adviceTag = `YAML reads a value that starts with ! as a tag; put it in quotes, or in a condition write "not"`

// syntaxError reports a YAML error. The library names the line where the
// enclosing block starts, if any, so the true line is found as the shortest
// beginning of the file that fails in the same way.
func (s *source) syntaxError(err error) {
	number := 1 + sort.Search(len(s.lines)-1, func(i int) bool {
		_, again := documents(strings.Join(s.lines[:i+1], "\n") + "\n")
		return again != nil && again.Error() == err.Error()
	})
	for n := max(number-1, 1); n <= number; n++ { // the library may stumble over it a line later
		if s.sprung(noBreakSpace(), n, s.line(n)) {
			return
		}
	}
	line, inBrackets := s.line(number), strings.Contains(err.Error(), "expected ','")
	if inBrackets && len(line) < 10_000 && s.sprung(bracketTraps(), number, blankQuoted(line)) || s.sprung(traps(), number, line) {
		return
	}
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if head, rest, ok := strings.Cut(message, ": "); ok && strings.HasPrefix(head, "line ") {
		message = rest
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	s.errorAt(Pos{s.file, number, indent + 1}, "this is not valid YAML: %s%s", message, syntaxAdvice(message))
}
