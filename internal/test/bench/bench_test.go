// Package bench measures rkflow beside bare tmux, or beside itself at a tenth of
// the size, with real processes. `make bench` runs it. It reads CPU time from
// /proc, so it needs Linux.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// row prints a measure beside its baseline, and whether their ratio reaches its mark.
func row(b *testing.B, what string, got, baseline float64, unit string, mark float64) {
	verdict := "ok"
	if got/baseline > mark {
		verdict = "SHORT"
	}
	fmt.Printf("\n| %-44s | %9.2f %-2s | %9.2f %-2s | %5.2fx | %4.1fx | %s |\n", what, got, unit, baseline, unit, got/baseline, mark, verdict)
	b.ReportMetric(0, "ns/op")
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func median(samples []time.Duration) float64 {
	slices.Sort(samples)
	return ms(samples[len(samples)/2])
}

// inTurn takes n samples of each, alternately, so that both meet the same machine.
func inTurn(n int, one, other func() time.Duration) (float64, float64) {
	var ones, others []time.Duration
	for range n {
		ones, others = append(ones, one()), append(others, other())
	}
	return median(ones), median(others)
}

// timed runs commands one after another.
func timed(b *testing.B, commands ...*exec.Cmd) time.Duration {
	start := time.Now()
	for _, cmd := range commands {
		if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 3 {
			b.Fatalf("%v: %v", cmd.Args, err)
		}
	}
	return time.Since(start)
}

// cpu gives the CPU time of a process and of the children that it has waited for.
func cpu(pid int) time.Duration {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(data), ") ")
	var ticks int
	for _, field := range strings.Fields(rest)[11:15] {
		n, _ := strconv.Atoi(field)
		ticks += n
	}
	return time.Duration(ticks) * 10 * time.Millisecond
}

func used(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
