package approve

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Decide judges one request of the agent s.
func (p Policy) Decide(s Scope, r Request) Verdict {
	otherwise := cmp.Or(p.Otherwise, Ask)
	switch r.Kind {
	case Command:
		return p.command(r.Command, otherwise)
	case Edit:
		if s.Readonly {
			return Verdict{Decision: Deny, Reason: "readonly: this agent may not edit files"}
		}
		for _, f := range r.Paths {
			if !path.IsAbs(f) {
				f = path.Join(s.Dir, f)
			}
			if !strings.HasPrefix(path.Clean(f), s.Dir+"/") {
				return Verdict{Decision: Ask, Reason: "outside: " + f}
			}
		}
		return Verdict{Decision: cmp.Or(p.Edits, otherwise), Reason: "edits"}
	case Tool:
		return p.match("tool:"+r.Tool, otherwise)
	default:
		return Verdict{Decision: Ask, Reason: "unreadable: the request could not be read whole"}
	}
}

func (p Policy) match(text string, otherwise Decision) Verdict {
	hit := func(pat string) bool {
		re := strings.ReplaceAll(regexp.QuoteMeta(pat), `\*`, ".*")
		return text == strings.TrimSuffix(pat, " *") || regexp.MustCompile("(?s)^"+re+"$").MatchString(text)
	}
	if i := slices.IndexFunc(p.Deny, hit); i >= 0 {
		return Verdict{Decision: Deny, Reason: "deny: " + p.Deny[i]}
	}
	if i := slices.IndexFunc(p.Allow, hit); i >= 0 {
		return Verdict{Decision: Allow, Reason: "allow: " + p.Allow[i]}
	}
	return Verdict{Decision: otherwise, Reason: "otherwise: " + string(otherwise)}
}

func (p Policy) command(line string, otherwise Decision) Verdict {
	f, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return Verdict{Decision: Ask, Reason: "unreadable: " + err.Error()}
	}
	danger := regexp.MustCompile(`^(sudo )?(rm .*-\w*[rR]|git push .*(-f|--force)|git reset .*--hard|git clean)`)
	worst := Verdict{Decision: Allow, Reason: "it runs nothing"}
	rank := func(d Decision) int { return slices.Index([]Decision{Allow, Ask, Deny}, d) }
	syntax.Walk(f, func(n syntax.Node) bool {
		if c, ok := n.(*syntax.CallExpr); ok {
			text := line[c.Pos().Offset():c.End().Offset()]
			v := p.match(text, otherwise)
			if v.Decision != Deny && danger.MatchString(text) {
				v = Verdict{Decision: cmp.Or(p.Dangerous, Ask), Dangerous: true, Reason: "dangerous: " + text}
			}
			if rank(v.Decision) >= rank(worst.Decision) {
				worst = v
			}
		}
		return true
	})
	return worst
}
