package steps

import (
	"testing"

	"github.com/rkflow/rkflow/internal/host/forge"
)

func TestWhenChecksHaveEnded(t *testing.T) {
	passed, pending, failed := forge.Check{}, forge.Check{Pending: true}, forge.Check{Failed: true}
	for _, c := range []struct {
		all               []forge.Check
		early, then, over string // the report while a check may appear, after that, and once the time is up
	}{
		{nil, "", "none", "none"},
		{[]forge.Check{passed}, "", "passed", "passed"},
		{[]forge.Check{passed, pending}, "", "", "pending"},
		{[]forge.Check{failed, pending}, "", "", "failed"},
		{[]forge.Check{passed, failed}, "failed", "failed", "failed"},
	} {
		early, _ := judgeChecks(c.all, true, false)
		then, _ := judgeChecks(c.all, false, false)
		over, _ := judgeChecks(c.all, true, true)
		if early != c.early || then != c.then || over != c.over {
			t.Errorf("%+v: got %q, %q and %q", c, early, then, over)
		}
	}
}
