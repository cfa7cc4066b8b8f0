package e2e

import (
	"flag"
	"strings"
	"sync"
	"testing"
)

// The tests come in three sizes. make test runs one variant of each check, CI all of them, and make soak adds -exhaustive.

var exhaustive = flag.Bool("exhaustive", false, "try every crash point and variant, at full size, as make soak does")

// size gives the full size with -exhaustive, and else the small one.
func size(small, full int) int {
	if *exhaustive {
		return full
	}
	return small
}

// firstVariants holds the name of each test's first variant, by the test's own.
var firstVariants sync.Map

// newVariant is newRig for a subtest that repeats one check on another input, such as a shell or a kind of checkout.
// With -short, only a test's first variant runs. A subtest that is a check of its own takes newRig.
func newVariant(t *testing.T) rig {
	t.Helper()
	test, _, _ := strings.Cut(t.Name(), "/")
	if first, _ := firstVariants.LoadOrStore(test, t.Name()); testing.Short() && first != t.Name() {
		t.Skip("make test FULL=1 runs it")
	}
	return newRig(t)
}
