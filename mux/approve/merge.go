package approve

import (
	"cmp"
	"slices"
)

// Merge lays extra over p: the lists add up, and a decision that extra sets
// replaces that of p. Neither policy is changed.
func (p Policy) Merge(extra Policy) Policy {
	return Policy{
		Allow:       union(p.Allow, extra.Allow),
		Deny:        union(p.Deny, extra.Deny),
		Writable:    union(p.Writable, extra.Writable),
		Edits:       cmp.Or(extra.Edits, p.Edits),
		Dangerous:   cmp.Or(extra.Dangerous, p.Dangerous),
		Otherwise:   cmp.Or(extra.Otherwise, p.Otherwise),
		Outward:     cmp.Or(extra.Outward, p.Outward),
		Recoverable: cmp.Or(extra.Recoverable, p.Recoverable),
		Patience:    cmp.Or(extra.Patience, p.Patience),
	}
}

func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, s := range b {
		if !slices.Contains(all, s) {
			all = append(all, s)
		}
	}
	return all
}
