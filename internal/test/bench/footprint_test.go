package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// peak gives the most memory that a process has held, in MB.
func peak(pid int) (kB float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &kB)
	return kB / 1000
}

// finished makes a rig with so many runs that are done.
func finished(b *testing.B, runs int) *testrig.Rig {
	r := testrig.New(b)
	r.Run("run", r.Write("flow.yaml", "steps: [log: x]"), "--id", "r").Want(0)
	for i := 1; i < runs; i++ {
		r.Write(fmt.Sprintf("%s/runs/r%d/run.db", r.State, i), r.Read(r.State+"/runs/r/run.db"))
	}
	return r
}

func BenchmarkTop(b *testing.B) {
	const span = 30 * time.Second
	start := func(runs int) (pid int) {
		// top reads again what was written in the last two seconds, which would be every run.
		r, ended := finished(b, runs), time.Now().Add(-time.Hour)
		stores, _ := filepath.Glob(r.State + "/runs/*/run.db")
		for _, path := range append(stores, r.State+"/runs") {
			if err := os.Chtimes(path, ended, ended); err != nil {
				b.Fatal(err)
			}
		}
		pane := r.NewPane("top", testrig.Bin(b), "top")
		pane.WaitFor("done")
		pid, _ = strconv.Atoi(pane.Format("#{pane_pid}"))
		return pid
	}
	many, few := start(1000), start(10)
	manyBefore, fewBefore := cpu(many), cpu(few)
	time.Sleep(span)
	row(b, "CPU of top for 30 s, 1,000 runs against 10", ms(cpu(many)-manyBefore), ms(cpu(few)-fewBefore), "ms", 1.5)
}

func BenchmarkReply(b *testing.B) {
	const line = "A line of a long reply, with \"quotes\" that JSON has to escape, and so on.\n"
	reply := strings.Repeat(line, 31e6/len(line)) + "The end."
	for _, report := range []scripted.Report{scripted.Custom, scripted.Claude} {
		r := testrig.New(b)
		r.Timeout = 5 * time.Minute
		a := r.Agent("a", scripted.Script{Report: report, Default: scripted.Turn{ReplyFile: r.Write(r.Root+"/reply", reply)}})
		spec, what := "command: "+a.YAML(), "from a hook"
		if report == scripted.Claude {
			a.Install("claude")
			spec, what = "use: claude", "also in a transcript"
		}
		flow := "agents: {a: {" + spec + "}}\nsteps:\n  - {id: long, ask: a, prompt: x}\n  - human: Stop\noutputs: {reply: '${{ steps.long.reply }}'}\n"
		runner := r.Start("run", r.Write(r.Root+"/flow.yaml", flow), "--id", "r", "--json")
		r.Wait("the question", func() bool { return strings.Contains(runner.Stderr(), "--to q1") || !runner.Running() })
		memory := peak(runner.PID)
		r.Run("answer", "r", "yes").Want(0)
		var result struct{ Outputs struct{ Reply string } }
		if runner.Wait().Want(0).JSON(&result); result.Outputs.Reply != reply {
			b.Fatalf("%d bytes of the reply's %d have arrived", len(result.Outputs.Reply), len(reply))
		}
		row(b, "memory for a reply, "+what, memory, float64(len(reply))/1e6, "MB", 4)
	}
}
