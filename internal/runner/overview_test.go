package runner

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/rkflow/rkflow/state"
)

func TestALookoutNoticesEachChange(t *testing.T) {
	home, start := state.Home(t.TempDir()), time.Now().Add(-time.Hour)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	made := 0
	create := func(id string, status state.Status) *state.Run {
		made++
		at := start.Add(time.Duration(made) * time.Second)
		run, owner, err := home.CreateRun(id, state.Summary{Created: at, Ended: at, Status: status}, func(*state.Tx) {})
		must(err)
		owner.Release()
		must(os.Chtimes(run.Path("run.db"), at, at))
		return run
	}
	lookout := &Lookout{Home: home}
	shows := func(row string, want bool) {
		t.Helper()
		statuses, err := lookout.Overview()
		must(err)
		var rows []string
		for _, s := range statuses {
			rows = append(rows, s.Run+" "+string(s.Status))
		}
		if slices.Contains(rows, row) != want {
			t.Fatalf("shown: %q; %q should be among them: %t", rows, row, want)
		}
	}
	// A listing is kept only once the folder has been still for a while.
	age := func() {
		at := start.Add(time.Duration(made) * time.Second)
		must(os.Chtimes(home.Path("runs"), at, at))
		shows("", false)
	}

	failed, oldest := create("failed", state.Failed), create("oldest", state.Done)
	var newest *state.Run
	for i := range endedShown {
		newest = create(fmt.Sprint("r", i), state.Done)
	}
	must(os.Mkdir(home.Path("runs", "late"), 0o700))
	age()
	shows("failed failed", true)
	shows("oldest done", false)

	must(failed.Update(func(tx *state.Tx) error { state.Restart(tx); return nil }))
	shows("failed interrupted", true)
	create("late", state.Failed)
	shows("late failed", true)

	must(newest.Delete())
	shows(newest.ID+" done", false)
	shows("oldest done", true)

	create("new", state.Cancelled)
	shows("new cancelled", true)
	age()
	must(oldest.Delete())
	create("oldest", state.Failed)
	shows("oldest failed", true)
}
