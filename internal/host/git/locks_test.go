package git

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// repository has one commit, and the linked checkout ../linked.
func repository(t *testing.T) *Checkout {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	dir := filepath.Join(t.TempDir(), "main")
	must(t, os.Mkdir(dir, 0o700))
	for _, args := range []string{"init -q --template=", "-c user.name=a -c user.email=a@b commit -q --allow-empty -m Start", "worktree add -q ../linked"} {
		_, err := run(t.Context(), dir, strings.Fields(args)...)
		must(t, err)
	}
	c, err := Open(t.Context(), dir)
	must(t, err)
	return c
}

// killedAt leaves what a call that takes locks does, if it began so long ago and was killed.
func killedAt(t *testing.T, l Locks, ago time.Duration) {
	note := l.note(t.Context())
	must(t, errors.Join(note.Close(), backdate(note.Name(), ago)))
}

func backdate(file string, ago time.Duration) error {
	return os.Chtimes(file, time.Time{}, time.Now().Add(-ago))
}

func TestOnlyALockThatAKilledCallHasMadeIsRemoved(t *testing.T) {
	c := repository(t)
	for name, k := range map[string]struct {
		noted   string
		age     time.Duration
		removed bool
	}{
		"its own": {"topic", 59 * time.Second, true}, "an older one": {"topic", 61 * time.Second, false},
		"a later one": {"topic", 30 * time.Second, false}, "another ref's": {"other", 59 * time.Second, false},
	} {
		lock := filepath.Join(c.Repo, "refs/heads/topic.lock")
		must(t, errors.Join(os.WriteFile(lock, nil, 0o600), backdate(lock, k.age)))
		killedAt(t, refLocks(c.Repo, "refs/heads/"+k.noted), time.Minute)
		must(t, c.Keep(t.Context(), "refs/kept", "HEAD"))
		if exists(lock) == k.removed {
			t.Errorf("%s: removed is %v", name, !k.removed)
		}
	}
}

func TestAWorktreeIsFilledWhateverRepositoryTheEnvironmentNames(t *testing.T) {
	c := repository(t)
	must(t, os.WriteFile(filepath.Join(c.Top, "staged"), nil, 0o600))
	_, err := run(t.Context(), c.Top, "add", "staged")
	must(t, err)
	w, err := c.Copy(t.Context(), filepath.Join(t.TempDir(), "copy"), "", Head(c.Top))
	must(t, err)
	fill := exec.Command("sh", "-c", w.Fill().Script)
	fill.Dir, fill.Env = w.Root, append(os.Environ(), "GIT_DIR="+c.GitDir, "GIT_INDEX_FILE="+c.GitDir+"/index")
	must(t, fill.Run())
	if files, _ := run(t.Context(), c.Top, "ls-files"); files != "staged" {
		t.Errorf("the user's index holds %q", files)
	}
}

func TestARepositoryWithTablesOfRefs(t *testing.T) {
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
	c := repository(t)
	if !c.reftable() {
		t.Skip("that takes git 2.45")
	}
	_, err := run(t.Context(), c.Top, "update-ref", "CHERRY_PICK_HEAD", "HEAD")
	must(t, err)
	if got := fmt.Sprint(c.CheckedOut("linked"), c.CheckedOut("other"), " ", c.Operation()); got != "true false cherry-pick" {
		t.Error(got)
	}
}

func TestTheLockOfAGitThatLivesIsSpared(t *testing.T) {
	c := repository(t)
	for i, where := range [][]string{{"-C", c.Top}, {"-C", c.Top + "/../linked"}, {"-C", "/", "--git-dir", c.Repo}} {
		ref := fmt.Sprint("refs/heads/topic", i)
		users := exec.Command("git", append(where, "update-ref", "--stdin")...)
		orders, _ := users.StdinPipe()
		answers, _ := users.StdoutPipe()
		must(t, users.Start())
		_, _ = fmt.Fprintf(orders, "start\ncreate %s HEAD\nprepare\n", ref)
		for lines := bufio.NewScanner(answers); lines.Scan() && lines.Text() != "prepare: ok"; {
		}
		// By its name and its time, the lock could be the killed call's.
		lock := filepath.Join(c.Repo, ref+".lock")
		must(t, backdate(lock, 59*time.Second))
		killedAt(t, refLocks(c.Repo, ref), time.Minute)
		must(t, c.Keep(t.Context(), "refs/kept", "HEAD"))
		if !exists(lock) {
			t.Errorf("git %v has lost its lock", where)
		}
		_, _ = fmt.Fprintln(orders, "commit")
		must(t, errors.Join(orders.Close(), users.Wait()))
	}
}

func TestAHalfMadeWorktreeIsMadeAgain(t *testing.T) {
	c := repository(t)
	w, err := Plan(t.Context(), c.Top, filepath.Join(t.TempDir(), "r"), "topic", "HEAD", true)
	must(t, err)
	// git writes an entry's files one by one. The second entry is of a worktree that the user is making.
	for file, content := range map[string]string{"r/gitdir": w.Root + "/.git\n", "r/commondir": "", "release/locked": "initializing"} {
		file = filepath.Join(c.Repo, "worktrees", file)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)))
	}
	must(t, w.Make(t.Context()))
	if Head(w.Root) != Head(c.Top) || !exists(c.Repo+"/worktrees/release/locked") {
		t.Errorf("the worktree is at %q, and the user's entry is there: %v", Head(w.Root), exists(c.Repo+"/worktrees/release"))
	}
}
