package testrig_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestCommandsSeeOnlyTheRig(t *testing.T) {
	t.Setenv("TMUX", "/nowhere,1,0")
	t.Setenv("ONLY_OUTSIDE", "1")
	r := testrig.New(t)
	env := r.Exec(r.Command("env")).Want(0).Stdout
	if strings.Contains(env, "nowhere") || strings.Contains(env, "ONLY_OUTSIDE") || !strings.Contains(env, "HOME="+r.Home+"\n") {
		t.Errorf("environment:\n%s", env)
	}
	r.Write("a/b.txt", "hello")
	if got := r.Git("status", "--porcelain"); got != "?? a/" {
		t.Errorf("git status = %q", got)
	}
}

func TestResults(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	script := r.Write("say", "#!/bin/sh\necho '{\"ok\":true,\"result\":{\"n\":7}}'; echo oops >&2; exit 3\n")
	res := r.Exec(r.Command(script)).Want(3)
	var result struct{ N int }
	if !res.JSON(&result).OK || result.N != 7 || res.Stderr != "oops\n" {
		t.Errorf("got %+v from %s", result, res)
	}
	p := r.Launch(r.Command("sleep", "60"))
	p.Signal(syscall.SIGTERM)
	p.Wait().Want(143)
}

func TestCleanupEndsOnlyItsOwn(t *testing.T) {
	t.Parallel()
	other := testrig.New(t)
	other.NewPane("one", "sleep", "60")
	var root string
	var pids []int
	t.Run("rig", func(t *testing.T) {
		r := testrig.New(t)
		pane := r.NewPane("one", "sh", "-c", "trap '' HUP; echo deaf; exec sleep 60")
		pane.WaitFor("deaf")
		if dump := r.Dump(); !strings.Contains(dump, "server one") || !strings.Contains(dump, "deaf") {
			t.Errorf("dump:\n%s", dump)
		}
		pid, _ := strconv.Atoi(pane.Format("#{pane_pid}"))
		server, _ := strconv.Atoi(pane.Format("#{pid}"))
		root, pids = r.Root, []int{pid, server, r.Launch(r.Command("sleep", "60")).PID}
	})
	for _, pid := range pids {
		other.Wait("process "+strconv.Itoa(pid)+" to end", func() bool {
			status, err := (&process.Process{Pid: int32(pid)}).Status()
			return err != nil || slices.Contains(status, process.Zombie)
		})
	}
	if _, err := os.Stat(root); err == nil {
		t.Errorf("%s is left", root)
	}
	if got := other.Servers(); !slices.Equal(got, []string{"one"}) {
		t.Errorf("the other rig's servers = %q", got)
	}
}
