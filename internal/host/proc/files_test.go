package proc

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestLsofFindsAnOpenFile(t *testing.T) {
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Skip("lsof is not installed")
	}
	file, err := os.CreateTemp(t.TempDir(), "a name")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	const ended = 1<<22 + 1 // above any process's id
	if open := lsof([]int{ended, os.Getpid()}); !slices.Contains(open[os.Getpid()], RealPath(file.Name())) {
		t.Errorf("%s is not among %v", file.Name(), open)
	}
}
