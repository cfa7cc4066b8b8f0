package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/state"
)

// BenchmarkCheckpoint times a checkpoint step that has an edit and a new file to take in, in a flow that commits.
func BenchmarkCheckpoint(b *testing.B) {
	r := testrig.New(b)
	r.Timeout = 10 * time.Minute
	for i := range 100_000 {
		r.Write(fmt.Sprintf("d%d/e%d/f%d", i%40, i%1000, i), fmt.Sprint(i%1000))
	}
	r.Git("config", "gc.auto", "0")
	r.Git("add", "-A")
	r.Git("commit", "-qm", "Many files")
	r.Git("status")
	r.Run("run", r.Write(r.Root+"/flow.yaml", `
steps:
  - {id: start, checkpoint: true}
  - max: 1000
    exhausted: continue
    loop:
      - human: edit
      - {id: timed, checkpoint: true, edits: include, since: "${{ steps.start.commit }}"}
  - commit: Work
`), "--id", "r", "--unattended").Want(3)
	n := 0
	got, baseline := inTurn(11, func() (took time.Duration) {
		n++
		r.Write(fmt.Sprintf("d%d/e%[1]d/f%[1]d", n), "edited")
		r.Write(fmt.Sprint("new", n), "new")
		r.Run("answer", "r", "done", "--resume", "--unattended").Want(3)
		for line := range strings.Lines(r.Run("log", "r", "--json").Stdout) {
			var e state.Entry
			if json.Unmarshal([]byte(line), &e) == nil && e.Kind == state.StepEnded && strings.HasSuffix(e.Step, "timed") {
				took = time.Duration(e.Seconds * float64(time.Second))
			}
		}
		return took
	}, func() time.Duration { return timed(b, r.Command("git", "status")) })
	row(b, "a checkpoint of 100,000 files, to git status", got, baseline, "ms", 3)
}
