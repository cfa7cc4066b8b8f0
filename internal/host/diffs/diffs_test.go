package diffs

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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

func TestADiffHoldsOnlyItsTurnAndLeavesTheRepositoryAlone(t *testing.T) {
	dir, turn := repository(t), Turn{t.TempDir(), "build", 1}
	sh(t, dir, `echo old >edited; echo doomed >removed; echo file >swapped; echo ignored >.gitignore; git add -A; echo x >earlier`)
	own := contents(dir + "/.git")
	var killed, resumed Recorder
	killed.Begin(turn, "a", dir)
	sh(t, dir, `echo new >edited; rm removed swapped; mkdir swapped; echo in >swapped/it; echo x >ignored; git init -q nested; head -c 2000000 /dev/zero >big`)
	end := resumed.Begin(turn, "a", dir)
	sh(t, dir, `echo fresh >'né w'`)
	end()
	resumed.Settle()

	d := turn.Read()
	for _, want := range []string{"-old\n+new\n", "-doomed\n", "+in\n", "b/né w", "+fresh\n"} {
		if !strings.Contains(d.Patch, want) {
			t.Errorf("no %q in %+v", want, d)
		}
	}
	if strings.Contains(d.Patch, "earlier") || strings.Contains(d.Patch, "ignored") || !slices.Equal(d.Large, []string{"big"}) || d.Blurred {
		t.Errorf("got %+v", d)
	}
	if !maps.Equal(own, contents(dir+"/.git")) {
		t.Error("the repository's own files changed")
	}
}

func TestALongDiffIsCut(t *testing.T) {
	dir, turn := repository(t), Turn{t.TempDir(), "build", 1}
	var r Recorder
	end := r.Begin(turn, "a", dir)
	sh(t, dir, `seq 100000 >long`)
	end()
	r.Settle()
	if d := turn.Read(); !d.Cut || len(d.Patch) > patchLimit || !strings.HasSuffix(d.Patch, "\n") {
		t.Errorf("cut: %v, %d bytes", d.Cut, len(d.Patch))
	}
}

func TestTurnsDoNotWaitForABusyGit(t *testing.T) {
	dir, folder := repository(t), t.TempDir()
	var r Recorder
	r.Begin(Turn{folder, "first", 1}, "a", dir)()
	r.Settle()
	for _, c := range r.cameras.Range {
		c.(*camera).use(func(context.Context) { r.Begin(Turn{folder, "second", 1}, "a", dir)() })
	}
	r.Settle()
	if d := (Turn{folder, "second", 1}).Read(); !strings.Contains(d.Missing, "before git was free") {
		t.Errorf("got %+v", d)
	}
}

func TestNoGitRunsOutsideARepository(t *testing.T) {
	tools, turn := t.TempDir(), Turn{t.TempDir(), "build", 1}
	sh(t, tools, `printf '#!/bin/sh\n: >"$0.ran"\n' >git; chmod +x git`)
	t.Setenv("PATH", tools)
	var r Recorder
	r.Begin(turn, "a", t.TempDir())()
	r.Settle()
	if _, err := os.Stat(tools + "/git.ran"); err == nil || turn.Read() != nil {
		t.Error("something was recorded")
	}
}
