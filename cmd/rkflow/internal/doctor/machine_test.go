package doctor

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/state"
)

func TestLeftoversSayWhatRemovingOldRunsWouldFree(t *testing.T) {
	home, old := state.Home(t.TempDir()), time.Now().AddDate(0, 0, -31)
	for id, summary := range map[string]state.Summary{
		"done":      {Status: state.Done, Ended: old},
		"cancelled": {Status: state.Cancelled, Ended: old},
		"failed":    {Status: state.Failed, Ended: old},
		"young":     {Status: state.Done, Ended: time.Now()},
	} {
		run, owner, err := home.CreateRun(id, summary, func(*state.Tx) {})
		if err != nil {
			t.Fatal(err)
		}
		owner.Release()
		if err := os.WriteFile(run.Path("output"), make([]byte, 2e6), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	found := leftovers(home)
	if last := found[len(found)-1]; !strings.HasPrefix(last.Detail, "2 ended over 30 days ago, and take 4.") || !strings.Contains(last.Fix, "rm --older-than 30d") {
		t.Errorf("the findings are %+v", found)
	}
}
