//go:build agents

package agenttest

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

func TestReview(t *testing.T) {
	for name, kill := range map[string]bool{"undisturbed": false, "killed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := agents.New(t)
			r.Write(".git/hooks/post-commit", "#!/bin/sh\necho post >>"+r.Root+"/tests\n")
			r.Write("mine.txt", "private")
			branch, where := "main", "uncommitted=leave"
			if kill {
				branch, where = "rkflow/add-rate-limiting", "--worktree"
			}
			r.Model.Script(model.Claude,
				model.Run("echo one > limit.txt").After(time.Second), model.Say("Added."),
				model.Run("echo two > limit.txt").After(time.Second), model.Say("Mended.\nSUBJECT: Limit each client"))
			r.Model.Script(model.Codex,
				model.Run("git diff --cached"), model.Say("It should say two.\nVERDICT: changes").After(time.Second),
				model.Say("VERDICT: approve").After(time.Second))

			args := []string{"run", "review", "task=Add rate limiting", "test=touch cover.out; echo ran >>" + r.Root + "/tests", where, "--id", "r", "--unattended"}
			random, kills := rand.New(rand.NewPCG(5, 8)), 0
			for ; kill && kills < 200; kills++ {
				p := r.Start(args...)
				select {
				case <-p.Done():
				case <-time.After(time.Duration(100+random.IntN(1400)) * time.Millisecond):
				}
				result := p.Kill()
				if r.Exists(r.State + "/runs/r/run.db") {
					args = []string{"resume", "r", "--unattended"}
				}
				if result.Code != 128+9 {
					result.Want(0)
					break
				}
			}
			r.Run(args...).Want(0)
			t.Log(kills, "kills")

			built, judged := r.Model.Prompts(model.Claude), r.Model.Prompts(model.Codex)
			if len(built) != 2 || len(judged) != 2 || !strings.Contains(built[1], "It should say two.") {
				t.Errorf("the builder got %q\nthe reviewer got %q", built, judged)
			}
			got := r.Git("rev-list", "--count", branch) + " " + r.Git("show", "--format=%s", "--name-only", branch) + " " + r.Git("show", branch+":limit.txt") + " " + r.Read(r.Root+"/tests")
			if got != "2 Limit each client\n\nlimit.txt two ran\nran\nran\npost\n" || len(r.Servers()) > 0 {
				t.Errorf("commits, file, tests and hook: %q; servers: %q", got, r.Servers())
			}
			if status := r.Git("status", "--short", "--branch"); kill && status != "## main\n?? mine.txt" {
				t.Errorf("the checkout: %q", status)
			}
		})
	}
}
