package e2e

import (
	"path/filepath"
	"testing"

	"github.com/rkflow/rkflow/internal/flowtest"
)

// A user's flows and tests must pass as they did with the last release. In testdata, released
// holds that release's built-in flows, as a user who copied them has them, and callers holds
// flows that call today's built-ins, with tests that script their steps by the released ids.
func TestFlowsWrittenForTheLastReleasePassTheirTests(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"released/babysit", "released/backlog", "released/commander", "released/panel", "released/review",
		"callers/commander", "callers/panel", "callers/review",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			flow, err := filepath.Abs("testdata/" + name + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			var reports []flowtest.Report
			r.Run("test", flow, "--json").Want(0).JSON(&reports)
			if len(reports) != 1 || reports[0].Flow != flow || len(reports[0].Cases) == 0 || reports[0].Failed() > 0 {
				t.Errorf("want passing cases of %s, got %+v", flow, reports)
			}
		})
	}
}
