package diffs

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/host/git"
)

func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func repository(t *testing.T) string {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := filepath.Join(t.TempDir(), `a:"b`)
	sh(t, "", "git init -q --template= '"+dir+"'")
	return dir
}

func contents(dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	return files
}

func open(t *testing.T, dir string) *git.Checkout {
	t.Helper()
	c, err := (&git.Store{Folder: t.TempDir(), Prefix: "refs/rkflow/r/"}).Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestADiffHoldsOnlyItsTurnAndLeavesTheIndexAlone(t *testing.T) {
	dir, turn := repository(t), Turn{t.TempDir(), "build", 1}
	sh(t, dir, `echo old >edited; echo doomed >removed; echo file >swapped; echo ignored >.gitignore; git add -A; echo x >earlier`)
	own := contents(dir + "/.git/index")
	var killed, resumed Recorder
	killed.Begin(turn, "a", open(t, dir), nil)
	sh(t, dir, `echo new >edited; rm removed swapped; mkdir swapped; echo in >swapped/it; echo x >ignored; git init -q nested; head -c 12000000 /dev/zero >big`)
	end := resumed.Begin(turn, "a", open(t, dir), nil)
	sh(t, dir, `echo fresh >'né w'`)
	end(nil)
	resumed.Settle()

	d := turn.Read()
	for _, want := range []string{"-old\n+new\n", "-doomed\n", "+in\n", "b/né w", "+fresh\n"} {
		if !strings.Contains(d.Patch, want) {
			t.Errorf("no %q in %+v", want, d)
		}
	}
	if strings.Contains(d.Patch, "earlier") || strings.Contains(d.Patch, "ignored") || !slices.Equal(d.Large, []string{"big", "nested"}) || d.Blurred {
		t.Errorf("got %+v", d)
	}
	if !maps.Equal(own, contents(dir+"/.git/index")) {
		t.Error("the index has changed")
	}
}

func TestALongDiffIsCut(t *testing.T) {
	dir, turn := repository(t), Turn{t.TempDir(), "build", 1}
	var r Recorder
	end := r.Begin(turn, "a", open(t, dir), nil)
	sh(t, dir, `seq 100000 >long`)
	end(nil)
	r.Settle()
	if d := turn.Read(); !d.Cut || len(d.Patch) > patchLimit || !strings.HasSuffix(d.Patch, "\n") {
		t.Errorf("cut: %v, %d bytes", d.Cut, len(d.Patch))
	}
}

func TestTurnsDoNotWaitForABusyGit(t *testing.T) {
	dir, folder := repository(t), t.TempDir()
	var r Recorder
	r.Begin(Turn{folder, "first", 1}, "a", open(t, dir), nil)(nil)
	r.Settle()
	for _, c := range r.cameras.Range {
		c.(*camera).use(func(context.Context) { r.Begin(Turn{folder, "second", 1}, "a", open(t, dir), nil)(nil) })
	}
	r.Settle()
	if d := (Turn{folder, "second", 1}).Read(); !strings.Contains(d.Missing, "before git was free") {
		t.Errorf("got %+v", d)
	}
}

func TestNoGitRunsOutsideARepository(t *testing.T) {
	tools := t.TempDir()
	sh(t, tools, `printf '#!/bin/sh\n: >"$0.ran"\n' >git; chmod +x git`)
	t.Setenv("PATH", tools)
	if _, err := git.Open(t.Context(), t.TempDir()); !errors.Is(err, git.ErrNoRepository) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(tools + "/git.ran"); err == nil {
		t.Error("git ran")
	}
}
