package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

func (r rig) fillDisk() (free func()) {
	_ = os.WriteFile(r.State+"/filler", make([]byte, 4<<20), 0o600) // it fails, with the disk full
	return func() { _ = os.Remove(r.State + "/filler") }
}

// smallRepository puts .git on a file system of its own.
func (r rig) smallRepository() {
	r.sh("mv .git ../git")
	r.mountSmall(r.Path(".git"))
	r.sh("cp -R ../git/. .git")
}

// waitFor is a shell command that waits for a file in the checkout.
func waitFor(file string) string { return "until [ -e " + file + " ]; do sleep 0.02; done" }

func TestARunWhoseOutputFillsTheDiskCanBeEnded(t *testing.T) {
	for _, command := range []string{"cancel", "rm"} {
		r := rig{testrig.New(t), t}
		r.smallDisk()
		r.flow("steps: [run: 'head -c 3000000 /dev/zero; touch full; while :; do echo more; sleep 0.01; done']")
		runner := r.start()
		r.Wait("the disk to fill", func() bool { return r.Exists("full") })
		runner.Kill()
		r.Run(command, "r").Want(0)
		if err := os.WriteFile(r.State+"/room", make([]byte, 1<<20), 0o600); err != nil {
			t.Errorf("after %s: %v", command, err)
		}
	}
}

func TestAnExitCodeOutlastsAFullDisk(t *testing.T) {
	r := newRig(t)
	r.smallDisk()
	r.flow("steps: [{id: c, check: false, run: 'touch begun; " + waitFor("go") + "; exit 7'}]\noutputs: {c: '${{ steps.c.exit_code }} ${{ steps.c.truncated }}'}")
	runner := r.start()
	r.Wait("the command", func() bool { return r.Exists("begun") })
	runner.Kill()
	free := r.fillDisk()
	r.Write("go", "")
	r.Wait("its result", func() bool { return r.sh("ls "+r.State+"/runs/r/commands/* | grep result || true") != "" })
	free()
	result := r.resume().Want(0)
	equal(t, "the result", output(t, result, "c"), "7 true")
	contains(t, result.Stderr, "no space left on device")
}

func TestOutputThatAFullDiskHasLostIsReported(t *testing.T) {
	r := newRig(t)
	r.smallDisk()
	r.flow("steps: [{id: c, run: 'touch begun; " + waitFor("full") + "; seq 40000; touch printed; " + waitFor("free") + "; echo end'}]\n" +
		"outputs: {cut: '${{ steps.c.truncated }}', file: '${{ steps.c.output_file }}'}")
	runner := r.start()
	r.Wait("the command", func() bool { return r.Exists("begun") })
	runner.Kill()
	free := r.fillDisk()
	r.Write("full", "")
	r.Wait("its output", func() bool { return r.Exists("printed") })
	free()
	r.Write("free", "")
	result := r.resume().Want(0)
	equal(t, "truncated", output(t, result, "cut"), "true")
	contains(t, result.Stderr, "bytes of its output are not in")
	contains(t, r.Read(output(t, result, "file")), "bytes are missing here: no space left on device]", "end\n")
}

func TestAReplyWaitsForRoomOnTheDisk(t *testing.T) {
	r := newRig(t)
	r.smallDisk()
	gate, reply := r.Gate("reply"), strings.Repeat("long ", 40000)+"end"
	a := r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause(), Reply: reply}}, askOnce)
	runner := r.start()
	a.WaitFor(scripted.Prompted, 1)
	r.Wait("the prompt's hook", func() bool { return r.status().Agents[0].State == "active" })
	runner.Kill()
	free := r.fillDisk()
	gate.Open()
	r.Wait("the hook to try", func() bool { return r.Exists(r.State + "/runs/r/spool") })
	free()
	equal(t, "the reply", output(t, r.resume().Want(0), "reply"), reply)
}

func TestADiskThatFillsDuringACommitIsNoRejection(t *testing.T) {
	r := newRig(t)
	r.smallRepository()
	r.hook("pre-commit", "mkdir ../filled && head -c 4000000 /dev/zero >.git/filler 2>/dev/null; exit 0")
	r.flow("steps:\n  - run: echo work >f.txt\n  - {commit: Work, rejected: continue}\n")
	contains(t, r.run().Want(1).Stderr, "no space left on device", "rkflow resume r")
	r.sh("rm .git/filler")
	r.resume().Want(0)
	r.committed("HEAD", "f.txt")
	equal(t, "commits, and the status", r.commits("HEAD")+r.Git("status", "--short"), "2")
}

func TestAStoppedRunnerThatHoldsItsStoreIsNamed(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [human: Go on]")
	runner := r.start()
	r.Wait("the question", func() bool { return strings.Contains(runner.Stderr(), "Go on") })
	lock := flock.New(r.State + "/runs/r/run.db.lock") // the test holds it in the runner's place
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Unlock() }()
	runner.Signal(syscall.SIGSTOP)
	contains(t, r.Run("runs").Want(0).Stdout, " stopped ")
	contains(t, r.Run("cancel", "r").Want(1).Stderr, fmt.Sprint("kill -CONT ", runner.PID))
}

func TestWhatNoShellCouldTakeIsRefusedByName(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [run: 'echo " + strings.Repeat("$(", 500000) + "']")
	contains(t, r.run().Want(2).Stderr, "too deeply nested")
	r.flow("steps: [{run: 'true', env: {BIG: " + strings.Repeat("x", 600000) + "}}]")
	contains(t, r.run().Want(1).Stderr, "the variable BIG has 600004 bytes")
}

func TestAFlowsNameStaysText(t *testing.T) {
	r := newRig(t)
	flow := r.flow(`{name: "a\e]0;b\a", inputs: {i: {default: "\e[2J", description: "\e[2J"}}, steps: [log: x]}`)
	for _, args := range [][]string{{"run", flow, "--help"}, {"run", flow, "--id", "r"}, {"runs"}, {"status", "r"}, {"log", "r"}, {"graph", flow}} {
		if result := r.Run(args...).Want(0); strings.Contains(result.Stdout+result.Stderr, "\x1b") {
			t.Errorf("%q prints an escape: %q", args, result.Stdout+result.Stderr)
		}
	}
}
