//go:build unix

package job

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
)

func TestACommandIsStoppedWhileItsDeadWrapperIsUncollected(t *testing.T) {
	wrapper := exec.Command("sh", "-c", "sleep 60 & echo $!")
	proc.Detach(wrapper)
	out, _ := wrapper.StdoutPipe()
	err := wrapper.Start()
	var command int
	if _, unread := fmt.Fscan(out, &command); errors.Join(err, unread) != nil {
		t.Fatal(err, unread)
	}
	defer func() { _ = errors.Join(syscall.Kill(-wrapper.Process.Pid, syscall.SIGKILL), wrapper.Wait()) }()
	for deadline := time.Now().Add(time.Minute); !proc.Dead(wrapper.Process.Pid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	j := Job(t.TempDir())
	if err := errors.Join(j.claim(claim{wrapper.Process.Pid, proc.Started(1)}), j.Stop()); err != nil {
		t.Fatal(err)
	}
	if !proc.Dead(command) {
		t.Error("the command runs on")
	}
}
