package findings

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// nearLines is how far apart two reviewers may place the same problem.
const nearLines = 3

// merge gives one finding for each problem, gravest first.
func merge(all []Finding) []Finding {
	groups := make([][]Finding, len(all))
	groupOf := make([]int, len(all))
	for i, f := range all {
		groups[i], groupOf[i] = []Finding{f}, i
	}
	for _, m := range matches(all) {
		into, from := groupOf[m.a], groupOf[m.b]
		if into == from || toldApart(groups[into], groups[from]) {
			continue
		}
		groups[into], groups[from] = append(groups[into], groups[from]...), nil
		for i := range groupOf {
			if groupOf[i] == from {
				groupOf[i] = into
			}
		}
	}
	var merged []Finding
	for _, group := range groups {
		if group != nil {
			merged = append(merged, combine(group))
		}
	}
	slices.SortStableFunc(merged, func(a, b Finding) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Reviewer, b.Reviewer))
	})
	return merged
}

// match is a pair of findings that seem to be the same.
type match struct {
	a, b     int
	likeness float64
	distance int
}

// matches lists the surest first, so that a finding joins the one that it is most like.
func matches(all []Finding) (found []match) {
	wordings := make([]wording, len(all))
	for b, second := range all {
		wordings[b] = readWording(second.Problem)
		for a, first := range all[:b] {
			distance := max(first.Line-second.Line, second.Line-first.Line)
			near := distance <= nearLines
			if path.Clean(first.File) != path.Clean(second.File) || !near && first.Line != 0 && second.Line != 0 {
				continue
			}
			if score := likeness(wordings[a], wordings[b], near && min(first.Line, second.Line) > 0); score > 0 {
				found = append(found, match{a, b, score, distance})
			}
		}
	}
	slices.SortStableFunc(found, func(x, y match) int {
		return cmp.Or(cmp.Compare(y.likeness, x.likeness), cmp.Compare(x.distance, y.distance))
	})
	return found
}

// toldApart reports whether one reviewer has a finding in each group, and so holds them to be two problems.
func toldApart(a, b []Finding) bool {
	return slices.ContainsFunc(a, func(x Finding) bool {
		return slices.ContainsFunc(b, func(y Finding) bool { return x.Reviewer == y.Reviewer && (x.Line != y.Line || !sameWords(x, y)) })
	})
}

func sameWords(a, b Finding) bool { return a.Problem == b.Problem && a.Fix == b.Fix }

// combine makes one finding of several. The gravest gives its words, and the first with a real line gives the place.
func combine(group []Finding) Finding {
	slices.SortStableFunc(group, func(a, b Finding) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), cmp.Compare(a.Reviewer, b.Reviewer))
	})
	lead := group[0]
	if i := slices.IndexFunc(group, func(f Finding) bool { return f.Missing == "" && f.Line > 0 }); i >= 0 {
		lead.Line, lead.Missing = group[i].Line, ""
	}
	var names []string
	for _, f := range group {
		names = append(names, f.Reviewer)
		if !sameWords(f, lead) {
			lead.Also = append(lead.Also, f)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > 1 {
		lead.Reviewer, lead.Reviewers = strings.Join(names, ", "), names
	}
	return lead
}
