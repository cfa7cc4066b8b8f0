//go:build agents

package agenttest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

// killedAtRandom carries the run r to its end with runners that each live for a random time.
func (n night) killedAtRandom(args ...string) testrig.Result {
	n.t.Helper()
	random, runner := rand.New(rand.NewPCG(5, 8)), n.Start(append(args, "--unattended")...)
	n.Wait("the run to be stored", func() bool { return n.Exists(n.State+"/runs/r/run.db") || !runner.Running() })
	for kills := 0; kills < 200; kills++ {
		select {
		case <-runner.Done():
		case <-time.After(time.Duration(200+random.IntN(2000+100*kills)) * time.Millisecond):
		}
		// A runner that is killed as its run fails leaves a run that the next would carry on.
		if result := runner.Kill(); result.Code != 128+9 || n.status().Status == "failed" {
			n.t.Log(kills, "kills")
			return result
		}
		runner = n.resume()
	}
	n.t.Fatalf("the run does not end: %+v", n.status())
	return testrig.Result{}
}

func TestShipUnderRandomKills(t *testing.T) {
	n := night{agents.New(t), t, model.Claude}
	n.Write("shared.txt", "old\n")
	n.Write("check.sh", "! grep -q '^[<=>]' shared.txt && { ! test -e x -a -e y || test -e both; } && { ! test -e six || test -e "+n.Root+"/mended; }")
	n.Git("add", ".")
	n.Git("commit", "-m", "Add the checks")
	n.Write(".git/hooks/pre-commit", "#!/bin/sh\necho ran >>"+n.Root+"/hooks\n")
	n.Write("shared.txt", "mine\n")
	// Two tasks that meet have started from the same commit.
	meet := func(own, other, work string) string {
		return fmt.Sprintf("touch %s/%s; until [ -e %[1]s/%[3]s ]; do sleep 0.2; done; %s", n.Tmp, own, other, work)
	}
	n.script(
		model.Run("echo left right >shared.txt").When("It conflicts with yours"), model.Run("touch both").When("With it, the tests fail"),
		model.Run(meet("left", "right", "echo left >shared.txt")).When("Say left"), model.Run(meet("right", "left", "echo right >shared.txt")).When("Say right"),
		model.Run(meet("x", "y", "touch x")).When("Add x"), model.Run(meet("y", "x", "touch y")).When("Add y"),
		model.Run("grep left shared.txt >five").When("Add five"), model.Run("touch six").When("Add six"))
	n.Model.Script(model.Codex, slices.Repeat([]model.Step{model.Say("VERDICT: approve")}, 8)...)
	plan := n.Write(n.Root+"/TODO.md", "- [ ] Say left\n- [ ] Say right\n- [ ] Add x\n- [ ] Add y\n- [ ] Add five (after Say left)\n- [ ] Add six\n")
	green := func(commits int) {
		t.Helper()
		list := strings.Fields(n.Git("rev-list", "HEAD..rkflow/r"))
		if len(list) != commits {
			t.Fatalf("the branch has:\n%s\n%s", n.Git("log", "--stat", "HEAD..rkflow/r"), n.Run("status", "r").Stdout)
		}
		for _, commit := range list {
			n.Exec(n.Command("sh", "-c", `cd "$(mktemp -d)" && git -C "$0" archive $1 | tar -x && sh check.sh`, n.Path("."), commit)).Want(0)
		}
	}

	n.killedAtRandom("run", "ship", "--file", "plan="+plan, "test=sh check.sh", "rounds=2", "--id", "r")
	n.holds(n.status().Error, "1 of 6 tasks")
	green(5)
	n.Write(n.Root+"/mended", "")
	n.killedAtRandom("resume", "r").Want(0)
	green(6)
	got := fmt.Sprint(len(n.Model.Prompts(model.Claude)), len(n.Model.Prompts(model.Codex)), strings.Count(n.Read(n.Root+"/hooks"), "ran"))
	if got += n.Git("show", "rkflow/r:five") + n.Git("status", "--short"); !strings.HasPrefix(got, "10 8 6left") || !strings.HasSuffix(got, "M shared.txt") {
		t.Errorf("the builders' prompts, the reviewers', the hook's runs, the fifth task's file and the checkout: %q", got)
	}
}
