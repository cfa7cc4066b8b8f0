package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"unicode"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Host gives what the engine's own steps need of the world.
func (w *World) Host() engine.Host { return host{w} }

type host struct{ *World }

func (h host) desk(step, address string) *desk.Desk {
	return &desk.Desk{Run: h.Crew.Run, Bell: h.Crew.Bell, Step: step, Address: address}
}

// holder is a clock made of one function.
type holder func() func()

func (h holder) HoldForPerson() func() { return h() }
func (h holder) HoldForTime() func()   { return h() }

func (h host) Ask(ctx context.Context, address string, q engine.Question) (engine.Answer, error) {
	d := h.desk(q.Path, address)
	d.Clock, d.Resumed = holder(q.Hold), true
	answer, err := d.Wait(ctx, "", state.Question{Kind: state.QuestionKind(q.Kind), Text: q.Text, Choices: q.Choices})
	return engine.Answer{Choice: answer.Text, Note: answer.Note}, blame(err)
}

func (h host) EndAgents(_ context.Context, names []string) error {
	return blame(errors.Join(h.Crew.End(names...), h.EndGuests(append([]string{}, names...))))
}

func (h host) Checkpoint(ctx context.Context) error {
	rung, stop := h.Crew.Bell.Subscribe(state.Control)
	defer stop()
	for {
		// A run that is being stopped starts no step either: ctx is about to end.
		if summary, err := h.Crew.Run.Summary(); err != nil || !summary.Pause && !summary.Cancel && (h.Stop == nil || !h.Stop(summary)) {
			return blame(err)
		}
		select {
		case <-rung:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-state.Recheck():
		}
	}
}

// Worktree is a worktree that a run has made, or is about to make.
type Worktree struct {
	git.Worktree
	Made bool `json:"made"`
}

// Worktrees is keyed by the path of the call. It lists those that are still there.
const Worktrees state.Table[Worktree] = "worktrees"

func (h host) OpenWorktree(ctx context.Context, address string, req engine.WorktreeRequest) (engine.Worktree, error) {
	ctx, stop := leaving(ctx)
	defer stop()
	tree, err := h.makeWorktree(req)
	if err == nil && req.Setup.Script != "" {
		d := h.desk(req.Path, address)
		var result runResult
		result, err = errand{d, detached{Script: req.Setup.Script, Dir: tree.Dir}, req.Setup.Display, false, workflow.DefaultStall}.run(ctx)
		if err = cmp.Or(err, result.err()); err != nil {
			err = fmt.Errorf("the worktree's setup: %w", err)
		}
	}
	return engine.Worktree{Dir: tree.Dir, Branch: tree.Branch}, blame(err)
}

func (h host) makeWorktree(req engine.WorktreeRequest) (Worktree, error) {
	run := h.Crew.Run
	tree, found, err := Worktrees.Read(run.File, req.Path)
	if err != nil {
		return tree, err
	}
	if _, missing := os.Stat(tree.Root); tree.Made && missing == nil {
		return tree, nil
	}
	if !found {
		name := strings.Join(strings.FieldsFunc(req.Path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
		root := run.Home.Path("worktrees", fmt.Sprintf("%s-%.40s-%.3x", run.ID, name, sha256.Sum256([]byte(req.Path))))
		tree.Worktree, err = git.Plan(req.Dir, root, cmp.Or(req.Branch, "rkflow/"+run.ID+"/"+name), cmp.Or(req.Base, "HEAD"), req.Branch != "")
		if err == nil {
			err = Worktrees.Write(run.File, req.Path, tree)
		}
	}
	if err == nil {
		err = tree.Make()
	}
	if tree.Made = true; err == nil {
		err = Worktrees.Write(run.File, req.Path, tree)
	}
	return tree, err
}

func (h host) CloseWorktree(_ context.Context, _ string, closing engine.Worktree) error {
	h.Settle()
	run := h.Crew.Run
	var path string
	var tree Worktree
	err := run.View(func(tx *state.Tx) error {
		for key, t := range Worktrees.Scan(tx, "") {
			if t.Dir == closing.Dir {
				path, tree = key, t
			}
		}
		return nil
	})
	if err != nil || path == "" {
		return blame(err)
	}
	gone, err := tree.Remove()
	switch {
	case err != nil:
	case gone:
		err = Worktrees.Remove(run.File, path)
	default:
		err = run.Log(state.Entry{Kind: state.Said, Step: path, Text: "the worktree " + tree.Root + " holds uncommitted work, and is kept"})
	}
	return blame(err)
}

// RemoveWorktrees removes those of a run's worktrees that are still there and hold no uncommitted work.
func RemoveWorktrees(run *state.Run) error {
	trees := map[string]Worktree{}
	err := run.View(func(tx *state.Tx) error {
		maps.Insert(trees, Worktrees.Scan(tx, ""))
		return nil
	})
	for path, tree := range trees {
		gone, failed := tree.Remove()
		if gone {
			failed = Worktrees.Remove(run.File, path)
		}
		err = errors.Join(err, failed)
	}
	return err
}
