package proc

import (
	"syscall"
	"time"
)

// grace is how long a process group has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// EndGroup ends a process group, politely at first.
func EndGroup(pgid int) {
	if pgid <= 1 || signalGroup(pgid, syscall.SIGTERM) != nil {
		return
	}
	for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if signalGroup(pgid, 0) != nil {
			return
		}
	}
	_ = signalGroup(pgid, syscall.SIGKILL)
}
