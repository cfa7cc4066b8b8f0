package report

import (
	"context"
	"strings"

	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// input is a part of what a run was asked to do.
type input struct{ Name, Text string }

func readTask(run *state.Run) (task []input) {
	names, values := runner.Task(run)
	for _, name := range names {
		task = append(task, input{name, workflow.AsText(values[name])})
	}
	return task
}

// change is all that a run has done to one checkout.
type change struct {
	Branch string
	Diff   *diff
}

func readChanges(run *state.Run) (changes []change) {
	all, err := runner.Diff(context.Background(), run, 0, false)
	if err != nil {
		return []change{{Diff: readDiff(&diffs.Diff{Done: true, Missing: err.Error()})}}
	}
	for _, c := range all {
		d := diffs.Diff{Dir: c.Dir, Done: true}
		d.Patch, d.Cut = diffs.Shorten(c.Text)
		changes = append(changes, change{c.Branch, readDiff(&d)})
	}
	return changes
}

// diff is a patch, by file.
type diff struct {
	*diffs.Diff
	Files          []*file
	Added, Removed int
}

type file struct {
	Name           string
	Added, Removed int
	Blocks         []block
}

// block is a stretch of lines of one kind.
type block struct {
	Kind  string
	Lines []string
}

func (b block) Text() string { return strings.Join(b.Lines, "") }

func readDiff(recorded *diffs.Diff) *diff {
	if recorded == nil {
		return nil
	}
	d, f, inHunk := &diff{Diff: recorded}, &file{}, false
	for line := range strings.Lines(d.Patch) {
		kind := "same"
		switch names, starts := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "diff --git "); {
		case starts:
			f, inHunk = &file{Name: strings.Replace(names[(len(names)+1)/2:], "b/", "", 1)}, false
			d.Files = append(d.Files, f)
			continue
		case line[0] == '@':
			kind, inHunk = "meta", true
		case !inHunk:
			if name, renamed := strings.CutPrefix(names, "rename to "); renamed {
				f.Name = name
			}
			if kind = "meta"; line[0] == '-' || line[0] == '+' || strings.HasPrefix(line, "index ") {
				continue
			}
		case line[0] == '+':
			kind, f.Added, d.Added = "add", f.Added+1, d.Added+1
		case line[0] == '-':
			kind, f.Removed, d.Removed = "del", f.Removed+1, d.Removed+1
		}
		if n := len(f.Blocks); n == 0 || f.Blocks[n-1].Kind != kind {
			f.Blocks = append(f.Blocks, block{Kind: kind})
		}
		last := &f.Blocks[len(f.Blocks)-1]
		last.Lines = append(last.Lines, line)
	}
	return d
}
