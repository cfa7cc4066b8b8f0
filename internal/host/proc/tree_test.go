package proc

import (
	"os"
	"slices"
	"testing"
)

func TestNothingRunsBelowAnEmptyPane(t *testing.T) {
	for name, table := range map[string]Table{"Snapshot": Snapshot(), "TableBelow": TableBelow(0)} {
		if below := table.Below(0); len(below) != 1 {
			t.Errorf("%s has %d processes below process 0", name, len(below)-1)
		}
	}
}

func TestAProcessIsBelowItsParent(t *testing.T) {
	if below := Snapshot().Below(os.Getppid()); !slices.Contains(below, os.Getpid()) {
		t.Errorf("%d is not among %v", os.Getpid(), below)
	}
}
