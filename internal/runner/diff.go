package runner

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
)

// Change is what a run has done to one checkout.
type Change struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`
	Round  string `json:"round,omitempty"` // its path
	From   string `json:"from"`            // both are commits, and empty for a turn that has no checkpoints
	To     string `json:"to"`
	Text   string `json:"diff"`

	repo string
}

// Diff gives a run's work so far, or with a round what the turns of each round of that number have changed.
// With summary the text has a line for each file, and is no patch.
func Diff(ctx context.Context, run *state.Run, round int, summary bool) (changes []Change, err error) {
	var queue steps.Queue
	var dir string
	if err := run.View(func(tx *state.Tx) error { queue, dir = steps.QueueIn(tx), state.SummaryIn(tx).Dir; return nil }); err != nil {
		return nil, err
	}
	if round == 0 && queue.Branch != "" {
		return landed(ctx, dir, queue, summary)
	} else if round == 0 {
		tracked, err := workspace.Changes(ctx, run)
		if err != nil {
			return nil, err
		}
		for _, c := range tracked {
			changes = append(changes, Change{Dir: c.Top, Branch: c.Branch, From: c.From, To: c.To, repo: c.Repo})
		}
	}
	turns, err := turnChanges(run, round)
	if err != nil {
		return nil, err
	}
	changes = append(changes, slices.DeleteFunc(turns, func(turn Change) bool {
		return slices.ContainsFunc(changes, func(whole Change) bool { return whole.Dir == turn.Dir })
	})...)
	for i, c := range changes {
		if c.From == "" {
			continue
		}
		if changes[i].Text, err = (git.Diff{From: c.From, To: c.To, Summary: summary}).Text(ctx, c.repo); err != nil {
			return nil, fmt.Errorf("the checkpoints of %s cannot be read: %w", c.Dir, err)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Text == "" }), nil
}

// landed gives the change on a run's queue, which is all that its user is to merge.
func landed(ctx context.Context, dir string, queue steps.Queue, summary bool) ([]Change, error) {
	checkout, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	c := Change{Dir: checkout.Top, Branch: queue.Branch, From: queue.Commit}
	if c.To, err = checkout.Tip(ctx, queue.Branch); err != nil || c.To == "" {
		return nil, cmp.Or(err, fmt.Errorf("the branch %s is gone", queue.Branch))
	}
	if c.Text, err = (git.Diff{From: c.From, To: c.To, Summary: summary}).Text(ctx, c.Dir); c.Text == "" {
		return nil, err
	}
	return []Change{c}, err
}

// turnChanges gives, for each checkout and each round that is asked for, the change from the start of its first turn to the end of its last.
func turnChanges(run *state.Run, round int) (changes []Change, err error) {
	var rounds []string
	inRound := map[string]string{} // the innermost round of each step and item
	number := regexp.MustCompile(`\[` + strconv.Itoa(round) + `\]$`)
	_, err = run.ReadLog(0, func(e state.Entry) {
		switch {
		case e.Kind == state.RoundStarted:
			if inRound[e.Step] = e.Step; number.MatchString(e.Step) {
				rounds = append(rounds, e.Step)
			}
		case e.Kind == state.ItemStarted || e.Kind == state.StepStarted:
			inRound[e.Step] = inRound[e.Parent]
		}
		if e.Kind != state.StepStarted || e.Verb != "ask" || round > 0 && !slices.Contains(rounds, inRound[e.Step]) {
			return
		}
		d := diffs.Turn{Folder: run.Path(), Step: e.Step, Attempt: e.Attempt}.Read()
		if d == nil || !d.Done || d.Before == nil {
			return
		}
		turn := Change{Dir: d.Dir, From: d.Before.Commit, To: d.After, Text: d.Patch, repo: d.Repo}
		if round > 0 {
			turn.Round = inRound[e.Step]
		}
		if turn.To == "" {
			turn.From = ""
		}
		i := slices.IndexFunc(changes, func(c Change) bool { return c.Dir == turn.Dir && c.Round == turn.Round && c.From != "" })
		if i >= 0 && turn.From != "" {
			changes[i].To = turn.To
		} else {
			changes = append(changes, turn)
		}
	})
	if err == nil && round > 0 && rounds == nil {
		err = fmt.Errorf("%s has had no round %d", run.ID, round)
	}
	return changes, err
}

// Task gives the inputs that a run's flow requires, which say what it is for. It gives none if they cannot be read.
func Task(run *state.Run) (names []string, values workflow.Inputs) {
	plan, _, _ := plans.Read(run.File, "plan")
	if flow, err := plan.Sources.Flow(); err == nil {
		for _, in := range flow.Inputs {
			if in.Required {
				names = append(names, in.Name)
			}
		}
	}
	return names, plan.Inputs
}
