package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
)

// usualLitter is what the tests made before any work, and so will make again, whoever runs them.
type usualLitter struct {
	Files []git.Path `json:"files,omitempty"`
	Kinds []string   `json:"kinds,omitempty"` // FOLDER/*.EXT, for the folders that hold nothing else
}

// LearnLitter takes the litter that is there now for what the tests usually leave.
func (w *Workspace) LearnLitter(ctx context.Context) error {
	if r, _, err := records.Read(w.run.File, w.Top); len(r.Marks) == 0 || err != nil {
		return err
	}
	return w.update(ctx, time.Time{}, func(v *view) error {
		var made []git.Path
		for file, m := range v.Marks {
			// An empty file may have been touched only so that it is there, for the work to fill in.
			if info, err := os.Lstat(filepath.Join(v.Checkout.Top, file.Name())); m == litter && err == nil && info.Size() > 0 {
				made = append(made, file)
			}
		}
		work, err := v.Paths(ctx, v.Work.Tree)
		v.Litter = learn(made, work)
		return err
	})
}

func learn(made []git.Path, work []string) (u usualLitter) {
	used := map[string]bool{".": true}
	for _, file := range work {
		for dir := path.Dir(file); !used[dir]; dir = path.Dir(dir) {
			used[dir] = true
		}
	}
	for _, file := range slices.Sorted(slices.Values(made)) {
		if used[path.Dir(file.Name())] || path.Ext(file.Name()) == "" {
			u.Files = append(u.Files, file)
		} else if !slices.Contains(u.Kinds, kindOf(file)) {
			u.Kinds = append(u.Kinds, kindOf(file))
		}
	}
	return u
}

// kindOf has only the last part of the folder, so that one __pycache__ stands for all.
func kindOf(file git.Path) string {
	return path.Base(path.Dir(file.Name())) + "/*" + path.Ext(file.Name())
}

func (u usualLitter) has(file git.Path) bool {
	return slices.Contains(u.Files, file) || slices.Contains(u.Kinds, kindOf(file))
}

// sweep takes out of the work the usual litter that an agent has made by running the tests itself. It is called at the
// end of the tests. A file of the agent's own under such a name stays in, as the tests do not write it again; but a
// cache is written only once.
func (v *view) sweep(ctx context.Context) error {
	if len(v.Litter.Files)+len(v.Litter.Kinds) == 0 {
		return nil
	}
	changes, err := v.Changes(ctx, v.At.Head, v.Work.Tree)
	edits := git.Edits{}
	for _, change := range changes {
		file := change.Path
		rewritten := !v.Written(file).Before(v.Begun) || strings.Contains(strings.ToLower(path.Dir(file.Name())), "cache")
		if !change.Old.Exists() && v.Marks[file] == "" && v.Litter.has(file) && rewritten {
			edits[file], v.Marks[file] = git.Entry{}, litter
		}
	}
	if err != nil {
		return err
	}
	return v.edit(ctx, edits)
}
