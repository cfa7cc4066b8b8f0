package git

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckpointsShareARefAndOutliveAGC(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	ctx, dir := t.Context(), t.TempDir()
	git := func(args ...string) string {
		t.Helper()
		out, err := run(ctx, dir, args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	git("init", "-q", "--template=")
	blob := git("hash-object", "-w", os.DevNull)
	c, err := NewStore(t.TempDir(), "r", "").Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	var made []string
	save := func(files ...Path) (refs []string) {
		for _, file := range files {
			checkpoint, err := c.Save(ctx, "", "", Edits{file: {Mode: "100644", ID: blob}})
			if err != nil {
				t.Fatal(err)
			}
			made = append(made, checkpoint.Commit)
		}
		return strings.Fields(git("for-each-ref", "--format=%(refname)"))
	}
	refs := save("a", "b", "c")
	if len(refs) != 1 {
		t.Fatalf("three checkpoints have the refs %q", refs)
	}
	lock := filepath.Join(c.Repo, refs[0]+".lock")
	if err := os.WriteFile(lock, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if refs = save("d", "e"); len(refs) != 2 {
		t.Fatalf("after one was locked, the refs are %q", refs)
	}
	git("prune", "--expire=now")
	for i, commit := range made {
		if got, want := git("log", "--format=", "--name-only", "--root", commit), "abcde"[i:i+1]; got != want {
			t.Errorf("the history of a checkpoint has the files %q, not %q", got, want)
		}
	}
}
