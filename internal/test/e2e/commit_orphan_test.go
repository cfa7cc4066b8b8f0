package e2e

import (
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestACommitGoesOnWhenItsWrapperIsKilled(t *testing.T) {
	for _, hook := range []string{"pre-commit", "post-commit"} {
		t.Run(hook, func(t *testing.T) {
			r := newRig(t)
			// The hook is still at work when the runner finds that the wrapper has gone.
			r.hook(hook, "echo $$ >.git/hook; until test -e .git/go; do sleep 0.02; done; sleep 0.5; echo ran >>.git/ran")
			r.flow("steps:\n  - run: echo work >f.txt\n  - commit: Work\n")
			p := r.Start(r.runArgs([]string{"--unattended"})...)
			wrapper, err := unix.Getsid(r.pid(".git/hook"))
			if err != nil {
				t.Fatal(err)
			}
			_ = syscall.Kill(wrapper, syscall.SIGKILL)
			r.Write(".git/go", "")
			p.Wait().Want(0)
			r.committed("HEAD", "f.txt")
			equal(t, "commits, and the status", r.commits("HEAD")+r.Git("status", "--short"), "2")
			equal(t, "the hook's runs", r.Read(".git/ran"), "ran\n")
		})
	}
}
