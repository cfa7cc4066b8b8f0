package approve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Decide judges one request of the agent s. A request may do many things;
// each is judged alone, and the strictest decision is the verdict.
func (p Policy) Decide(s Scope, req Request) Verdict {
	r := newReader(s, p.Writable, req.Dir)
	j := judge{Policy: p, pass: p.pass(s, req, r.atHome())}
	switch req.Kind {
	case Command:
		r.commandLine(req.Command)
	case Edit:
		r.edit(req.Paths)
	case Tool:
		r.tool(req.Tool, req.Command)
	default:
		r.note(unreadable, nil, "the request could not be read whole")
	}

	j.settled = p.settle(r.findings)

	var all []Verdict
	if name := toolPrefix + req.Tool; slices.Contains(p.Deny, name) {
		all = append(all, deniedBy(name))
	}
	if req.Kind != Edit && len(r.calls) == 0 { // no command could be read: try the bare text
		if pat, ok := firstMatch(p.Deny, false, strings.TrimSpace(req.Command)); ok {
			all = append(all, deniedBy(pat))
		}
	}
	for _, f := range r.findings {
		all = append(all, j.finding(f))
	}
	for _, c := range r.calls {
		all = append(all, j.call(c))
	}

	v := strictest(all)
	if v.Decision == "" {
		v = cmp.Or(j.pass, j.otherwise(""))
	}
	v.Dangerous = slices.ContainsFunc(r.findings, func(f finding) bool { return f.kind == dangerous })
	return explained(v, r.findings)
}

// settle turns the dangers that can be undone into recoverable findings, if the policy has that key.
// It gives the commands that outward or recoverable allows, and that otherwise has no say in.
func (p Policy) settle(findings []finding) map[*call]bool {
	settled := map[*call]bool{}
	for i, f := range findings {
		if p.Recoverable != "" && f.recovery.holds() {
			findings[i].kind = recoverable
		}
		if f.recovery.holds() && p.Recoverable == Allow || f.kind == outward && p.Outward == Allow {
			settled[f.at] = !f.at.altered && (f.at.tool || systemProgram(f.at.argv[0]))
		}
	}
	return settled
}

// explained adds to a verdict whether the request is outward or recoverable, and why.
func explained(v Verdict, findings []finding) Verdict {
	var grounds []string
	for _, f := range findings {
		switch {
		case f.kind == outward:
			v.Outward, grounds = true, union(grounds, []string{f.why})
		case f.recovery.holds():
			v.Recoverable, grounds = true, union(grounds, f.recovery.grounds)
		case f.recovery.err != nil:
			grounds = union(grounds, []string{show(f.recovery.err.Error())})
		}
	}
	v.Recoverable = v.Recoverable && !slices.ContainsFunc(findings, func(f finding) bool { return f.kind == dangerous && !f.recovery.holds() })
	v.Grounds = strings.Join(grounds, "; ")
	return v
}

// pass is the verdict that lets a whole request through, if a person granted
// it or a pattern spells all of it out and it starts in an allowed folder.
func (p Policy) pass(s Scope, req Request, atHome bool) Verdict {
	// Two requests that were cut short may differ in what was cut.
	if req.Kind != Unreadable && slices.ContainsFunc(s.Granted, func(g Request) bool {
		return g.Kind == req.Kind && g.Tool == req.Tool && g.Command == req.Command &&
			slices.Equal(g.Paths, req.Paths) && cmp.Or(g.Dir, s.Dir) == cmp.Or(req.Dir, s.Dir)
	}) {
		return Verdict{Decision: Allow, Reason: "granted: a person allowed this request for the rest of the run"}
	}
	for _, pat := range p.Allow {
		if text, ok := literal(pat); ok && atHome && req.Kind == Command && text == strings.TrimSpace(req.Command) {
			return allowedBy(pat)
		}
	}
	return Verdict{}
}

// judge weighs what a reader found. A zero Verdict is no opinion.
type judge struct {
	Policy
	pass    Verdict
	settled map[*call]bool
}

func (j judge) finding(f finding) Verdict {
	if f.kind == readonly {
		return Verdict{Decision: Deny, Reason: "readonly: " + f.why +
			"; this agent may only read and run checks, so describe the change in your reply, and have commands put scratch files in the temp folder"}
	}
	if f.kind == outward && j.Outward == "" {
		return Verdict{}
	}
	if j.pass.Decision != "" {
		return j.pass
	}
	if pat, ok := spelledOut(j.Allow, f.at); ok {
		return allowedBy(pat)
	}
	held := Ask
	if j.Otherwise == Deny {
		held = Deny
	}
	switch f.kind {
	case dangerous:
		if j.Dangerous == Ask || j.Dangerous == Deny {
			held = j.Dangerous
		}
		if j.Recoverable != "" && f.recovery.err != nil {
			f.why += " (" + show(f.recovery.err.Error()) + ")"
		}
	case recoverable:
		if held = valid(j.Recoverable); held == Allow { // only then is a checkpoint taken
			f.why = strings.Join(f.recovery.grounds, "; ")
		}
	case outward:
		j.Allow = slices.DeleteFunc(slices.Clone(j.Allow), func(pat string) bool { return !strings.Contains(pat, f.word) })
		if pat, ok := j.allows(f.at); ok {
			return allowedBy(pat)
		}
		held = valid(j.Outward)
	case edits:
		if _, ok := j.allows(f.at); ok || j.Edits == "" && j.settled[f.at] {
			return Verdict{}
		}
		if j.Edits == "" {
			return j.otherwise(f.why)
		}
		return Verdict{Decision: valid(j.Edits), Reason: fmt.Sprintf("edits: %s (%s)", valid(j.Edits), f.why)}
	case outside, protected:
		if j.Edits == Deny {
			held = Deny
		} else if f.scratch && j.Recoverable == Allow {
			return Verdict{}
		}
	case unreadable, readonly:
	}
	return Verdict{Decision: held, Reason: string(f.kind) + ": " + f.why}
}

func (j judge) call(c *call) Verdict {
	if pat, ok := firstMatch(j.Deny, c.tool, c.disguises()...); ok {
		return deniedBy(pat)
	}
	if j.pass.Decision != "" {
		return j.pass
	}
	if pat, ok := j.allows(c); ok {
		return allowedBy(pat)
	}
	if pat, ok := spelledOut(j.Allow, c); ok {
		return allowedBy(pat)
	}
	if c.transparent && !c.altered || j.settled[c] {
		return Verdict{}
	}
	return j.otherwise(c.String())
}

// allows finds the allow pattern of a command, or of a wrapper around it.
func (j judge) allows(c *call) (string, bool) {
	for ; c != nil && !c.redirection; c = c.parent {
		if pat, ok := firstMatch(j.Allow, c.tool, c.spellings()...); ok {
			return pat, true
		}
		if c.parent != nil && (c.parent.fed || c.parent.incidental) {
			break
		}
	}
	return "", false
}

func (j judge) otherwise(what string) Verdict {
	v := Verdict{Decision: valid(j.Otherwise), Reason: "otherwise: " + string(valid(j.Otherwise))}
	if what != "" {
		v.Reason += " (" + what + ")"
	}
	return v
}

func allowedBy(pattern string) Verdict {
	return Verdict{Decision: Allow, Reason: fmt.Sprintf("allow: matches the pattern %q", pattern)}
}

func deniedBy(pattern string) Verdict {
	return Verdict{Decision: Deny, Reason: fmt.Sprintf("deny: matches the pattern %q", pattern)}
}

// valid turns an unset or misspelt decision into Ask.
func valid(d Decision) Decision {
	if d == Allow || d == Deny {
		return d
	}
	return Ask
}

// strictest picks the strictest verdict; among equals one that names a danger
// or a recovery, and then the first.
func strictest(all []Verdict) Verdict {
	rank := func(v Verdict) int {
		n := 2 * slices.Index([]Decision{"", Allow, Ask, Deny}, v.Decision)
		if v.Decision == Ask && strings.HasPrefix(v.Reason, string(dangerous)) || v.Decision == Allow && strings.HasPrefix(v.Reason, string(recoverable)) {
			n++
		}
		return n
	}
	var worst Verdict
	for _, v := range all {
		if rank(v) > rank(worst) {
			worst = v
		}
	}
	return worst
}
