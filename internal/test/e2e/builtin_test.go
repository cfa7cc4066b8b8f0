package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

func TestReviewThatDoesNotConverge(t *testing.T) {
	r := newRig(t)
	var built, judged []scripted.Turn
	for round := 1; round <= 6; round++ {
		built = append(built, scripted.Turn{Write: map[string]string{"new.txt": fmt.Sprint(round)}})
		judged = append(judged, scripted.Turn{Reply: fmt.Sprintf("Finding %d.\nVERDICT: changes", round)})
	}
	builder, reviewer := r.reviewers(built, judged)
	stopsAfter := func(rounds int, shown string) {
		t.Helper()
		question := r.pending("exhausted").Question
		for round := 1; round <= rounds; round++ {
			line := fmt.Sprintf("round %d: changes: Finding %[1]d.", round)
			contains(t, question, line)
			contains(t, shown, line)
		}
		equal(t, "prompts", []int{len(builder.Prompts()), len(reviewer.Prompts())}, []int{rounds, rounds})
	}
	stopsAfter(3, r.Run(append(r.reviewArgs(), "rounds=3")...).Want(3).Stderr)
	stopsAfter(5, r.answer("more", "2").Want(3).Stderr)
	contains(t, r.answer("stop").Want(1).Stderr, "did not finish in 5 rounds")
	equal(t, "commits", r.Git("rev-list", "--count", "HEAD"), "1")
	equal(t, "the work", strings.TrimSpace(r.Read("new.txt")), "5")
}

// commanded gives the arguments of a commander run with one task, which its reviewer and commander accept.
func (r rig) commanded(builder ...scripted.Turn) []string {
	r.reviewers(builder, []scripted.Turn{{Reply: "VERDICT: approve"}})
	r.Agent("commander", scripted.Script{Report: scripted.Claude, Turns: []scripted.Turn{
		{Reply: `{"tasks": [{"title": "Count", "brief": "To one."}]}`}, {Reply: "VERDICT: commit"},
	}})
	return []string{"run", "commander", "goal=Count", "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended"}
}

func TestCommanderDoesNotPassTheUsersWorkOffAsATask(t *testing.T) {
	r := newRig(t)
	r.Write("mine.txt", "private")
	r.Run(r.commanded()...).Want(3)
	contains(t, r.pending("question").Question, "mine.txt")
	equal(t, "the work tree", r.Git("status", "--short"), "?? mine.txt")
	contains(t, r.answer("include").Want(0).Stderr, "No change was needed")
	equal(t, "commits", r.Git("rev-list", "--count", "HEAD"), "1")
}

func TestFailedRunWithNoAgentsLeavesNoServerAndResumes(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Report: scripted.Custom}, `
steps:
  - {ask: a, prompt: one}
  - kill: a
  - run: test -e mended
  - {ask: a, prompt: two}
`)
	r.run().Want(1)
	equal(t, "servers left", r.Servers(), nil)
	r.Write("mended", "")
	r.resume().Want(0)
	took(t, a, "one", "two")
}
