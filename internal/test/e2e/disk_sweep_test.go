package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// writingFlow has the runner, the hooks of two kinds of agent, a wrapper, checkpoints and a commit write.
const writingFlow = `
steps:
  - {id: one, ask: claude, prompt: first}
  - {id: two, ask: plain, prompt: second}
  - {id: three, run: echo ran >>../seen; echo work >g.txt; echo printed}
  - checkpoint: true
  - commit: Work
outputs:
  replies: ${{ steps.one.reply }} ${{ steps.two.reply }}
  printed: '${{ steps.three.truncated ? "printed" : steps.three.output }}'
`

// TestAFullDiskAtEveryPoint fills the disks of the state folder and the repository just before each write in turn.
func TestAFullDiskAtEveryPoint(t *testing.T) {
	sweep(t, 130, func(r rig, n int) bool { return r.fullAt(n, false) })
}

// TestABrieflyFullDiskAtEveryPoint makes room again after that one write.
func TestABrieflyFullDiskAtEveryPoint(t *testing.T) {
	if !*exhaustive {
		t.Skip("make soak runs it")
	}
	sweep(t, 130, func(r rig, n int) bool { return r.fullAt(n, true) })
}

// fullAt runs writingFlow with full disks at its nth write. The run must go on, or else give the cause and end as usual once there is room.
func (r rig) fullAt(n int, briefly bool) (reached bool) {
	t := r.t
	r.smallDisk()
	r.smallRepository()
	r.sh("mkdir notes; echo plan >notes/plan; git add .; git commit -qm Notes")
	r.hook("post-commit", "echo committed >>../seen")
	claude := r.Agent("claude", scripted.Script{Report: scripted.Claude,
		Default: scripted.Turn{Reply: "one", Ask: []scripted.Request{{Command: "rm -rf notes"}}, Write: map[string]string{"f.txt": "work"}}})
	plain := r.Agent("plain", scripted.Script{Default: scripted.Turn{Reply: "two"}})
	r.flow(fmt.Sprintf("agents: {claude: {%s}, plain: {%s}}\n", declare(claude, scripted.Claude), declare(plain, scripted.Custom)) + undoPolicy + writingFlow)

	log, fillers := r.Write(r.Root+"/writes", ""), []string{r.State + "/filler", r.Path(".git/filler")}
	r.Setenv("RKFLOW_FULL_LOG", log)
	r.Setenv("RKFLOW_FULL_AT", fmt.Sprint(n))
	r.Setenv("RKFLOW_FULL_FILES", strings.Join(fillers, ":"))
	r.Setenv("RKFLOW_FULL_BRIEFLY", fmt.Sprint(briefly))
	fromNth := func() []string {
		writes := slices.Collect(strings.Lines(r.Read(log)))
		return writes[min(n-1, len(writes)):]
	}
	start := r.runArgs([]string{"--unattended"})
	runner := r.Start(start...)
	r.Wait("the runner to end, or a hook to wait for room", func() bool {
		return !runner.Running() || strings.Count(strings.Join(fromNth(), ""), "the spool") > 4
	})
	free := func() {
		for _, filler := range fillers {
			_ = os.Remove(filler)
		}
	}
	free()
	result := runner.Wait()
	if reached = len(fromNth()) > 0; reached {
		t.Logf("exit code %d after %s", result.Code, fromNth()[0])
	}
	if free(); result.Code != 0 {
		result = r.afterAFullDisk(result, start)
	}
	equal(t, "the outputs", output(t, result.Want(0), "replies")+" "+output(t, result, "printed"), "one two printed")
	took(t, claude, "first")
	took(t, plain, "second")
	equal(t, "the answers", claude.Log().Texts(scripted.Answered), []string{"allow"})
	equal(t, "what has run", r.Read("../seen"), "ran\ncommitted\n")
	r.committed("HEAD", "f.txt", "g.txt")
	equal(t, "commits, and the status", r.commits("HEAD")+r.Git("status", "--short"), "3")
	r.Git("fsck", "--strict")
	return reached
}

// afterAFullDisk checks that a runner has stopped with the cause, and carries the run on.
func (r rig) afterAFullDisk(stopped testrig.Result, start []string) testrig.Result {
	if !strings.Contains(stopped.Stdout, "no space left on device") {
		r.t.Fatalf("the cause is not given: %v", stopped)
	}
	if stopped.Code == 3 { // a deletion with no checkpoint before it
		contains(r.t, r.pending("approval").Question, "no checkpoint could be taken")
		return r.answer("allow")
	}
	return r.Run(r.carryOn(start)...)
}
