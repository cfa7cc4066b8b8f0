package findings

import "testing"

// In each group the texts say the same. No text says the same as one of another group.
func problemGroups() [][]string {
	return [][]string{
		{
			"SQL injection.", "SQL injection: name is concatenated into the query.",
			"User input is interpolated into the SQL string, allowing injection via name.",
			"The query is built by string concatenation, so an attacker can inject SQL through name.",
		},
		{"The error from db.Query is ignored.", "Unchecked error returned by db.Query", "db.Query's err is never checked."},
		{"The rows from db.Query are never closed.", "rows leaks: there is no defer rows.Close()"},
		{"No test covers the SQL injection in lookup.", "lookup is untested."},
		{"lookup is undocumented."},
		{"Division by zero when the list is empty.", "An empty list makes average divide by 0 and crash."},
		{"user may be nil here and is dereferenced.", "Nil pointer dereference when the user isn't found"},
		{"The loop skips the last element.", "The final item is missed by this loop", "The loop misses the last element."},
		{"Data race on the counter map.", "The counter map is written concurrently without a lock."},
		{"The API key is hardcoded.", "Hard-coded API key committed to the source"},
		{"The discount is applied twice to the total.", "total has the discount applied twice, once here and once in checkout"},
		{"The total is rounded down."},
		{"The name is not validated."},
		{"The age is not validated."},
		{"The retry count is wrong for uploads."},
		{"The retry delay is wrong for uploads."},
	}
}

func TestAlike(t *testing.T) {
	groups := problemGroups()
	for i, group := range groups {
		for j, others := range groups {
			for _, a := range group {
				for _, b := range others {
					if got := Alike(a, b); got != (i == j) {
						t.Errorf("Alike(%q, %q) = %v", a, b, got)
					}
					if got := likeness(readWording(a), readWording(b), true) > 0; got != (i == j) {
						t.Errorf("on one line, %q and %q are the same: %v", a, b, got)
					}
				}
			}
		}
	}
}

func TestOneKindOfProblemIsTheSameOnlyAtOnePlace(t *testing.T) {
	a, b := "The header may be nil in parse.", "Nil dereference after a failed lookup."
	if Alike(a, b) || likeness(readWording(a), readWording(b), true) == 0 {
		t.Errorf("%q and %q should be the same on one line, and only there", a, b)
	}
}
