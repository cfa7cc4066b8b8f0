package findings

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rkflow/rkflow/internal/text"
)

// Markdown gives the outcome as a report.
func (o Outcome) Markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Review: %s\n\n", o.Verdict)
	for _, r := range o.Failed {
		fmt.Fprintf(&b, "The review by %s failed: %s\n\n", literal(r.Reviewer), literal(text.Line(cmp.Or(r.Error, "it gave no answer"), 1000)))
	}
	if len(o.Findings) == 0 && len(o.Failed) == 0 {
		b.WriteString("No findings.\n")
	}
	for _, f := range o.Findings {
		fmt.Fprintf(&b, "- **%s** %s (%s): %s\n", f.Severity, codeSpan(fmt.Sprintf("%s:%d", f.File, f.Line)), literal(f.Reviewer),
			strings.ReplaceAll(literal(f.description()), "\n", "\n  "))
	}
	return strings.TrimRight(b.String(), "\n") + "\n"
}

// description is all that the reviewers said of a finding, as plain text.
func (f Finding) description() string {
	all := f.Problem + "\nFix: " + f.Fix
	for _, other := range f.Also {
		all += fmt.Sprintf("\nAlso from %s (%s, line %d): %s\nFix: %s", other.Reviewer, other.Severity, other.Line, other.Problem, other.Fix)
	}
	if f.Missing != "" {
		all += fmt.Sprintf("\nThis %s does not exist in the reviewed commit.", f.Missing)
	}
	return text.Safe(all)
}

func codeSpan(s string) string {
	s = strings.ReplaceAll(text.Safe(s), "\n", " ")
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if fence != "`" {
		s = " " + s + " "
	}
	return fence + s + fence
}

type markupPatterns struct{ inline, opener, ticks *regexp.Regexp }

var markup = sync.OnceValue(func() markupPatterns {
	return markupPatterns{
		// An underscore inside a word, and a sign between spaces, mean nothing to Markdown.
		inline: regexp.MustCompile("[\\\\`~]|\\b_+|_+\\b| [*<&] |[*<&]"),
		opener: regexp.MustCompile(`^(\s*\d*)([-+*#=>|:.)])`),
		ticks:  regexp.MustCompile("`+"),
	}
})

// literal escapes a text so that it makes no link, image, HTML, emphasis or block of its own.
// Its code spans stay, since nothing inside one is markup.
func literal(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		var b strings.Builder
		for line != "" {
			before, span, after := cutCodeSpan(line)
			b.WriteString(escapeInline(before, mayLink(s)) + span)
			line = after
		}
		lines[i] = markup().opener.ReplaceAllString(b.String(), `$1\$2`)
	}
	return strings.Join(lines, "\n")
}

// mayLink reports whether brackets in a text could make a link, or define one.
func mayLink(s string) bool { return strings.Contains(s, "](") || strings.Contains(s, "]:") }

func escapeInline(s string, brackets bool) string {
	s = markup().inline.ReplaceAllStringFunc(s, func(sign string) string {
		if sign[0] == ' ' {
			return sign
		}
		return strings.Repeat(`\`+sign[:1], len(sign))
	})
	if brackets {
		s = strings.NewReplacer("](", `\]\(`, "[", `\[`, "]", `\]`).Replace(s)
	}
	return s
}

// cutCodeSpan cuts a line at its first run of backticks that a run of the same length closes.
func cutCodeSpan(line string) (before, span, after string) {
	runs := markup().ticks.FindAllStringIndex(line, -1)
	for i, open := range runs {
		for _, end := range runs[i+1:] {
			if end[1]-end[0] == open[1]-open[0] {
				return line[:open[0]], line[open[0]:end[1]], line[end[1]:]
			}
		}
	}
	return line, "", ""
}
