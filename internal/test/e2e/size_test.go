package e2e

import (
	"flag"
	"strings"
	"sync"
	"testing"
)

// The tests come in three sizes. make test runs one case of each, CI every case, and make soak adds -exhaustive.

var exhaustive = flag.Bool("exhaustive", false, "try every crash point and variant, at full size, as make soak does")

// size gives the full size with -exhaustive, and else the small one.
func size(small, full int) int {
	if *exhaustive {
		return full
	}
	return small
}

// firstCases holds, for each test, the least name of its cases.
var firstCases = struct {
	sync.Mutex
	names map[string]string
}{names: map[string]string{}}

// parallelCase is t.Parallel. With -short it then skips a case that is not its test's first by name.
func parallelCase(t *testing.T) {
	test, _, _ := strings.Cut(t.Name(), "/")
	first := func() string {
		firstCases.Lock()
		defer firstCases.Unlock()
		if name, found := firstCases.names[test]; !found || t.Name() < name {
			firstCases.names[test] = t.Name()
		}
		return firstCases.names[test]
	}
	first()
	t.Parallel() // it returns once all the test's cases have been entered
	if testing.Short() && first() != t.Name() {
		t.Skip("make test CASES=all runs it")
	}
}
